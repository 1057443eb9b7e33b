"""The results of one run of a suite, by pytest's ids."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class CaseReport:
    outcome: Literal["passed", "failed", "hung", "skipped", "absent"]
    note: str = ""
    seconds: float = 0
    skips: int = 0
    """How many of its subtests were skipped."""

    @property
    def passes(self) -> bool:
        return self.outcome == "passed"

    @property
    def fails(self) -> bool:
        return self.outcome in ("failed", "hung")


@dataclass
class Suite:
    """`broken` has the files and folders that could not be collected; `.` is the whole suite."""

    tests: dict[str, CaseReport] = field(default_factory=dict)
    broken: dict[str, CaseReport] = field(default_factory=dict)
    test_files: set[str] = field(default_factory=set)
    plugins: set[str] = field(default_factory=set)
    doctests: dict[str, Any] = field(default_factory=dict)
    readers: dict[str, list[str]] = field(default_factory=dict)
    """For each changed file that is not Python, the project's files whose code opened it."""
    tampered: set[str] = field(default_factory=set)
    chance: bool = False
    """Whether a watched test used random numbers, the clock, threads or other processes."""
    startup: float = 0
    deselected: int = 0

    def __getitem__(self, test: str) -> CaseReport:
        if test in self.tests:
            return self.tests[test]
        around = (report for name, report in self.broken.items() if is_under(test, name))
        return next(around, CaseReport("absent"))

    @property
    def failing(self) -> dict[str, CaseReport]:
        return {name: each for name, each in (self.broken | self.tests).items() if each.fails}

    def missing_modules(self, files: Collection[str]) -> list[str]:
        """What failing tests could not import, and the project does not have."""
        own = {part.removesuffix(".py") for path in files for part in path.split("/")}
        notes = " ".join(report.note for report in self.failing.values())
        wanted = re.findall(r"ModuleNotFoundError: No module named '(\w+)", notes)
        return sorted(set(wanted) - own)


def is_under(test: str, prefix: str) -> bool:
    """Whether an id or a path is `prefix`, or is inside that folder, file, class or function."""
    rest = test[len(prefix) :]
    return (
        prefix == "."
        or (test.startswith(prefix) and rest.startswith(("/", "::", "[")))
        or test == prefix
    )


def file_of(test: str) -> str:
    return test.partition("::")[0]
