"""Connect Four as a plain adapter: five functions, whose turn it is, and a key.

Run it with the columns played so far, numbered from 1:

    python examples/connect_four/connect_four.py 4455
"""

import sys

import reason_tree
from reason_tree.contract import Check, Status, Stop

# A column is seven bits, from the bottom up; the seventh stays clear to keep columns apart.
BOTTOM = {column: 1 << 7 * (column - 1) for column in (4, 3, 5, 2, 6, 1, 7)}


def open_columns(filled):
    return [column for column, bottom in BOTTOM.items() if not filled & bottom << 5]


def drop(last, filled, column):
    """The discs of the player who has just moved, and all discs, after one more move."""
    after = filled | filled + BOTTOM[column]
    return after ^ last, after


def has_four(discs):
    for step in (1, 6, 7, 8):
        pairs = discs & discs >> step
        if pairs & pairs >> 2 * step:
            return True
    return False


class ConnectFour:
    """Can the player to move force four in a row?"""

    exhaustive = True

    def state(self, played):
        last = filled = 0
        for column in played:
            last, filled = drop(last, filled, int(column))
        return last, filled, True

    def actions(self, state):
        return open_columns(state[1])

    def transition(self, state, column):
        last, filled = drop(state[0], state[1], column)
        return last, filled, not state[2]

    def check(self, state):
        last, _, ours = state
        return Check(Status.FAIL if ours else Status.PASS) if has_four(last) else Check()

    def stop(self, state, check):
        return Stop.usual(check)

    def our_turn(self, state):
        return state[2]

    def key(self, state):
        return state[0] + state[1]


if __name__ == "__main__":
    result = reason_tree.solve(ConnectFour(), sys.argv[1], verifier="replay", strategy="proof")
    print(f"{result.outcome} ({result.label}): {result.claim or result.reason.message}")
