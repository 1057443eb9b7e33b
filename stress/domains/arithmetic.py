"""Arithmetic: Python's own parser reads the expressions, and brute force solves the hands."""

import ast
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import count, permutations
from pathlib import Path
from random import Random
from typing import Any

import reason_tree
from reason_tree import Result
from reason_tree_adapters.arithmetic.expressions import tidy
from reason_tree_adapters.arithmetic.hands import Options
from reason_tree_adapters.arithmetic.read import read_hands
from reason_tree_verifiers.arithmetic.certificate import Evaluation
from stress import Said, Target, TooHard
from stress.changes import Place
from stress.sizes import command

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def results(folder: Path, rng: Random) -> Iterator[Result]:
    for turn in count():
        numbers = [rng.choice([0, -2, *range(1, 14)]) for _ in range(rng.choice([1, 2, 3, 4, 4]))]
        text = _any_expression(numbers, rng)
        value = _evaluate(text)[0]
        target = int(value) if value is not None and turn % 2 else rng.choice([0, 10, 24])
        hand = {"numbers": numbers, "target": target}
        if turn % 5 < 2:
            yield reason_tree.solve("arithmetic", hand)
        elif turn % 5 < 4:
            yield reason_tree.check("arithmetic", hand, text)
        else:
            yield reason_tree.solve("arithmetic", hand, max_nodes=2)


def _any_expression(numbers: list[int], rng: Random) -> str:
    terms = [f"({number})" if number < 0 else str(number) for number in numbers]
    while len(terms) > 1:
        rng.shuffle(terms)
        text = f"{terms.pop()} {rng.choice('+-*/')} {terms.pop()}"
        terms.append(rng.choice([text, f"({text})"]))
    return terms[0]


def near(place: Place, value: Any, result: dict[str, Any]) -> Iterator[Any]:
    if place == ("answer", "expression"):
        for sign in re.finditer(r" [-+*/] ", value):
            for other in "+-*/":
                yield f"{value[: sign.start()]} {other} {value[sign.end() :]}"
        yield from (re.sub("[()]", "", value), f"-({value})", f"-{value}", f"{value} * 1")
        yield from (f"{value} = {result['problem']['target'] + step}" for step in (0, 1))
    if place == ("answer",):
        yield {"expression": _any_expression(result["problem"]["numbers"], Random(str(value)))}


def oracle(said: Said) -> bool:
    numbers = [int(number) for number in said.problem["numbers"]]
    target, listed = int(said.problem.get("target", 24)), " ".join(map(str, numbers))
    if said.outcome == "no_solution":
        stated = said.claim.endswith(f" each of {listed} once equals {target}.")
        return stated and target not in _values(tuple(sorted(map(Fraction, numbers))))
    text = said.answer["expression"]
    left, _, stated_value = text.partition("=")
    value, used, negates = _evaluate(left)
    right = value == target == Fraction(stated_value or target) and sorted(used) == sorted(numbers)
    if said.outcome == "solved":
        claim = f"{text} uses each of {listed} once, and equals exactly {target}."
        return right and not negates and said.claim == claim
    faults = {
        f"it uses {' '.join(map(str, used))}": sorted(used) != sorted(numbers),
        "it divides by zero": value is None,
        f"it equals {value}": value != target,
        f"it says that {value} equals {stated_value.strip()}": value == target,
    }
    opening = f"{text} does not make {target} from {listed}: "
    true = [f"{opening}{fault}." for fault, holds in faults.items() if holds]
    return said.outcome == "refuted" and not right and said.claim in true


def _evaluate(text: str) -> tuple[Fraction | None, list[Fraction], bool]:
    """The value, the numbers used, and whether a bracket is negated."""
    used: list[Fraction] = []
    negated: list[ast.expr] = []
    text = re.sub(r"(?<![\d.])0+(?=\d)", "", text.strip())

    def value(node: ast.expr) -> Fraction | None:
        if number := re.fullmatch(r"(-?) *([\d.]+)", text[node.col_offset : node.end_col_offset]):
            used.append(Fraction(number[1] + number[2]))
            return used[-1]
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            negated.append(node)
            return (inner := value(node.operand)) and -inner
        if not isinstance(node, ast.BinOp) or type(node.op) not in _OPERATORS:
            raise TooHard
        a, b = value(node.left), value(node.right)
        if a is None or b is None or (isinstance(node.op, ast.Div) and b == 0):
            return None
        return Fraction(_OPERATORS[type(node.op)](a, b))

    try:
        return value(ast.parse(text, mode="eval").body), used, bool(negated)
    except SyntaxError:
        raise TooHard from None


@cache
def _values(numbers: tuple[Fraction, ...]) -> frozenset[Fraction]:
    if len(numbers) == 1:
        return frozenset(numbers)
    return frozenset().union(
        *(
            _values(tuple(sorted([combine(a, b), *rest])))
            for a, b, *rest in set(permutations(numbers))
            for combine in _OPERATORS.values()
            if b or combine is not operator.truediv
        )
    )


def _read_as_python_does(text: str) -> None:
    found = Evaluation(tidy(text))
    value = None if found.divides_by_zero else found.value
    if re.fullmatch(r"[-+*/() 0-9]+", text):
        with suppress(TooHard):
            assert (value, found.numbers, found.negates) == _evaluate(text)


def _many_hands(folder: Path, scale: int) -> Callable[[], object]:
    rng, path = Random(0), folder / "hands.txt"
    lines = (" ".join(str(rng.randint(1, 13)) for _ in range(4)) for _ in range(100 * scale))
    path.write_text("\n".join(lines))
    return lambda: command("solve", "arithmetic", path, "--json", "--jobs", 1)


def _large_numbers(folder: Path, scale: int) -> Callable[[], object]:
    """Five numbers that cannot make the target, with many more digits."""
    numbers = [10**scale + step for step in (1, 3, 7, 19, 43)]
    return lambda: reason_tree.solve("arithmetic", {"numbers": numbers, "target": 999_999_999_989})


FUZZ = {
    "expression": Target(
        _read_as_python_does,
        [
            "8 / (3 - 8 / 3)",
            "-(1 - 5) * -6 + 10 / 0",
            "Answer: 4 × [7 − 8 ÷ 8] = 24.",
            r"$\boxed{\frac{8}{3 - \dfrac{8}{3}} \cdot \left(1\right)}$",
            "**48/2 = 4(7 - 1.0)**",
        ],
        (ValueError,),
    ),
    "hands": Target(
        lambda path: list(read_hands(str(path), Options())),
        [
            'Hands\n\na,b,c,d\n1,2,3,4\n"3 3 8 8" # hard\n[4; -7; 8.0; 8]\n',
            'id,hand,target\n1,"3 3 8 8",24\n',
            '{"nums": [3, 8], "target": 24}\n',
        ],
        suffix=".txt",
    ),
}
SIZES = {"a file of 100 hands": _many_hands, "five numbers, of 2 and 11 digits": _large_numbers}
