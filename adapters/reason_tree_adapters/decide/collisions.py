"""Where an option breaks what a fact needs, while it needs it. No model takes part."""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from reason_tree.contract import InputError, did_you_mean
from reason_tree_adapters.decide.problem import Decision, DecisionFact, Period

MAX_COMPARISONS = 100_000


class OptionCollision(NamedTuple):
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


class Needs:
    """The facts, indexed by the conditions that they need."""

    def __init__(self, decision: Decision) -> None:
        self._needed: defaultdict[str, list[tuple[int, DecisionFact, str]]] = defaultdict(list)
        for number, fact in enumerate(decision.facts, 1):
            for need in fact.needs:
                self._needed[_key(need)].append((number, fact, need))
        self._broken = {
            name: [(each, effect.period) for effect in option.effects for each in effect.breaks]
            for name, option in decision.options.items()
        }
        pairs = sum(len(self._needed[_key(it)]) for each in self._broken.values() for it, _ in each)
        if pairs > MAX_COMPARISONS:
            raise InputError(
                f"needs and effects name the same condition {pairs:,} times, past the limit of "
                f"{MAX_COMPARISONS:,}; merge those that differ only in their dates",
                "too_large",
            )

    def collisions(self, option: str) -> list[OptionCollision]:
        found = []
        for broken, period in self._broken[option]:
            for number, fact, need in self._needed[_key(broken)]:
                if not (fact.period and period):
                    found.append(OptionCollision(option, number, need, fact.period or period))
                elif shared := fact.period.overlap(period):
                    found.append(OptionCollision(option, number, need, shared))
        return list(dict.fromkeys(found))

    def unmatched(self) -> Iterator[str]:
        """A misspelt condition would hide a collision, so name each one that nothing needs."""
        needs = {need for each in self._needed.values() for _, _, need in each}
        broken = ((name, it) for name, each in self._broken.items() for it, _ in each)
        for name, idle in [pair for pair in broken if not self._needed[_key(pair[1])]][:10]:
            hint = did_you_mean(idle, sorted(needs))
            yield f"{name} breaks {idle!r}, which no fact needs, so it can collide with none.{hint}"
        # Most needs are rightly never broken, so only one that resembles a broken one is named.
        keys = {_key(it): it for each in self._broken.values() for it, _ in each}
        safe = sorted(need for need in needs if _key(need) not in keys)
        for need in safe[:20]:
            parts = [_key(part) for part in re.split(r"[,;]| and ", need)]
            meant = [it for it in parts if it in keys]
            meant = meant or get_close_matches(_key(need), list(keys)[:200], n=1, cutoff=0.85)
            if meant and self._needed[meant[0]] and _digits(meant[0]) in map(_digits, parts):
                yield f"No option breaks {need!r}. If it means {keys[meant[0]]!r}, write just that."


def _digits(condition: str) -> list[str]:
    """Server 1 is no misspelling of server 2."""
    return re.findall(r"\d+", condition)


def _key(condition: str) -> str:
    return " ".join(condition.casefold().replace("_", " ").replace("-", " ").split()).rstrip(".")
