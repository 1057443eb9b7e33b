"""Any word names an event, so a slip makes a new one and quietly widens the range."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches

from reason_tree.contract import did_you_mean
from reason_tree_verifiers.probability.facts import Puzzle
from reason_tree_verifiers.probability.parse import names_in
from reason_tree_verifiers.probability.problem import ProbabilityProblem


def slips(problem: ProbabilityProblem) -> Iterator[str]:
    """A warning for each name that may not be the event that was meant."""
    stated = [name for fact in problem.facts for name in names_in(fact)]
    for name in names_in(problem.question):
        if name not in stated:
            yield f"No fact mentions the event {name!r}.{did_you_mean(name, sorted(stated))}"
    assumed = [line for lines in problem.scenarios.values() for line in lines]
    uses = Counter(stated + [name for line in assumed for name in names_in(line)])
    known = f"({'|'.join(map(re.escape, uses))})"
    for name, times in uses.items():
        if negated := re.fullmatch(f"(?:no[nt]?|un){known}", name, re.IGNORECASE):
            yield f"{name!r} is read as an event of its own. Did you mean `not {negated[1]}`?"
        elif joined := re.fullmatch(f"{known}_?{known}", name):
            both = " and ".join(joined.groups())
            yield f"{name!r} is read as an event of its own. Did you mean `{both}`?"
        elif times == 1:
            others = [other for other in uses if _stem(other) != _stem(name)]
            for close in get_close_matches(name, others, n=1, cutoff=0.85):
                first, second = sorted((name, close))
                yield f"{first!r} and {second!r} are read as two events. Is one misspelt?"


def one_sided(puzzle: Puzzle) -> Iterator[str]:
    """Textbooks' "independent given c" holds whichever way c turns out. Ours needs c to occur."""
    stated = [fact for fact in puzzle.facts if fact.independence]
    for fact in stated:
        other = ~fact.given
        if other.mask and not any(each.given == other for each in stated):
            yield f"{fact.text} says nothing of the cases with `{other.text}`."


def _stem(name: str) -> str:
    """`test1` and `test2`, or `scanner_a` and `scanner_b`, are alike on purpose."""
    return re.sub(r"\d+|(?<![^-_])[a-z](?![^-_])|(?<=[a-z])[A-Z]$", "", name)
