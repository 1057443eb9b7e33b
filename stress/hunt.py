"""A pytest plugin: run the tests once to see what each reaches, then fork for each mutant."""

import gc
import json
import mmap
import os
import re
import resource
import signal
import sys
from collections import Counter
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from inspect import getsource
from itertools import accumulate
from pathlib import Path
from time import monotonic, process_time
from typing import Any, NoReturn

import pytest
from _pytest.runner import runtestprotocol

from stress.mutants import Mutant

_CACHED = type(cache(int))


class Progress:
    """What earlier runs found, by each mutant's digest. It is written as it is learned."""

    def __init__(self, log: Path) -> None:
        log.parent.mkdir(exist_ok=True)
        lines = log.read_text().splitlines() if log.exists() else []
        self._known = {digest: (fate, passed) for digest, fate, passed in map(json.loads, lines)}
        self._log = log.open("a", buffering=1)

    def fate(self, mutant: Mutant) -> str:
        return str(self._known.get(mutant.digest, ("not run", []))[0])

    def caught(self, mutant: Mutant) -> bool:
        return self.fate(mutant) in ("killed", "timed out")

    def passed(self, mutant: Mutant) -> list[str]:
        """The digests of the tests that it has got through."""
        return list(self._known.get(mutant.digest, ("", []))[1])

    def record(self, mutant: Mutant, fate: str, passed: list[str]) -> None:
        self._known[mutant.digest] = fate, passed
        print(json.dumps([mutant.digest, fate, passed]), file=self._log)


@dataclass(eq=False)
class Test:
    item: Any
    digest: str
    reached: set[int]
    cpu: float
    wall: float
    kills: Counter[str] = field(default_factory=Counter)


class Hunt:
    def __init__(
        self,
        mutants: list[Mutant],
        board: mmap.mmap,
        progress: Progress,
        sources: list[Path],
        patience: float | None,
    ) -> None:
        self.mutants, self.board, self.progress, self.patience = mutants, board, progress, patience
        self.sources = {str(source) for source in sources}
        self.fixtures: dict[str, tuple[set[int], float]] = {}
        """What each shared fixture reached, and its CPU time: every test that uses it has those."""

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, Any]:
        began = _cpu()
        value = yield
        if fixturedef.scope != "function":
            self.fixtures[fixturedef.argname] = self._reached(), _cpu() - began
        return value

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            raise session.Interrupted("the tests could not be collected")
        self.sources |= {str(item.path) for item in session.items}
        following = [*session.items[1:], None]
        tests = list(filter(None, map(self._survey, session.items, following)))
        self._forget()
        gc.collect()
        gc.freeze()  # Or each child would copy every page that the collector looks at.
        for number, mutant in enumerate(self.mutants, 1):
            self._pursue(mutant, tests)
            if number % 100 == 0:
                print(f"{number} of {len(self.mutants)}, {_cpu():.0f} s of CPU", flush=True)
        return True

    def _pursue(self, mutant: Mutant, tests: list[Test]) -> None:
        """Quick tests go first, and those that have killed mutants of the same function."""
        function, passed = mutant.name.partition(": ")[0], self.progress.passed(mutant)
        due = [
            test for test in tests if mutant.reached in test.reached and test.digest not in passed
        ]
        due.sort(key=lambda test: (test.cpu + 0.005) / (1 + 4 * test.kills[function]))
        spent = accumulate(test.cpu for test in due)
        chosen = [t for t, cpu in zip(due, spent, strict=True) if cpu <= (self.patience or cpu)]
        self.board[mutant.switch] = 1
        fate, count = _try(chosen)
        self.board[mutant.switch] = 0
        if fate == "survived":
            passed += [test.digest for test in chosen]
            self.progress.record(mutant, fate if passed or due else "not reached", passed)
        # A test's first kill counts only if it passes in a forked process with no mutant.
        elif (killer := chosen[count]).kills or _try([killer])[0] == "survived":
            killer.kills[function] += 1
            self.progress.record(mutant, fate, [])
        else:
            print(f"Left out, since it fails in a forked process: {killer.item.nodeid}", flush=True)
            tests.remove(killer)
            self._pursue(mutant, tests)

    def _survey(self, item: Any, following: Any) -> Test | None:
        self._forget()
        self.board[:] = bytes(len(self.board))
        known, cpu, wall = set(self.fixtures), _cpu(), monotonic()
        if not _passes(item, following):
            print(f"Left out, since it fails with no mutant: {item.nodeid}", flush=True)
            return None
        digest = sha256(f"{item.nodeid}{getsource(item.function)}".encode()).hexdigest()[:8]
        test = Test(item, digest, self._reached(), _cpu() - cpu, monotonic() - wall)
        for name in known.intersection(item.fixturenames):
            test.reached |= self.fixtures[name][0]
            test.cpu += self.fixtures[name][1]
        return test

    def _reached(self) -> set[int]:
        return {found.start() for found in re.finditer(b"\1", self.board)}

    def _forget(self) -> None:
        """A cached value would hide the code that worked it out."""
        for module in list(sys.modules.values()):
            if (names := getattr(module, "__dict__", {})).get("__file__") in self.sources:
                for value in list(names.values()):
                    if isinstance(value, _CACHED):
                        value.cache_clear()


def _try(tests: list[Test]) -> tuple[str, int]:
    """How it went in a forked process, and how many of the tests passed."""
    if not tests:
        return "survived", 0
    passed = mmap.mmap(-1, len(tests))
    if not (child := os.fork()):
        _run(tests, passed)
    try:
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if (count := passed[:].count(1)) == len(tests):
        return "survived", count
    return "timed out" if -status in (signal.SIGXCPU, signal.SIGALRM) else "killed", count


def _run(tests: list[Test], passed: mmap.mmap) -> NoReturn:
    """In the child, which leads a session so that all it starts can be ended with it."""
    try:
        os.setsid()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
        for at, test in enumerate(tests):
            resource.setrlimit(
                resource.RLIMIT_CPU, (int(process_time() + 2.5 + 4 * test.cpu), hard)
            )
            signal.alarm(int(30 + 10 * max(test.wall, test.cpu)))
            _fail_quickly(test.item)
            if not _passes(test.item, tests[at + 1].item if at + 1 < len(tests) else None):
                break
            passed[at] = 1
    finally:
        os._exit(0)


def _fail_quickly(item: Any) -> None:
    """Wording a failure, or shrinking its example, takes longer than most tests do."""
    item.repr_failure = item._repr_failure_py = lambda *_, **__: "failed"
    if given := getattr(item.function, "_hypothesis_internal_use_settings", None):
        phases = ["explicit", "generate"]
        item.function._hypothesis_internal_use_settings = type(given)(given, phases=phases)


def _passes(item: Any, following: Any) -> bool:
    return not any(report.failed for report in runtestprotocol(item, False, following))


def _cpu() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return process_time() + children.ru_utime + children.ru_stime
