BANDS = [(10_000, 0), (40_000, 20), (float("inf"), 40)]


def tax(income):
    due, floor = 0, 0
    for ceiling, rate in BANDS:
        if income > floor:
            due += (min(income, ceiling) - floor) * rate / 100
        floor += ceiling
    return due
