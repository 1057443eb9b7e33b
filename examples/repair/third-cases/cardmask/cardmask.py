def mask(number):
    """Hides all but the last four digits."""
    digits = number.replace(" ", "")
    return "*" * (len(digits) - 4) + digits[4:]
