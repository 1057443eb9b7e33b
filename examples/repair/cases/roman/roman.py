VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}


def from_roman(text):
    total = 0
    for index, letter in enumerate(text):
        value = VALUES[letter]
        if index + 1 < len(text) and value <= VALUES[text[index + 1]]:
            total -= value
        else:
            total += value
    return total
