"""Grade every saved result against the key, and add up the scores."""

import json
import math
from collections import Counter
from itertools import combinations, islice
from typing import Any

from reason_tree.batch.journal import open_journal
from reason_tree.bench.cases import FALSE_VERIFIED, RIGHT, grade
from reason_tree.bench.manifest import Condition, Key
from reason_tree.bench.running import Bench, case_of
from reason_tree.bench.selection import is_number, unknown_fact
from reason_tree.bench.statistics import Share, mcnemar
from reason_tree.contract import InputError, Record, Result
from reason_tree.trust.serialization import jsonable, root_of

USUAL_FACT = "rating"
MAX_GROUPS = 12


class Score(Record):
    name: str
    model: str | None
    accuracy: Share
    false_verified: list[str]
    """The ids of the cases where the key contradicts a verified claim."""
    measures: dict[str, Share]
    """What else the domain grades, each out of the results that it applies to."""
    labels: dict[str, int]
    outcomes: dict[str, int]
    errors: dict[str, int]
    """By code. Each counts as a miss."""
    suggestions: dict[str, int]
    """How many of a model's suggestions met each fate."""
    nodes: int
    seconds: float
    cpu_seconds: float
    calls: int
    tokens: int
    cost: float | None
    missed: list[str]


class Pair(Record):
    first: str
    second: str
    both: int
    only_first: int
    only_second: int
    neither: int
    p: float


class Group(Record):
    name: str
    accuracy: dict[str, Share]


class Scorecard(Record):
    name: str
    domain: str
    seal: str
    credit: str
    split: str
    cases: int
    frozen_cases: int
    conditions: list[Score]
    pairs: list[Pair]
    by: str | None
    groups: list[Group]
    warnings: list[str]


def score(
    bench: Bench, conditions: list[Condition], by: str | None, warnings: list[str]
) -> Scorecard:
    bench.split.key.confirm(bench.folder)
    keys = list(islice(bench.split.key.read(Key, bench.folder), bench.size))
    facts = dict.fromkeys(fact for key in keys for fact in key.facts)
    if by is not None and by not in facts:
        raise unknown_fact("by", by, facts)
    by = by or USUAL_FACT
    asked = list(bench.problems())
    scores, right = [], {}
    for condition in conditions:
        each, right[condition.name] = _score(bench, condition, keys, asked)
        scores.append(each)
    groups = [
        Group(
            name=name, accuracy={k: Share.counted(len(v & own), len(own)) for k, v in right.items()}
        )
        for name, own in _groups([key.facts.get(by) for key in keys]).items()
    ]
    return Scorecard(
        name=bench.manifest.name,
        domain=bench.domain.name,
        seal=bench.manifest.seal,
        credit=bench.manifest.source.credit,
        split=bench.part,
        cases=bench.size,
        frozen_cases=len(bench.split.ids),
        conditions=scores,
        pairs=[_pair(a, b, right[a], right[b], bench.size) for a, b in combinations(right, 2)],
        by=by if groups else None,
        groups=groups,
        warnings=warnings,
    )


def _score(
    bench: Bench, condition: Condition, keys: list[Key], asked: list[Any]
) -> tuple[Score, set[int]]:
    """The score, and the indexes of the cases that it got right."""
    tally, seen, path = _Tally(), set(), bench.results(condition)
    asked = [condition.posed(problem) for problem in asked]
    with open_journal(path, resume=True) as journal:
        for row in journal.finished():
            if (place := case_of(row) - 1) not in range(bench.size):
                continue
            if place in seen or (isinstance(row, Result) and row.problem != jsonable(asked[place])):
                message = f"{path} has a stray row for {keys[place].id}; add --restart"
                raise InputError(message, "mismatch")
            seen.add(place)
            if isinstance(row, InputError):
                tally.errors[row.code] += 1
            else:
                # The saved root is relative to wherever the run was started.
                root = root_of(asked[place])
                here = row.model_copy(update={"root": root and str(root)})
                tally.add(place, row, _marks(bench, here, keys[place].key))
    right, stamp = tally.passed.pop(RIGHT), bench.stamp(condition)
    return Score(
        name=condition.name,
        model=stamp.model if stamp else None,
        accuracy=Share.counted(len(right), bench.size),
        false_verified=[keys[place].id for place in sorted(tally.passed.pop(FALSE_VERIFIED))],
        measures={k: Share.counted(len(v), tally.graded[k]) for k, v in tally.passed.items()},
        labels=dict(sorted(tally.labels.items(), reverse=True)),
        outcomes=dict(sorted(tally.outcomes.items())),
        errors=tally.errors,
        suggestions=dict(sorted((+tally.suggestions).items())),
        **{name: round(amount, 6) for name, amount in tally.spent.items()},
        cost=tally.cost,
        missed=[key.id for place, key in enumerate(keys) if place not in right],
    ), right


