"""Random hands with targets other than 24, keyed by a brute force that shares no code with ours.

python benchmarks/arithmetic_cases.py > hands.csv
"""

import random
from fractions import Fraction
from itertools import permutations

HANDS = {3: 120, 4: 360, 5: 120}
TARGETS = [target for target in range(1, 151) if target != 24]


def values(row):
    """Every value that brackets and + - * / can give to these numbers, in this order."""
    if len(row) == 1:
        return {Fraction(row[0])}
    found = set()
    for cut in range(1, len(row)):
        rights = values(row[cut:])
        for a in values(row[:cut]):
            for b in rights:
                found |= {a + b, a - b, a * b, a / b} if b else {a, 0 * a}
    return found


def main():
    rng = random.Random(1)
    print("Puzzles,Target,Solvable")
    for size, count in HANDS.items():
        for _ in range(count):
            hand, target = sorted(rng.choices(range(1, 14), k=size)), rng.choice(TARGETS)
            solvable = any(target in values(row) for row in set(permutations(hand)))
            print(f"{' '.join(map(str, hand))},{target},{'yes' if solvable else 'no'}")


if __name__ == "__main__":
    main()
