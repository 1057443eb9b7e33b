"""Any word names an event, so a mistyped name makes a new one and quietly widens the range."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from reason_tree.contract import did_you_mean
from reason_tree_verifiers.probability.problem import ProbabilityProblem
from reason_tree_verifiers.shared.fact_parser import names_in


def refuse_confusable(names: Iterable[str]) -> None:
    spelt: dict[str, str] = {}
    for name in names:
        if (first := spelt.setdefault(name.casefold(), name)) != name:
            raise ValueError(
                f"{name!r} and {first!r} differ only in letter case; spell one event one way, "
                "and give two events two names"
            )
    # As an event of its own, `not_ill` would have nothing to do with `ill`.
    known = f"(?:{'|'.join(map(re.escape, spelt))})"
    compound = f"(no[nt]?[-_]|{known}(-|[-_](and|or|given)[-_](not[-_])?)){known}"
    for folded, name in spelt.items():
        if re.fullmatch(compound, folded):
            raise ValueError(
                f"{name!r} would be an event of its own, though it is made of others; write it "
                "with spaces, as in `a and not b`, or give it another name"
            )


def likely_typos(problem: ProbabilityProblem) -> Iterator[str]:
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


def _stem(name: str) -> str:
    """`test1` and `test2`, or `scanner_a` and `scanner_b`, are alike on purpose."""
    return re.sub(r"\d+|(?<![^-_])[a-z](?![^-_])|(?<=[a-z])[A-Z]$", "", name)
