import math


def roots(a, b, c):
    """The real roots of a*x*x + b*x + c, smallest first."""
    disc = b * b - 4 * a * c
    if disc < 0:
        return []
    return sorted({(-b + sign * math.sqrt(disc)) / 2 * a for sign in (1, -1)})
