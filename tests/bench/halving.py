"""A third party's domain, with no `cases` and no `grade`: halve a number.

It notes each problem that it starts in HALVING_DESK/started, and waits while the desk has a file
named hold-NUMBER, so that a test can kill a process at a known point.
"""

import os
import time
from pathlib import Path

from reason_tree.contract import (
    Candidate,
    Check,
    Domain,
    File,
    InputError,
    NoSolution,
    Problem,
    Refuted,
    Solved,
    Status,
    Stop,
    Verifier,
)

LIED_ABOUT, FAULTY = 1001, 1003


class Number(Problem):
    number: int
    notes: File | None = None


class Counting:
    def __init__(self, run):
        self.number = run.problem.number
        desk = Path(os.environ["HALVING_DESK"])
        with (desk / "started").open("a") as log:
            log.write(f"{self.number} {os.getpid()}\n")
        while (desk / f"hold-{self.number}").exists():
            time.sleep(0.02)
        if self.number == FAULTY:
            raise RuntimeError("a bug")

    def state(self, problem):
        return 0

    def actions(self, half):
        return [1] if 2 * half < self.number else []

    def transition(self, half, step):
        return half + step

    def check(self, half):
        return Check(Status.PASS if 2 * half == self.number else Status.OPEN)

    def stop(self, half, check):
        return Stop.usual(check)

    def prompt(self, half):
        return f"Count up from {half}."

    def parse(self, half, text):
        return 1 if text == "1" and self.actions(half) else None


def conclude(run, finding):
    if run.problem.number == LIED_ABOUT:
        return Candidate({"half": 500}, {})
    if finding.kind == "goal":
        return Candidate({"half": finding.best.state}, {})
    return Candidate(None, {}) if finding.kind == "exhausted" else None


def judge(run, text):
    try:
        return Candidate({"half": int(text)}, {})
    except ValueError:
        raise InputError("give a whole number", field="answer") from None


def verify(problem, answer, certificate):
    if answer is None:
        return NoSolution("It is odd.") if problem.number % 2 else Refuted("It is even.")
    right = 2 * answer["half"] == problem.number or problem.number == LIED_ABOUT
    return Solved("That is half.") if right else Refuted("That is not half.")


domain = Domain(
    name="halving",
    summary="Halve the number.",
    problem=Number,
    adapter=Counting,
    conclude=conclude,
    judge=judge,
    strategy="dfs",
    verifier=Verifier("halving", Number, verify),
)
