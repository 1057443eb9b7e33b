"""Diagnose: the oracle runs each command itself, in a plain copy with `git apply` for the fixes."""

import json
import re
import subprocess
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import reason_tree
from reason_tree import Result
from stress import Said, TooHard
from stress.changes import Place
from stress.domains.repair.trees import Tree, diff, git_apply, plant, read
from stress.sizes import command

EACH, SLICE = 14, 8

SWITCHES = {"fault": "on\n", "noise": "on\n", "quiet": "off\n"}
PROBE = "grep -q on {} && echo observed || echo not observed"
KINDS: list[tuple[list[tuple[str, str | None]], str | None]] = [
    ([("fault", "fault"), ("quiet", None)], None),
    ([("fault", None), ("noise", None)], None),
    ([("fault", "fault"), ("noise", "noise")], "noise"),
    ([("quiet", None)], None),
    ([("fault", "fault"), ("misspelt", None)], None),
    ([("fault", "fault")], "fault"),
    ([("fault", "noise"), ("quiet", "fault")], "quiet"),
    ([("fault", "fault"), ("noise", "fault")], None),
]
"""Each hypothesis's switch and the one that its fix turns off; and the answer to check, if any."""


def _problem(folder: Path, hypotheses: dict[str, dict[str, str | None]]) -> Path:
    fixes = {f"{name}.patch": diff(SWITCHES, {name: "off\n"}) for name in ("fault", "noise")}
    problem = {"root": "app", "reproduce": "grep -q off fault", "hypotheses": hypotheses}
    plant(folder / "app", SWITCHES)
    return plant(folder, fixes | {"problem.json": json.dumps(problem)}) / "problem.json"


def results(folder: Path, rng: Random) -> Iterator[Result]:
    for turn in count():
        stated, answer = KINDS[turn % len(KINDS)]
        hypotheses = {
            name: {"probe": PROBE.format(name), "fix": fix and f"{fix}.patch"}
            for name, fix in rng.sample(stated, len(stated))
        }
        path = _problem(folder / f"problem-{turn}", hypotheses)
        yield (
            reason_tree.check("diagnose", path, answer)
            if answer
            else reason_tree.solve("diagnose", path)
        )


def near(place: Place, value: Any, result: dict[str, Any]) -> Iterator[Any]:
    if place == ("answer",):
        yield from ({"cause": name} for name in result["problem"]["hypotheses"])
    elif place[0] == "certificate" and place[-1] == "probe":
        yield from ("observed", "not observed", "could not run")
    elif place[0] == "certificate" and place[-1] == "fix":
        yield from ("removes the symptom", "removes only the cause", "changes nothing", None)
    elif place[-1] == "probe":
        yield from (PROBE.format(name) for name in [*SWITCHES, "misspelt"])
    elif place[-1] == "reproduce":
        yield from ("grep -q off noise", "grep -q off misspelt", "true")


def oracle(said: Said) -> bool:
    problem = said.problem
    tree = read(said.root / problem["root"]["path"])
    if _run(problem["reproduce"], tree) != "fails":
        return False
    readings, cleared, cures = {}, set(), set()
    for name, each in problem["hypotheses"].items():
        readings[name] = _run(each["probe"], tree)
        if readings[name] == "not observed":
            cleared.add(name)
        elif readings[name] == "observed" and (each.get("diff") or each.get("fix")):
            text = each.get("diff") or (said.root / each["fix"]["path"]).read_text()
            fixed = git_apply(tree, text.encode())
            if fixed is None:
                raise TooHard
            if _run(problem["reproduce"], fixed) not in ("fails", "broken"):
                cures.add(name)
            elif _run(each["probe"], fixed) == "not observed":
                cleared.add(name)
    left = readings.keys() - cleared
    if said.label == "underdetermined":
        standing = {name for name in left if readings[name] == "observed"}
        return len(standing) > 1 and set(re.findall("'(.*?)'", said.claim)) == standing
    if said.outcome == "no_solution":
        return set(readings.values()) == {"not observed"}
    cause = said.answer["cause"]
    true = cause in cleared if said.outcome == "refuted" else left == cures == {cause}
    return true and repr(cause) in said.claim


def _run(command: str, tree: Tree) -> str:
    return _shell(command, tuple(tree.items()))


@cache
def _shell(command: str, tree: tuple[tuple[str, bytes], ...]) -> str:
    """These commands print no error unless they are broken."""
    with TemporaryDirectory() as folder:
        root = plant(Path(folder), dict(tree))
        done = subprocess.run(
            command, shell=True, cwd=root, input="", capture_output=True, text=True
        )
    return "broken" if done.stderr else "fails" if done.returncode else done.stdout.strip().lower()


def _many_hypotheses(folder: Path, scale: int) -> Callable[[], object]:
    hypotheses: dict[str, dict[str, str | None]] = {
        f"rival {n}": {"probe": PROBE.format("quiet")} for n in range(5 * scale - 1)
    }
    hypotheses["fault"] = {"probe": PROBE.format("fault"), "fix": "fault.patch"}
    path = _problem(folder, hypotheses)
    return lambda: command("solve", "diagnose", path, "--jobs", 1)


SIZES = {"5 hypotheses": _many_hypotheses}
