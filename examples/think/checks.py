"""The checks of these examples: python3 checks.py NAME, with an answer on standard input.

Each works from the problem's statement and holds no answer. `sys.exit` with a message exits 1,
which rejects, and the model is shown the message.
"""

import math
import re
import sys
from itertools import permutations, product


def logic_grid(answer):
    people = re.findall(r"[a-z]+", answer.lower())
    if sorted(people) != ["baker", "nurse", "pilot"]:
        sys.exit("Give only the three trades, each once, from left to right.")
    nurse, pilot = people.index("nurse"), people.index("pilot")
    for cat, _dog, fish in permutations(range(3)):
        if cat + 1 == pilot and nurse != cat and fish == 2 and pilot != fish:
            return
    sys.exit("In that order, no placing of the pets fits all four clues.")


def domino_tilings(answer):
    def tilings(free):
        if not free:
            return 1
        row, column = first = min(free)
        partners = {(row + 1, column), (row, column + 1)} & free
        return sum(tilings(free - {first, partner}) for partner in partners)

    compare(answer, tilings(set(product(range(3), range(8)))), within=0)


def orbit_transfer(answer):
    low, high = 6678, 42164

    def speed(radius, semi_major_axis):
        return math.sqrt(398600 * (2 / radius - 1 / semi_major_axis))

    transfer = (low + high) / 2
    burns = speed(low, transfer) - speed(low, low) + speed(high, high) - speed(high, transfer)
    compare(answer, burns, within=0.005)


def definite_integral(answer):
    strips = 10_000
    middles = ((strip + 0.5) * math.pi / strips for strip in range(strips))
    compare(answer, sum(x * x * math.sin(x) for x in middles) * math.pi / strips, within=0.0005)


def compare(answer, truth, within):
    """Only a bare number counts: a text with several could hold the right one by luck."""
    number = re.fullmatch(r"(-?\d+(?:\.\d+)?)(?: ?km/s)?\.?", answer)
    if not number:
        sys.exit("Give one number in digits, and nothing else.")
    if abs(float(number[1]) - truth) > within:
        sys.exit("That is too high." if float(number[1]) > truth else "That is too low.")


CHECKS = {
    "logic-grid": logic_grid,
    "domino-tilings": domino_tilings,
    "orbit-transfer": orbit_transfer,
    "definite-integral": definite_integral,
}

if __name__ == "__main__":
    CHECKS[sys.argv[1]](sys.stdin.read().strip())
