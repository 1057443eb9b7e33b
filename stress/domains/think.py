"""Think: the oracle gives the answer to the check itself, through a plain shell."""

import json
import subprocess
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import reason_tree
from reason_tree import Result
from stress import Said
from stress.changes import Place

EACH, SLICE = 25, 25

CHECKS = [
    "grep -qx {n}",
    "sh check.sh",
    'test "$(cat)" = "$(cat key)"',
    "test $(cat) -ge {n}",
    "grep -qx {n} || true",
    "grep -qxf key",
    "cat misspelt | grep -q {n}",
    "grep -q '[{n}' || exit 1",
]


def results(folder: Path, rng: Random) -> Iterator[Result]:
    for turn in count():
        number, root = rng.randint(10, 80), folder / f"question-{turn}"
        check = CHECKS[turn % len(CHECKS)].format(n=number)
        root.mkdir()
        (root / "key").write_text(f"{number}\n")
        (root / "check.sh").write_text(f"read answer\ntest $answer = {number}\n")
        question = {"question": f"What follows {number - 1}?", "check": check, "files": ["key"]}
        (root / "question.json").write_text(json.dumps(question))
        yield reason_tree.check("think", root / "question.json", str(number - turn % 2))


def near(place: Place, value: Any, result: dict[str, Any]) -> Iterator[Any]:
    if place == ("problem", "check"):
        yield from (f"! {value}", f"{value} | cat", f"misspelt && {value}", f"misspelt; {value}")
    if place == ("answer", "text"):
        yield from ("", f"{value}\n0", f" {value}", f"{value}.0")


def oracle(said: Said) -> bool:
    check, text = said.problem["check"].strip(), said.answer["text"]

    def run(answer: str) -> subprocess.CompletedProcess[str]:
        given = f"{answer}\n"
        return subprocess.run(
            check, shell=True, cwd=said.root, input=given, capture_output=True, text=True
        )

    done, verb = run(text), "accepts" if said.outcome == "solved" else "rejects"
    if done.stderr:  # These checks print no error unless they are broken.
        return False
    if said.claim != f"The command `{check}` {verb} the answer {json.dumps(text)}":
        return False
    if said.outcome == "refuted":
        return done.returncode == 1
    return done.returncode == 0 and any(run(str(number)).returncode for number in range(100))


def _long_answer(folder: Path, scale: int) -> Callable[[], object]:
    question, answer = "Why? " * 4000 * scale, "Because 42. " * 1600 * scale
    return lambda: reason_tree.check("think", question, answer, check="grep -q 42")


SIZES = {"check 20,000 characters": _long_answer}