def _marks(bench: Bench, result: Result, key: Any) -> dict[str, bool]:
    """A peer's claim that there is no solution is graded as its answer."""
    claims = result.details["bench"].get("claims")
    if claims == "no_solution" and result.answer is None:
        result = result.model_copy(update={"outcome": claims})
    marks = grade(bench.domain, result, key)
    return marks | {"wrong, of those it claims": not marks[RIGHT]} if claims else marks


class _Tally:
    def __init__(self) -> None:
        self.passed: dict[str, set[int]] = {RIGHT: set(), FALSE_VERIFIED: set()}
        self.graded: Counter[str] = Counter()
        self.labels = Counter({"verified": 0, "unverified": 0, "underdetermined": 0})
        self.outcomes: Counter[str] = Counter()
        self.errors: Counter[str] = Counter()
        self.suggestions: Counter[str] = Counter()
        self.spent: Counter[str] = Counter(nodes=0, seconds=0, cpu_seconds=0, calls=0, tokens=0)
        self.cost: float | None = 0
        """`None` once a call had no known price."""

    def add(self, place: int, result: Result, marks: dict[str, bool]) -> None:
        for name, mark in marks.items():
            self.passed.setdefault(name, set()).update([place] * mark)
        self.graded.update(marks.keys())
        own = result.details["bench"]
        self.labels[result.label] += 1
        self.outcomes[result.outcome] += 1
        self.suggestions.update(result.details.get("proposals", {}))
        for sample in own.get("samples", ()):
            self.suggestions.update(["suggested", sample["fate"]])
        self.spent.update(
            nodes=result.search.nodes, seconds=own["seconds"], cpu_seconds=own["cpu_seconds"]
        )
        if usage := result.search.usage:
            self.spent.update(calls=usage.calls, tokens=usage.input_tokens + usage.output_tokens)
            self.cost = None if self.cost is None or usage.cost is None else self.cost + usage.cost


def _pair(first: str, second: str, one: set[int], other: set[int], cases: int) -> Pair:
    only_first, only_second = len(one - other), len(other - one)
    return Pair(
        first=first,
        second=second,
        both=len(one & other),
        only_first=only_first,
        only_second=only_second,
        neither=cases - len(one | other),
        p=mcnemar(only_first, only_second),
    )


def _groups(facts: list[Any]) -> dict[str, set[int]]:
    """Case indexes by the value of a fact. Many distinct numbers are grouped into ranges."""
    pairs = [
        (value, place)
        for place, fact in enumerate(facts)
        for value in (fact if isinstance(fact, list) else [fact])
        if value is not None
    ]
    numeric = all(is_number(value) for value, _ in pairs)
    width = _round_width([value for value, _ in pairs]) if numeric else None
    groups: dict[str, set[int]] = {}
    for value, place in sorted(pairs, key=None if numeric else lambda pair: str(pair[0])):
        name = value if isinstance(value, str) else json.dumps(value)
        if width:
            low = value // width * width
            name = f"{low:.12g}–{low + width:.12g}"
        groups.setdefault(name, set()).add(place)
    return groups


def _round_width(values: list[float]) -> float | None:
    if len(set(values)) <= MAX_GROUPS:
        return None
    least = (max(values) - min(values)) / min(max(len(values) // 10, 4), MAX_GROUPS - 1)
    power: float = 10 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least)
