"""The results of one run of a suite, by pytest's ids."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from reason_tree_verifiers.shared.sandbox import PASSED_ON

_VARIABLE = re.compile(r"\b[A-Z0-9]+(?:_[A-Z0-9]+)+\b")
_SANDBOX_FAULTS = "Network is unreachable|name resolution|Read-only file system|path too long"
_SETUP_FAULTS = {
    "the network, or a server": r"Network is unreachable|Connection refused|name resolution"
    r"|Name or service not known|Max retries exceeded|Is the server running|Can't connect to",
    "a place to write outside the project": r"Read-only file system|readonly database",
    "a shorter path": r"AF_UNIX path too long",
    "a file that copies leave out": r"^FileNotFoundError.*(~/|node_modules|\.?venv/|\.tox/)",
    "Django's settings: install pytest-django, or name Django's runner with --test-command": (
        r"settings are not configured|AppRegistryNot"
    ),
    "a pytest plugin": r"^fixture '.*' not found|async def functions are not natively supported",
}


@dataclass(frozen=True)
class CaseReport:
    outcome: Literal["passed", "failed", "hung", "skipped", "absent"]
    note: str = ""
    seconds: float = 0
    skips: int = 0
    """How many of its subtests were skipped."""
    started: bool = True
    """False if it ended before its body ran: at import, or in a fixture."""
    origin: Sequence[Any] = (None, 0)
    """The project's file and line where its error arose."""
    unset: Sequence[str] = ()
    """The variables that it looked up and did not find."""
    calls: Sequence[tuple[str, int, Sequence[str]]] = ()
    """If traced: the file, first line and names of each function that ran. Data has line 0."""

    @property
    def passes(self) -> bool:
        return self.outcome == "passed"

    @property
    def fails(self) -> bool:
        return self.outcome in ("failed", "hung")

    @property
    def is_gone(self) -> bool:
        return self.outcome in ("absent", "skipped")

    @property
    def hit_sandbox(self) -> bool:
        """Whether its error is one that the sandbox causes, whatever the code."""
        return bool(re.search(_SANDBOX_FAULTS, self.note))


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
    cases: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """For each parametrized function, its ids in order, each with digests of its arguments."""
    unset: dict[str, list[str]] = field(default_factory=dict)
    """Variables looked up in vain outside any test, by the file or folder being collected."""
    opened: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    extensions: set[str] = field(default_factory=set)
    """The compiled modules that were imported, other than Python's own."""
    installed_builds: set[str] = field(default_factory=set)
    """Compiled modules of the project that are installed outside it."""
    distributed: bool = False
    """Whether the configuration asks for pytest-xdist's workers."""
    tampered: set[str] = field(default_factory=set)
    chance: bool = False
    """Whether a watched test used random numbers, the clock, threads or other processes."""
    startup: float = 0
    deselected: int = 0
    given: Collection[str] = ()
    """The variables that the user gave with --env."""

    def __getitem__(self, test: str) -> CaseReport:
        if test in self.tests:
            return self.tests[test]
        around = (report for name, report in self.broken.items() if is_under(test, name))
        return next(around, CaseReport("absent"))

    @property
    def failing(self) -> dict[str, CaseReport]:
        return {name: each for name, each in (self.broken | self.tests).items() if each.fails}

    @property
    def seconds(self) -> float:
        return self.startup + sum(report.seconds for report in self.tests.values())

    @property
    def ids(self) -> dict[str, list[str]]:
        return {family: list(cases) for family, cases in self.cases.items()}

    def updated(self, part: "Suite", only: Collection[str]) -> "Suite":
        """These results, but with those of a run of the files and functions in `only`."""
        kept = {it: each for it, each in self.tests.items() if not is_among(it, only)}
        files = set(map(file_of, only))
        broken = {it: each for it, each in self.broken.items() if it not in files} | part.broken
        return replace(self, tests=kept | part.tests, broken=broken, cases=self.cases | part.cases)

    def withheld(self, test: str | None = None) -> set[str]:
        """The user's variables that the sandbox kept from one test and its file, or from any."""
        reports = [self[test]] if test else [*self.broken.values(), *self.tests.values()]
        sought = [names for at, names in self.unset.items() if not test or is_under(test, at)]
        sought += [list(report.unset) for report in reports]
        # A settings library may read all of the environment at once, and name what is missing.
        words = (_VARIABLE.findall(it.note.upper()) for it in reports if it.fails)
        sought += [[name for name in names if not PASSED_ON.fullmatch(name)] for names in words]
        return {name for names in sought for name in names if name in os.environ} - {*self.given}

    def setup_fault(self, test: str) -> str:
        """What a test lacked, if its error is one that the surroundings cause; or nothing."""
        report = self[test]
        sought = [*report.unset, *(name for names in self.unset.values() for name in names)]
        if names := [name for name in sought if report.note == f"KeyError: {name!r}"]:
            return f"the variable {names[0]}"
        return next(
            (it for it, error in _SETUP_FAULTS.items() if re.search(error, report.note)), ""
        )

    def missing_modules(self, files: Collection[str]) -> list[str]:
        """What failing tests could not import, and the project does not have."""
        own = {part.removesuffix(".py") for path in files for part in path.split("/")}
        notes = " ".join(report.note for report in self.failing.values())
        wanted = re.findall(r"ModuleNotFoundError: No module named '(\w+)", notes)
        return sorted(set(wanted) - own)


@dataclass(frozen=True)
class Comparison:
    """Two runs of the suite: without some or all of a patch, and with all of it."""

    before: Suite
    after: Suite

    @property
    def tests(self) -> list[str]:
        """Every test seen on either side, and each broken file whose tests were never seen."""
        seen = {*self.before.tests, *self.after.tests}
        broken = {*self.before.broken, *self.after.broken}
        return sorted(seen | {name for name in broken if not any(is_under(t, name) for t in seen)})

    @property
    def moved(self) -> list[str]:
        return differing(self.before, self.after, self.tests)

    @property
    def shows_fix(self) -> bool:
        return any(self.before[test].fails and self.after[test].passes for test in self.tests)


def differing(first: Suite, second: Suite, tests: Collection[str]) -> list[str]:
    """Those of these tests that pass, or fail, in only one of two runs."""
    pairs = ((test, first[test], second[test]) for test in tests)
    return sorted(test for test, a, b in pairs if (a.passes, a.fails) != (b.passes, b.fails))


def is_under(test: str, prefix: str) -> bool:
    """Whether an id or a path is `prefix`, or is inside that folder, file, class or function."""
    rest = test[len(prefix) :]
    return (
        prefix == "."
        or (test.startswith(prefix) and rest.startswith(("/", "::", "[")))
        or test == prefix
    )


def is_among(test: str, only: Collection[str]) -> bool:
    """Whether a run of these files and functions takes it in."""
    return family_of(test) in only or file_of(test) in only


def family_of(test: str) -> str:
    """An id without its parameters."""
    file, separator, name = test.partition("::")
    return file + separator + name.partition("[")[0]


def file_of(test: str) -> str:
    return test.partition("::")[0]
