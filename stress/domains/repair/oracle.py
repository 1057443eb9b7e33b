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
    if said.label == "underdetermined" and said.answer is None:
        return _two_worlds(said.claim, old, arguments)
    new = git_apply(old, said.answer["diff"].encode())
    if new is None:
        return False
    tests = {name: text for name, text in new.items() if name.startswith("test_")}
    before, alone, after = (_run(tree, arguments) for tree in (old, old | tests, new))
    passing = _those("PASSED", after)
    fixed = passing & (_those("FAILED", before) | _those("FAILED", alone))
    if said.label == "underdetermined":
        holds = bool(fixed) and _those("PASSED", before) <= passing
        return holds and bool(said.problem.get("rivals")) and _findings_hold(said.claim, old, new)
    if said.outcome == "refuted":
        if said.claim.startswith("The patch turns no failing test green") and fixed:
            return False
        return _blames_truly(said.claim, before, after)
    stated = re.match(
        r"Th\w+ (\d+) tests? pass.*?, (at least )?(\d+) of them fail[^:]*: (.*?)\. None", said.claim
    )
    failing, passed = _those("FAILED", after), _those("PASSED", before)
    targets = tuple(said.problem.get("must_pass", []))
    return bool(
        stated
        and int(stated[1]) == len(passing)
        and (int(stated[3]) <= len(fixed) if stated[2] else int(stated[3]) == len(fixed))
        and ("for rivals" in said.claim) == bool(said.problem.get("rivals"))
        and set(re.findall(r"test_\w+\.py::[^ ,]+", stated[4])) <= fixed != set()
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


def _findings_hold(claim: str, old: Tree, new: Tree) -> bool:
    """Each call that it quotes is made by plain Python. No test of these projects calls `half`."""
    output = r"(returns \S+?|raises \w+)"
    sentences = {
        rf"`([^`]+)` {output} on the old source, and {output} with the patch": [old, new],
        rf"`([^`]+)` {output} with the patch, and {output} with the rival and on the old": [
            new,
            old,
        ],
        rf"`([^`]+)` (?={output} on both){output} on both": [old, new],
    }
    quoted = [(it, trees) for form, trees in sentences.items() for it in re.findall(form, claim)]
    if 2 * len(quoted) != claim.count("`") or not quoted:
        raise TooHard
    with_rival = re.findall(r"A rival that changes (\S+) passes the same tests, yet `(\w+)", claim)
    return set(with_rival) <= {("calc.py", "half")} and all(
        [_output(tree, call) for tree in trees] == outputs for (call, *outputs), trees in quoted
    )


def _output(tree: Tree, call: str) -> str:
    program = f"from calc import *\ntry: print('returns', repr({call}))\n"
    program += "except Exception as error: print('raises', type(error).__name__)"
    with TemporaryDirectory() as folder:
        root = plant(Path(folder), dict(tree))
        done = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True)
    return done.stdout.decode().strip()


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
