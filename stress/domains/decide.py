"""decide: no machine can check a judgment, so nothing that `verify` stands behind is true."""

import json
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import reason_tree
from reason_tree import Result
from reason_tree_adapters.decide.problem import period
from stress import Said, Target

SLICE = 60


def _decision(facts: int, options: int, rng: Random) -> dict[str, Any]:
    def dated(key: str) -> dict[str, str]:
        day = f"2027-03-{rng.randint(1, 4):02}"
        return {
            key: f"system {rng.randrange(3)} up",
            "when": f"{day}T09:00/PT{rng.randint(1, 30)}H",
        }

    return {
        "question": "When should the systems move?",
        "facts": [{"text": f"Fact {n}.", **dated("needs")} for n in range(facts)],
        "options": {f"plan {n}": {"effects": [dated("breaks")] * 3} for n in range(options)},
    }


def results(folder: Path, rng: Random) -> Iterator[Result]:
    for turn in count():
        decision = _decision(4, 2, rng)
        if turn % 2:
            yield reason_tree.check("decide", decision, "plan 0")
        else:
            yield reason_tree.solve("decide", decision)


def oracle(said: Said) -> bool:
    return False


def _large_decision(folder: Path, scale: int) -> Callable[[], object]:
    path = folder / "decision.json"
    path.write_text(json.dumps(_decision(20 * scale, 5 * scale, Random(0))))
    return lambda: reason_tree.solve("decide", path)


FUZZ = {
    "period": Target(
        lambda text: str(period(text)),
        [
            "2027-02-02T14:00/2027-02-02T17:00",
            "2027-03-01 9:00+01:00/11:00",
            "20270301/P1DT4H",
            "2027-03-01T10:00:00Z",
            "9999-12-30",
        ],
        (ValueError,),
    )
}
SIZES = {"20 facts and 5 options": _large_decision}
