"""Tell passing patches apart, on inputs varied from those that the tests use."""

import ast
import random
from collections.abc import Iterator
from itertools import islice
from typing import Any

from reason_tree_adapters.inputs.diffs import write_diff
from reason_tree_adapters.repair.survey import Survey
from reason_tree_verifiers.repair.certificate import Disagreement, Input
from reason_tree_verifiers.shared.calls import agree, outputs
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.sandbox import Sandbox

MAX_SEEDS = 40
MAX_INPUTS = 250
CALL_SECONDS = 0.1


async def disagreement(
    sandbox: Sandbox, first: Changes, rival: Changes, inputs: list[Input]
) -> Disagreement | None:
    """The plainest one that repeats: two values rather than an exception, and a short input."""

    async def differences(asked: list[Input], seed: int) -> list[Disagreement]:
        sides = [await outputs(sandbox, it, asked, CALL_SECONDS, seed) for it in (first, rival)]
        return [
            Disagreement(patches=diffs, input=each, outputs=(one, other))
            for each, one, other in zip(asked, *sides, strict=True)
            if one and other and not agree(one, other)
        ]

    diffs = write_diff(first), write_diff(rival)
    found = await differences(inputs, 0)
    again = await differences([it for it in inputs if it in [f.input for f in found]], 1)
    return min(
        (each for each in again if each in found),
        key=lambda it: (any(o.startswith("raises") for o in it.outputs), len(str(it.input))),
        default=None,
    )


def _seeds(survey: Survey, patch: Changes) -> list[Input]:
    """The calls of the failing tests, then of the others that reach the patched files."""
    masks = [mask for path in patch for mask in survey.hits.get(path, {}).values()]
    near = [name for name, bit in survey.bits.items() if any(bit & mask for mask in masks)]
    reports = (survey.tests[name] for name in survey.failing + near)
    calls = (each for report in reports for each in report.get("inputs", ()))
    seeds = {str(seed): seed for seed in map(Input.model_validate, islice(calls, 1000))}
    return list(seeds.values())[:MAX_SEEDS]


def varied_inputs(survey: Survey, patch: Changes) -> list[Input]:
    """Change an argument or two at a time, within what the tests' own arguments have in common."""
    seeds = _seeds(survey, patch)
    chance, found = random.Random(0), {str(seed): seed for seed in seeds}
    seen: dict[tuple[str, Any], list[Any]] = {}
    for seed in seeds:
        for call in seed.calls:
            for slot, text in [*enumerate(call.arguments), *call.keywords.items()]:
                seen.setdefault((call.name, slot), []).append(ast.literal_eval(text))
    for _ in range(10 * MAX_INPUTS if seeds else 0):
        data = chance.choice(seeds if chance.random() < 0.6 else [*found.values()]).model_dump()
        call = chance.choice(data["calls"])
        slots = [(call["arguments"], at) for at in range(len(call["arguments"]))]
        slots += [(call["keywords"], name) for name in call["keywords"]]
        if slots and len(found) < MAX_INPUTS:
            holder, slot = chance.choice(slots)
            others = seen[call["name"], slot]
            near = _near(ast.literal_eval(holder[slot]), others, chance)
            options = [*near, chance.choice(others)]
            holder[slot] = _written(chance.choice(options))
            each = Input.model_validate(data)
            found.setdefault(str(each), each)
    return list(found.values())


def _written(value: Any) -> str:
    if isinstance(value, set) and value:
        return "{" + ", ".join(sorted(map(repr, value))) + "}"
    return repr(value)


def _near(value: Any, others: list[Any], chance: random.Random) -> Iterator[Any]:
    """Values like this one. Signs and order stay as in `others`: they may be preconditions."""
    peers = [each for each in others if type(each) is type(value)]
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        least = min(peers, default=value)
        steps = [value + 1, value - 1, value + 2, value * 2, value // 2, value + 10, -value]
        for number in [*steps, value + chance.randint(-9, 9), *map(type(value), range(4))]:
            if abs(number) < 1e300 and (least < 0 or number > 0 or number == least):
                yield number
    elif isinstance(value, str | bytes | list) and value:
        at, to = chance.randrange(len(value)), chance.randrange(len(value))
        head, item, tail = value[:at], value[at : at + 1], value[at + 1 :]
        forms: list[Any] = [head + tail, head + item * 2 + tail, tail + item + head, value[::-1]]  # type: ignore[operator]
        forms += [head + item, head + value[to : to + 1] + tail]  # type: ignore[operator]
        if isinstance(value, list):
            items = [each for peer in peers for each in peer]
            forms += [[*value[:at], it, *value[at + 1 :]] for it in _near(value[at], items, chance)]
        ordered = isinstance(value, list) and all(map(_is_sorted, peers))
        for form in forms:
            if (form or not all(peers)) and len(form) < 200 and (not ordered or _is_sorted(form)):
                yield form
    elif isinstance(value, tuple) and value:
        at = chance.randrange(len(value))
        column = [peer[at] for peer in peers if len(peer) > at]
        yield from ((*value[:at], it, *value[at + 1 :]) for it in _near(value[at], column, chance))
    elif isinstance(value, dict) and value:
        key, values = chance.choice(list(value)), [each for peer in peers for each in peer.values()]
        yield from ({**value, key: new} for new in _near(value[key], values, chance))
    elif isinstance(value, set) and len(value) > 1:
        yield value - {chance.choice(sorted(value, key=repr))}


def _is_sorted(items: Any) -> bool:
    try:
        return bool(items == sorted(items))
    except TypeError:
        return False
