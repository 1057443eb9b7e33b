"""Probability: small problems of every kind, whose worlds an oracle can list in full."""

import json
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import reason_tree
from reason_tree import Result
from reason_tree_adapters.probability.read import WrittenProblem
from reason_tree_verifiers.probability.certificate import spoken
from reason_tree_verifiers.shared.fact_parser import parse, read_rounded
from reason_tree_verifiers.shared.linear_constraints import write_fraction
from stress import Target
from stress.changes import Place
from stress.domains.probability.claims import oracle
from stress.domains.probability.worlds import Space
from stress.sizes import command

__all__ = ["FUZZ", "SIZES", "near", "oracle", "results"]

_VALUES = ["0", "1", "1/2", "1/3", "0.25", "0,2", "90%", "5%", "3/4", "0.6", "2/7", "45%"]
_LOOK_ALIKES = {" and ": " or ", " or ": " and ", "not ": "", " | ": " and ", "[": "(", "]": ")"}
_LOOK_ALIKES |= {" = ": " >= ", " >= ": " > ", " > ": " >= ", " <= ": " < ", " < ": " <= "}


def results(folder: Path, rng: Random) -> Iterator[Result]:
    for turn in count():
        problem = _PROBLEMS[turn % len(_PROBLEMS)](rng)
        # One node leaves out the advice, which is slow and is not certified.
        result = reason_tree.solve("probability", problem, max_nodes=1)
        if turn % 3 == 1 and result.answer:
            low, high = (Fraction(result.answer[end]) for end in ("low", "high"))
            value = rng.choice([low, high, (low + high) / 2, low / 2, (high + 1) / 2])
            text = rng.choice([str(value), f"{float(value):.1%}", f"{float(value):.2f}"])
            result = reason_tree.check("probability", problem, text, max_nodes=1)
        yield result


def _expression(rng: Random, names: str) -> str:
    chosen = [*rng.sample(names, 2), rng.choice(names)]
    first, second, third = (rng.choice(["", "", "not "]) + name for name in chosen)
    forms = [
        f"{first} and {second}",
        f"{first} or {second} and {third}",
        f"not ({first} or {third})",
    ]
    return rng.choice([first, first, first, *forms])


def _quantity(rng: Random, names: str) -> str:
    given = f" | {_expression(rng, names)}" * (rng.random() < 0.5)
    return f"P({_expression(rng, names)}{given})"


def _fact(rng: Random, names: str) -> str:
    bound = f"{rng.choice(['=', '=', '>=', '<=', '>', '<'])} {rng.choice(_VALUES)}"
    span = (
        f"in {rng.choice('[(')}{rng.choice(['0', '0.1'])}, {rng.choice('12')}/2{rng.choice('])')}"
    )
    return f"{_quantity(rng, names)} {rng.choice([bound, bound, span])}"


def _any(rng: Random) -> dict[str, Any]:
    names = rng.choice(["ab", "abc", "abc"])
    facts = [_fact(rng, names) for _ in range(rng.choice([1, 2, 2, 3]))]
    return {"facts": facts, "question": _quantity(rng, names)}


def _bayes(rng: Random) -> dict[str, Any]:
    facts = [f"P({each}) = {rng.randint(1, 99)}%" for each in ("a", "b | a", "b | not a")]
    return {"facts": facts, "question": _quantity(rng, "ab")}


def _independent(rng: Random) -> dict[str, Any]:
    given, events = rng.choice([("", "a, b"), (" | c", "a, b"), ("", "a, b, c")])
    facts = [f"P({name}{given}) = {rng.choice(_VALUES)}" for name in rng.choice(["ab", "ab", "a"])]
    facts += [f"independent({events}{given})", *[_fact(rng, "abc")] * rng.randint(0, 1)]
    return {"facts": facts, "question": _quantity(rng, "abc")}


