def is_valid(number):
    total = 0
    for at, char in enumerate(reversed(number)):
        digit = int(char)
        if at % 2 == 1:
            digit *= 2
            if digit > 9:
                digit -= 10
        total += digit
    return total % 10 == 0
