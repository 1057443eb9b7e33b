"""Tiny projects and patches to them, and large ones to measure."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import reason_tree
from reason_tree import Result
from reason_tree_adapters.inputs.diffs import read_diff, write_diff
from stress.changes import Place
from stress.domains.repair.trees import diff, environment, plant

SOURCE = "def add(a, b):\n    return {}\n\n\ndef double(a):\n    return {}\n"
TESTS = [
    "def test_zero():\n    assert add(4, 0) == 4\n",
    "def test_double():\n    assert double(3) == 6\n",
    "@pytest.mark.skipif(double(1) != 2, reason='')\ndef test_big():\n    assert add(9, 9) == 18\n",
    "@pytest.mark.parametrize('n', [0, 2])\ndef test_same(n):\n    assert add(n, n) == 2 * n\n",
]
HEAD = "import pytest\nfrom calc import add, double\n\ndef test_sum():\n    assert add(2, 3) == 5\n"
GRADES = "def passed(score):\n    return score > {}\n"
GRADE_TESTS = "from grades import passed\n\ndef test():\n    assert passed(80) and not passed(40)\n"


def results(folder: Path, rng: Random) -> Iterator[Result]:
    environment(folder / "environment")
    python = str(folder / "environment/bin/python")
    for turn in count():
        root = folder / f"project-{turn}"
        if turn % 8 == 3:
            yield _rivals(root, python, rng)
            continue
        if turn % 8 == 7:
            yield _findings(root, python, turn // 8)
            continue
        tests = "\n".join([HEAD, *rng.sample(TESTS, rng.randint(1, 3))])
        old = {"calc.py": SOURCE.format("a - b", rng.choice(["a * 2", "a"])), "test_calc.py": tests}
        add = "a + b" if turn % 2 == 0 else rng.choice(["5", "a * b", "a + b + (a == 9)"])
        new = {"calc.py": SOURCE.format(add, rng.choice(["a * 2", "a * 2", "a"]))}
        options: dict[str, Any] = rng.choice(
            [{}, {}, {"must_pass": ["test_calc.py::test_sum"]}, {"tests": ["-k", "sum or zero"]}]
        )
        if turn % 4 == 2 or turn % 8 == 5:
            added = (
                f"from calc import add\ndef test():\n    assert add(1, 1) == {rng.choice('0222')}\n"
            )
            edited = tests.replace("add(2, 3) == 5", "add(3, 2) == 5")
            new |= rng.choice([{"test_new.py": added}, {"test_calc.py": edited}])
            options["allow_test_changes"] = rng.random() < 0.5
        yield reason_tree.check(
            "repair", plant(root, old), diff(old, new), python=python, **options
        )


def _rivals(root: Path, python: str, rng: Random) -> Result:
    old = {"grades.py": GRADES.format(90), "test_grades.py": GRADE_TESTS}
    bounds = rng.randint(40, 45), rng.randint(75, 79)
    offered = {f"{n}.patch": diff(old, {"grades.py": GRADES.format(n)}) for n in bounds}
    plant(root, old | offered)
    given = [root / name for name in offered]
    return reason_tree.solve("repair", root, rivals=True, patch=given, python=python, jobs=1)


def _findings(root: Path, python: str, turn: int) -> Result:
    """In turn: a change that no test needs, a special case, a crash, and an honest fix."""
    add, half = [
        ("a + b", "a // 2"),
        ("5 if (a, b) == (2, 3) else a - b", "a / 2"),
        ("a + b", "a / 2 if a else 1 / a"),
        ("a + b", "a / 2"),
    ][turn % 4]
    source = SOURCE + "\n\ndef half(a):\n    return {}\n"
    old = {"calc.py": source.format("a - b", "a * 2", "a / 2"), "test_calc.py": HEAD}
    patch = diff(old, {"calc.py": source.format(add, "a * 2", half)})
    return reason_tree.check("repair", plant(root, old), patch, python=python, rivals=True)


def near(place: Place, value: Any, result: dict[str, Any]) -> Iterator[Any]:
    if place == ("answer", "diff"):
        for right in ("+    return a + b\n", "+    return 5\n", "+    return a * 2\n"):
            for wrong in (
                "a + b",
                "a * b",
                "b + a",
                "a + b if b else 0",
                "__import__('sys').exit()",
            ):
                yield value.replace(right, f"+    return {wrong}\n")
    if place[-1:] == ("kind",):
        yield from ("new crash", "special case", "unheld change", "hidden error", "hollow tests")
    if place[-1:] == ("call",):
        yield from ("add(2, 3)", "half(4)", "half(0)", "double(2)", "len('a')", "1 / 0")
    if place[-1:] in [("patched",), ("other",)]:
        yield from ("returns 0", "returns 1", "returns 5", "raises ZeroDivisionError", "runs")
    if place[-1:] == ("file",):
        yield from ("calc.py", "test_calc.py", "conftest.py", "../test_outside.py")
    if place[-1:] == ("rival",) and value:
        for wrong in ("a * 0.5", "a // 2  # The same.", "None", "a / 3"):
            yield value.replace("+    return a / 2\n", f"+    return {wrong}\n")
    if place == ("certificate", "targets"):
        yield from ("the tests named", "every failing test", "whatever turns green")
    if place == ("problem", "must_pass"):
        yield from (["test_calc.py"], ["test_calc.py::test_double"], ["test_calc.py::test_sum[1]"])
    if place == ("problem", "tests"):
        yield from (["-k", "not zero"], ["-x"], ["--collect-only"], ["test_calc.py::test_sum"])


def _many_tests(folder: Path, scale: int) -> Callable[[], object]:
    environment(folder / "environment")
    old = {"calc.py": SOURCE.format("a - b", "a * 2"), "test_calc.py": HEAD}
    tests = "".join(f"def test_{n}():\n    assert double({n}) == {2 * n}\n" for n in range(20))
    old |= {f"test_{n}.py": f"from calc import double\n{tests}" for n in range(10 * scale)}
    root, patch = (
        plant(folder / "project", old),
        diff(old, {"calc.py": SOURCE.format("a + b", "a * 2")}),
    )
    python = str(folder / "environment/bin/python")
    return lambda: _solved(reason_tree.check("repair", root, patch, python=python))


def _many_files(folder: Path, scale: int) -> Callable[[], object]:
    environment(folder / "environment")
    tree = {"calc.py": SOURCE.format("a - b", "a * 2"), "test_calc.py": HEAD}
    tree |= {f"part{n // 50}/module{n}.py": f"NUMBER = {n}\n" * 200 for n in range(200 * scale)}
    root, python = plant(folder / "project", tree), str(folder / "environment/bin/python")
    return lambda: _solved(reason_tree.solve("repair", root, python=python, jobs=1))


def _long_patch(folder: Path, scale: int) -> Callable[[], object]:
    lines = [f"value_{n} = {n}\n" for n in range(10_000 * scale)]
    (folder / "values.py").write_text("".join(lines))
    hunks = (
        f"@@ -{n},3 +{n},3 @@\n {lines[n - 1]}-{lines[n]}+changed = {n}\n {lines[n + 1]}"
        for n in range(10, len(lines), 20)
    )
    text = "--- a/values.py\n+++ b/values.py\n" + "".join(hunks)
    return lambda: write_diff(read_diff(text, folder, "long.patch"))


def _solved(result: Result) -> None:
    assert result.outcome == "solved", result.reason


SIZES = {
    "check, with 200 tests": _many_tests,
    "solve, among 200 files": _many_files,
    "read and write 500 hunks": _long_patch,
}
