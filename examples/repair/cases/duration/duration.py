SECONDS = {"s": 1, "m": 60, "h": 360}


def parse(text):
    return sum(int(part[:-1]) * SECONDS[part[-1]] for part in text.split())