def _contradictory(rng: Random) -> dict[str, Any]:
    facts = [f"P(a) = {rng.randint(0, 2)}/4", _fact(rng, "abc"), "P(b) >= 3/4"]
    facts.append(rng.choice(["P(b and not a) < 1/4", "P(a | b) > 2/3", "P(c) = 0"]))
    return {"facts": facts, "question": "P(a | c)"}


_PROBLEMS = [_bayes, _any, _contradictory, _independent, _any]


def near(place: Place, value: Any, result: dict[str, Any]) -> Iterator[Any]:
    if isinstance(value, str):
        yield from (value.replace(a, b, 1) for a, b in _LOOK_ALIKES.items() if a in value)
        if place[:2] == ("problem", "facts"):
            yield re.sub(r"\S+$", Random(value).choice(_VALUES), value)
    if place == ("problem", "facts"):
        yield from ([*value, _fact(Random(f"{value}{n}"), "ab")] for n in range(4))
    if place == ("problem", "question"):
        yield from (_quantity(Random(f"{value}{n}"), "ab") for n in range(2))
    if place == ("certificate", "proposed"):
        yield from (*_VALUES, *(result["answer"] or {}).values())
    if place == ("certificate",) and value and value["low"]:
        yield from (value | {"low": value["high"]}, value | {"high": value["low"]})
    if place[-1] in ("low", "high") and isinstance(value, dict):
        yield value | {"limit": None, "world": value["limit"] or value["world"]}
        yield value | {"limit": value["world"]}


def _read_fact(line: str) -> None:
    """What is read must read the same again from the way that a claim writes it."""
    [fact] = parse([line[:1000]], "P(a)").facts
    for row in fact.bounds:
        assert 0 <= row.value <= 1
        if len(write_fraction(row.value)) < 100:
            try:
                assert row in parse([line[:1000], row.label], "P(a)").facts[1].bounds
            except ValueError as error:
                raise AssertionError(error) from None


def _read_number(text: str) -> None:
    value, slack = read_rounded(text)
    assert 0 <= slack <= value / 200
    assert spoken(min(value, Fraction(1)))


FUZZ = {
    "notation": Target(
        lambda line: WrittenProblem(facts=[line], question="P(a)"),
        [
            r"$\Pr[\bar{A} \cap (B - C)^c \mid D+] = \frac{1}{4}$",
            "P(no a' | Ā) = 3:1 against",
            "a ⊥ b",
        ],
        refusals=(ValueError,),
    ),
    "facts": Target(
        _read_fact,
        [
            "P(a | not b and (c or d)) = 90%",
            "0.1 <= Pr(a, ¬b given c) < 1/5",
            "P(a ∨ b) in [1 in 1,000, 0,2)",  # noqa: RUF001
            "P(a) is between 10 and 20 percent",
            "P(tests-positive & !b) = 1e-3..5e-2",
            "independent(a, b or c | d)",
        ],
        refusals=(ValueError,),
    ),
    "numbers": Target(
        _read_number, ["0.05", "15,4 %", "5e-2", "1/20", "3 out of 1,000"], refusals=(ValueError,)
    ),
}


def _ranges(folder: Path, scale: int) -> Callable[[], object]:
    """Each holds where all cases are equally likely."""
    names, rng = "abcd" if scale == 1 else "abcdefg", Random(0)
    facts: list[str] = []
    while len(facts) < 6 * scale:
        text = _quantity(rng, names)
        event, given = Space([text]).quantity(text) if len(text) < 40 else ((), ())
        if given:
            share = 100 * len(event) // len(given)
            facts.append(f"{text} in [{max(0, share - 5)}%, {min(100, share + 5)}%]")
    path = folder / "problem.json"
    path.write_text(json.dumps({"facts": facts, "question": "P(a | b and c and d)"}), "utf-8")
    return lambda: command("solve", "probability", path)


SIZES = {"6 ranges on 4 events, then 60 on 7": _ranges}
