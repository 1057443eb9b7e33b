"""The ways to spoil a saved result. They know nothing of any domain."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from random import Random
from typing import Any

Json = dict[str, Any]
Place = tuple[str | int, ...]
Near = Callable[[Place, Any, Json], Iterable[Any]]
Change = tuple[str, Json]
"""What was done, and the result that it left."""

_DROP = object()
_CERTIFIED = ("problem", "answer", "certificate")
_LABELS = [
    *(("verified", outcome) for outcome in ("solved", "no_solution", "refuted", "unknown")),
    ("underdetermined", "unknown"),
]
_SWAPS = [
    ("problem", "root"),
    ("answer",),
    ("certificate",),
    ("answer", "certificate"),
    ("label", "outcome", "claim"),
    ("label", "outcome", "claim", "answer", "certificate", "verifier"),
]


def changes(result: Json, others: Sequence[Json], near: Near, rng: Random) -> Iterator[Change]:
    """The kinds of change take turns, so that a large certificate does not crowd out the rest."""
    kinds = [
        *(_edits(result, [field], others, rng) for field in _CERTIFIED),
        *(_near_misses(result, field, near, rng) for field in _CERTIFIED),
        _everywhere(result, near, rng),
        _swaps(result, others, rng),
        _upgrades(result, rng),
        _edits(result, [field for field in result if field not in _CERTIFIED], others, rng),
    ]
    for turn in zip_longest(*_shuffled(kinds, rng)):
        yield from filter(None, turn)


def places(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Every value at every depth, and the way there."""
    yield place, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(item, (*place, key))


def put(whole: Any, place: Place, value: Any) -> Any:
    """A copy with another value at `place`."""
    if not place:
        return value
    copy = whole.copy()
    copy[place[0]] = put(whole[place[0]], place[1:], value)
    if copy[place[0]] is _DROP:
        del copy[place[0]]
    return copy


def slips(value: Any, rng: Random) -> list[Any]:
    """Values of the same type that are nearly this one."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, value - 1, -value, value * 2]
    if isinstance(value, str):
        numbers = _shuffled(re.finditer(r"\d{1,30}", value), rng)[:3]
        return [value[:-1], value.swapcase()] + [
            f"{value[: n.start()]}{abs(int(n[0]) + step):0{len(n[0])}}{value[n.end() :]}"
            for n in numbers
            for step in (1, -1)
        ]
    if isinstance(value, list):
        return [value[1:], value[:-1], value[::-1], value + value[-1:]]
    if isinstance(value, dict):
        return [dict(zip(value, _shuffled(value.values(), rng), strict=True))]
    return [0, 1]


def _edits(
    result: Json, fields: list[str], others: Sequence[Json], rng: Random
) -> Iterator[Change]:
    """Each value dropped, emptied, given another type, or taken from a like place."""
    alike: dict[Place, list[Any]] = {}
    for source in (result, *others):
        for place, value in _within(source, fields):
            alike.setdefault(_pattern(place), []).append(value)
    edits = [
        (place, other)
        for place, value in _within(result, fields)
        for other in (
            _DROP,
            rng.choice([None, type(value)(), [value], str(value), True, -1]),
            *rng.choices(alike[_pattern(place)], k=2),
            *([] if place[0] in _CERTIFIED else slips(value, rng)[-2:]),
        )
    ]
    return (_edit(result, *edit) for edit in _shuffled(edits, rng))


def _near_misses(result: Json, field: str, near: Near, rng: Random) -> Iterator[Change]:
    edits = [
        (place, other)
        for place, value in _within(result, [field])
        for other in (*slips(value, rng), *near(place, value, result))
    ]
    return (_edit(result, *edit) for edit in _shuffled(edits, rng))


def _everywhere(result: Json, near: Near, rng: Random) -> Iterator[Change]:
    """One value changed wherever it stands, so that the parts still agree with each other."""
    leaves = [each for each in _within(result, _CERTIFIED) if type(each[1]) in (str, int)]
    for place, value in _shuffled(leaves, rng):
        other = rng.choice([*slips(value, rng), *near(place, value, result)])
        fields = rng.choice([_CERTIFIED, _CERTIFIED[1:]])
        claim = result["claim"] and result["claim"].replace(str(value), str(other))
        spoiled = result | {"claim": claim}
        for there, same in leaves:
            if same == value and there[0] in fields:
                spoiled = put(spoiled, there, other)
        yield f"{value!r} became {other!r} all through {', '.join(fields)}", spoiled


def _swaps(result: Json, others: Sequence[Json], rng: Random) -> Iterator[Change]:
    for other, fields in _shuffled(((o, f) for o in others for f in _SWAPS), rng):
        taken = {field: other.get(field) for field in fields}
        yield f"another result's {', '.join(fields)}", result | taken


def _upgrades(result: Json, rng: Random) -> Iterator[Change]:
    extras: list[Json] = [{}, {"answer": None}, {"certificate": result["certificate"] or {}}]
    for (label, outcome), extra in _shuffled(((p, e) for p in _LABELS for e in extras), rng):
        claimed = {"label": label, "outcome": outcome, "claim": result["claim"] or "It holds."}
        yield f"relabelled {label}, {outcome}, with {list(extra)}", result | claimed | extra


def _edit(result: Json, place: Place, value: Any) -> Change:
    done = "dropped" if value is _DROP else f"became {value!r:.200}"
    return f"{'.'.join(map(str, place))} {done}", put(result, place, value)


def _within(result: Json, fields: Sequence[str]) -> Iterator[tuple[Place, Any]]:
    """The tree's many nodes are not certified, and would take most of the changes."""
    for field in fields:
        value = result.get(field)
        yield from [((field,), value)] if field == "tree" else places(value, (field,))


def _pattern(place: Place) -> Place:
    return tuple(0 if isinstance(key, int) else key for key in place)


def _shuffled(items: Iterable[Any], rng: Random) -> list[Any]:
    listed = list(items)
    rng.shuffle(listed)
    return listed
