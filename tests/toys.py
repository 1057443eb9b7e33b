"""Small adapters for testing the controller."""

from reason_tree.contract import Check, Refuted, Rejected, Solved, Status, Stop


class Counting:
    """From 1, double or add one, to land exactly on the goal."""

    exhaustive = True

    def state(self, goal):
        return 1, goal

    def actions(self, state):
        return ["double", "add"]

    def transition(self, state, action):
        value, goal = state
        return value * 2 if action == "double" else value + 1, goal

    def check(self, state):
        value, goal = state
        return Check(Status.PASS if value == goal else Status.FAIL if value > goal else Status.OPEN)

    def stop(self, state, check):
        return Stop.usual(check)

    def key(self, state):
        return state


class Endless(Counting):
    """Never reaches a goal, and prefers larger values."""

    def transition(self, state, action):
        return state[0] + (2 if action == "double" else 1), state[1]

    def check(self, state):
        return Check(score=state[0])


class Nim:
    """Take one or two stones; whoever takes the last wins. Multiples of three are lost."""

    exhaustive = True

    def state(self, stones):
        return stones, True

    def our_turn(self, state):
        return state[1]

    def actions(self, state):
        return [take for take in (1, 2) if take <= state[0]]

    def transition(self, state, take):
        return state[0] - take, not state[1]

    def check(self, state):
        stones, ours = state
        return Check() if stones else Check(Status.FAIL if ours else Status.PASS)

    def stop(self, state, check):
        return Stop.usual(check)

    def key(self, state):
        return state


def count_up(goal, answer, certificate):
    """An independent verifier for `Counting`."""
    if answer is None or set(answer.get("actions", "?")) - {"double", "add"}:
        return Rejected("that is not a list of actions")
    value = 1
    for action in answer["actions"]:
        value = value * 2 if action == "double" else value + 1
    return Solved(f"It makes {goal}.") if value == goal else Refuted(f"It makes {value}.")
