"""Any word names an event, so a mistyped name makes a new one and quietly widens the range."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import combinations

from reason_tree.contract import did_you_mean
from reason_tree_verifiers.probability.problem import ProbabilityProblem
from reason_tree_verifiers.shared.fact_parser import names_in
from reason_tree_verifiers.shared.linear_constraints import Puzzle
from reason_tree_verifiers.shared.wording import listed

_LOOK_ALIKES = str.maketrans(
    "АВСЕНКМОРТХаеосрхуΑΒΕΖΗΙΚΜΝΟΡΤΥΧο",  # noqa: RUF001  Cyrillic, then Greek.
    "ABCEHKMOPTXaeocpxyABEZHIKMNOPTYXo",
)
_OPPOSITES = [
    set(pair.split("/"))
    for pair in (
        *("positive/negative", "pos/neg", "plus/minus", "true/false", "yes/no", "present/absent"),
        *("healthy/sick", "healthy/ill", "healthy/disease", "healthy/diseased", "well/ill"),
        *("heads/tails", "head/tail", "male/female", "man/woman", "boy/girl", "spam/ham"),
        *("pass/fail", "win/lose", "success/failure", "guilty/innocent", "good/defective"),
    )
]


def refuse_confusable(names: Iterable[str]) -> None:
    spelt: dict[str, str] = {}
    by_shape: dict[str, str] = {}
    for name in names:
        if (first := by_shape.setdefault(name.translate(_LOOK_ALIKES), name)) != name:
            raise ValueError(f"{name!a} and {first!a} look alike, in two alphabets; retype one")
        if (first := spelt.setdefault(name.casefold(), name)) != name:
            raise ValueError(
                f"{name!r} and {first!r} differ only in letter case; spell one event one way, "
                "and give two events two names"
            )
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
    stated = {name for fact in problem.facts for name in names_in(fact)}
    for name in names_in(problem.question):
        if name not in stated:
            yield f"No fact mentions the event {name!r}.{did_you_mean(name, sorted(stated))}"
    assumed = [line for lines in problem.scenarios.values() for line in lines]
    lines = [names_in(line) for line in [*problem.facts, *assumed]]
    names = sorted({name for line in lines for name in line})
    related = {pair for line in lines for pair in combinations(sorted(line), 2)}
    for name in sorted({*names, *names_in(problem.question)}):
        if meant := _made_of_others(name, sorted(stated - {name})):
            yield f"{name!r} is read as an event of its own. Did you mean `{meant}`?"
            names = [other for other in names if other != name]
    for first, second in combinations(names, 2):
        both = f"{first!r} and {second!r} are read as two events"
        if (first, second) in related:
            continue
        if _words(first) ^ _words(second) in _OPPOSITES:
            yield f"{both}, which may occur together. Did you mean `not {first}` for the second?"
        elif _alike(first, second):
            yield f"{both}. Is one misspelt?"


def unstated_partition(puzzle: Puzzle) -> Iterator[str]:
    """Textbooks take it as understood that causes whose shares add up to 1 exclude each other."""
    shares = {
        row.quantity.event.text: row.value
        for fact in puzzle.facts
        for row in fact.bounds
        if row.relation == "=" and fact.given.certain and row.quantity.event.text in puzzle.events
    }
    lines = [set(names_in(fact.text)) for fact in puzzle.facts]
    for size in range(len(shares), 1, -1):
        for names in combinations(shares, size):
            total = sum(shares[name] for name in names)
            if total == 1 and all(len(line.intersection(names)) < 2 for line in lines):
                yield (
                    f"The probabilities of {listed(names)} add up to 1, but no fact says that they "
                    f"exclude each other. If they do, add P({' or '.join(names)}) = 1."
                )
                return


def _made_of_others(name: str, others: list[str]) -> str | None:
    if not others:
        return None
    known = f"({'|'.join(map(re.escape, sorted(others, key=len, reverse=True)))})"
    if joined := re.fullmatch(f"{known}_?{known}(?:_?{known})?", name):
        return " and ".join(filter(None, joined.groups()))
    prefixed = f"(?:no[nt]?|un|in|im|n_?|neg_?){known}"
    suffixed = f"{known}[-_]?(?:c|bar|not|comp|complement|prime|free|[ᴄºᵒ])"
    for pattern in (prefixed, suffixed):
        if negated := re.fullmatch(pattern, name, re.IGNORECASE):
            return f"not {negated[1]}"
    return None


def _words(name: str) -> set[str]:
    return set(re.split(r"[-_]", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).casefold()))


def _alike(first: str, second: str) -> bool:
    one, other = (re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", n)) for n in (first, second))
    if one.casefold() == other.casefold():
        return True
    if _stem(first) == _stem(second):
        return False
    swapped = len(one) > 2 and sorted(one) == sorted(other)
    return swapped or SequenceMatcher(None, one, other).ratio() >= 0.75


def _stem(name: str) -> str:
    """`test1` and `test2`, or `scanner_a` and `scanner_b`, are alike on purpose."""
    return re.sub(r"\d+|(?<![^-_])[a-zA-Z](?![^-_])|(?<=[a-z])[A-Z]$", "", name)
