def is_strong(password):
    long_enough = len(password) >= 8
    has_digit = any(c.isdigit() for c in password)
    has_upper = any(c.isupper() for c in password)
    return (long_enough and has_digit) or has_upper
