"""Where an option breaks what a fact needs, while it needs it. No model takes part."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from reason_tree.contract import InputError, did_you_mean
from reason_tree_adapters.decide.problem import Decision, Effect, Fact, Period

MAX_COMPARISONS = 100_000


class Collision(NamedTuple):
    option: str
    fact: int
    """Counted from 1."""
    need: str
    period: Period | None

    def __str__(self) -> str:
        when = self.period or "at all times"
        return f'{self.option} breaks "{self.need}" {when}, when fact {self.fact} needs it.'

    def data(self) -> dict[str, Any]:
        start, end = (moment.isoformat() for moment in self.period) if self.period else (None, None)
        where = {"option": self.option, "fact": self.fact, "need": self.need}
        return where | {"start": start, "end": end}


def collisions(decision: Decision) -> list[Collision]:
    needed: defaultdict[str, list[tuple[int, Fact, str]]] = defaultdict(list)
    for number, fact in enumerate(decision.facts, 1):
        for need in fact.needs:
            needed[_key(need)].append((number, fact, need))
    pairs = sum(len(needed[_key(broken)]) for _, _, broken in _breakages(decision))
    if pairs > MAX_COMPARISONS:
        raise InputError(
            f"needs and effects name the same condition {pairs:,} times, past the limit of "
            f"{MAX_COMPARISONS:,}; merge those that differ only in their dates",
            "too_large",
        )
    found = []
    for name, effect, broken in _breakages(decision):
        for number, fact, need in needed[_key(broken)]:
            if not (fact.period and effect.period):
                found.append(Collision(name, number, need, fact.period or effect.period))
            elif shared := fact.period.overlap(effect.period):
                found.append(Collision(name, number, need, shared))
    return list(dict.fromkeys(found))


def unmatched(decision: Decision) -> Iterator[str]:
    """A misspelt condition would hide a collision, so name each one that nothing needs."""
    needs = {_key(need): need for fact in decision.facts for need in fact.needs}
    idle = [(name, broken) for name, _, broken in _breakages(decision) if _key(broken) not in needs]
    for name, broken in idle[:10]:
        guess = did_you_mean(broken, needs.values())
        yield f"{name} breaks {broken!r}, which no fact needs, so it can collide with none.{guess}"


def _breakages(decision: Decision) -> Iterator[tuple[str, Effect, str]]:
    for name, option in decision.options.items():
        for effect in option.effects:
            yield from ((name, effect, broken) for broken in effect.breaks)


def _key(condition: str) -> str:
    return " ".join(condition.casefold().replace("_", " ").replace("-", " ").split()).rstrip(".")
