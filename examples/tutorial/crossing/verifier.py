from collections import Counter
from itertools import product

from reason_tree.contract import NoSolution, Record, Refuted, Rejected, Solved, Verifier

from .problem import River


class Answer(Record):
    actions: list[str]


def verify(river, answer, certificate):
    if certificate != {}:
        return Rejected("the certificate must be empty")
    task = f"{river.pairs} of each across in a boat for {river.boat}"
    if answer is None:
        if is_possible(river):
            return Rejected("there is a way across")
        return NoSolution(f"No crossings take {task} with no missionary outnumbered on a bank.")

    crews = Answer.model_validate(answer).actions
    banks = [Counter(M=river.pairs, C=river.pairs), Counter()]
    for trip, written in enumerate(crews):
        crew, here, there = Counter(written), banks[trip % 2], banks[1 - trip % 2]
        if set(crew) - {"M", "C"}:
            return Rejected(f"{written!r} is not a crew; write crews as 'MC; M; CC'")
        if not (1 <= crew.total() <= river.boat and crew <= here):
            return Refuted(f"On trip {trip + 1}, {written} cannot take the boat.")
        here.subtract(crew)
        there.update(crew)
        if any(0 < bank["M"] < bank["C"] for bank in banks):
            return Refuted(f"Trip {trip + 1} leaves missionaries outnumbered.")
    if banks[0].total():
        return Refuted(f"These crossings leave {banks[0].total()} behind.")
    return Solved(f"These {len(crews)} crossings take {task}; no missionary is outnumbered.")


def is_possible(river):
    """Flood every safe position. One is (missionaries, cannibals, side) on the boat's side."""
    n = river.pairs
    reached, waiting = set(), [(n, n, "near")]
    while waiting:
        m, c, side = position = waiting.pop()
        if position not in reached and not (0 < m < c or 0 < n - m < n - c):
            reached.add(position)
            other = "far" if side == "near" else "near"
            crews = product(range(m + 1), range(c + 1))
            waiting += [(n - m + i, n - c + j, other) for i, j in crews if 1 <= i + j <= river.boat]
    return (n, n, "far") in reached


verifier = Verifier("river", River, verify)
