"""Whether each sentence of a claim holds, by `git apply` and a plain run of pytest."""

import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from stress import Said, TooHard
from stress.domains.repair.projects import GRADES
from stress.domains.repair.trees import Tree, git_apply, plant, read

Outcomes = dict[str, str]


def oracle(said: Said) -> bool:
    old, arguments = (
        read(said.root / said.problem["project"]["path"]),
        said.problem.get("tests", []),
    )
    if said.label == "underdetermined":
        return _two_worlds(said.claim, old, arguments)
    new = git_apply(old, said.answer["diff"].encode())
    if new is None:
        return False
    tests = {name: text for name, text in new.items() if name.startswith("test_")}
    before, alone, after = (_run(tree, arguments) for tree in (old, old | tests, new))
    passing = _those("PASSED", after)
    fixed = passing & (_those("FAILED", before) | _those("FAILED", alone))
    if said.outcome == "refuted":
        if said.claim.startswith("The patch turns no failing test green") and fixed:
            return False
        return _blames_truly(said.claim, before, after)
    stated = re.match(
        r"Th\w+ (\d+) tests? pass.*?, (\d+) of them fail[^:]*: (.*?)\. None", said.claim
    )
    failing, passed = _those("FAILED", after), _those("PASSED", before)
    targets = tuple(said.problem.get("must_pass", []))
    return bool(
        stated
        and (int(stated[1]), int(stated[2])) == (len(passing), len(fixed))
        and set(re.findall(r"test_\w+\.py::[^ ,]+", stated[3])) <= fixed != set()
        and failing <= _those("FAILED", before)
        and (passed <= passing or "is lost" not in said.claim)
        and not (failing and "no failing test is left" in said.claim)
        and not any(test.startswith(targets) for test in failing)
        and all(any(test.startswith(name) for test in fixed) for name in targets)
        and (not arguments or "The suite is" in said.claim)
    )


def _blames_truly(claim: str, before: Outcomes, after: Outcomes) -> bool:
    histories = {
        "passed before and fails": ("PASSED", "FAILED"),
        "passed before and is skipped": ("PASSED", "SKIPPED"),
        "failed before and is skipped": ("FAILED", "SKIPPED"),
        "still fails": ("FAILED", "FAILED"),
        "is new and fails": (None, "FAILED"),
        "was skipped or expected to fail, and now fails": ("SKIPPED", "FAILED"),
    }
    blamed = re.findall(rf"(test_\w+\.py::\S+) ({'|'.join(histories)})", claim)
    if len(blamed) != claim.partition(". ")[0].count("::") or not blamed:
        raise TooHard
    return all((before.get(test), after.get(test)) == histories[why] for test, why in blamed)


def _two_worlds(claim: str, tree: Tree, arguments: list[str]) -> bool:
    """The lowest and the highest bound that pass the tests are the two worlds, if any are."""
    stated = re.search(
        r"`passed\((-?\d+)\)` returns (\w+) with the first, and returns (\w+)", claim
    )
    if not stated:
        raise TooHard
    worlds = [tree | {"grades.py": GRADES.format(bound).encode()} for bound in (40, 79)]
    fit = all(set(_run(world, arguments).values()) == {"PASSED"} for world in worlds)
    return fit and 40 < int(stated[1]) < 80 and {stated[2], stated[3]} == {"True", "False"}


def _those(outcome: str, outcomes: Outcomes) -> set[str]:
    return {test for test, each in outcomes.items() if each == outcome}


def _run(tree: Tree, arguments: list[str]) -> Outcomes:
    return _pytest(tuple(sorted(tree.items())), tuple(arguments))


@cache
def _pytest(tree: tuple[tuple[str, bytes], ...], arguments: tuple[str, ...]) -> Outcomes:
    command = [sys.executable, "-m", "pytest", "-v", "--tb=no", *arguments, "--maxfail=0"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    with TemporaryDirectory() as folder:
        root = plant(Path(folder), dict(tree))
        done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise TooHard
    return dict(re.findall(r"^(\S+::\S+) ([A-Z]+)", done.stdout, re.MULTILINE))
