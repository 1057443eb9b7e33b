"""One run of any test command that writes JUnit XML, in a fresh copy."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.pytest_runs.runner import (
    Runner,
    last_words,
    progress,
    side,
    written_since,
)
from reason_tree_verifiers.shared.pytest_runs.split import is_other_test, is_test
from reason_tree_verifiers.shared.pytest_runs.suite import CaseReport, Suite
from reason_tree_verifiers.shared.sandbox import Undecided
from reason_tree_verifiers.shared.sandbox.folder import files

TIMEOUTS_A_RUN = 60
"""The whole command may take this many times `test_timeout`."""
_CHANCE = re.compile(rb"(?i)\brand(om)?\b|uuid|thread|\bnow\(|setTimeout|\bsleep\(")


@dataclass(frozen=True)
class CommandRunner(Runner):
    command: str = ""

    async def run(
        self, changes: Changes, patched_paths: Collection[str] = (), **options: Any
    ) -> Suite:
        """Always runs the whole suite, and sees only its report."""
        patched, project = options.get("patched", False), self.sandbox.project
        # Nothing shows which files were read, so any old build may have been.
        suite = Suite(given=set(self.sandbox.given), opened={*files(project)} - {*patched_paths})
        limit = TIMEOUTS_A_RUN * self.test_timeout
        async with self.sandbox.copy(changes, self.base if changes else None) as copy:
            _lend_packages(self.sandbox.checkout, copy.root)
            tests = [it for it in files(copy.root) if is_test(it) or is_other_test(it)]
            tests = [it for it in tests if not (copy.root / it).is_symlink()]
            watched = {it.rpartition("::")[2].encode() for it in options.get("watch", ())}
            suite.chance = _uses_chance(watched, [(copy.root / it).read_bytes() for it in tests])
            began, report = await self._build(copy, patched_paths, patched), copy.home / "junit.xml"
            command = self._in_copy(self.command).replace("{report}", shlex.quote(str(report)))
            progress.info(f"the suite {side(patched)}")
            done = await copy.place(options.get("seed", 0)).run(command, limit)
            if done.status is None:
                message = f"{side(patched)}, --test-command did not end in {limit:g} s"
                raise Undecided("test_hangs", message, "If it is only slow, raise --test-timeout.")
            suite.tests.update(read_report(report, copy.root))
            if not suite.tests or (done.status and not suite.failing):
                what = "failed, but reported no failure" if suite.tests else "reported no test"
                raise Undecided(
                    "no_report",
                    f"{side(patched)}, --test-command {what}: {last_words(done, copy)}",
                    "The command must write JUnit XML to {report}, and need no network.",
                )
            suite.written.update(written_since(began, copy.root))
            rewritten = (it for it in tests if self._rewritten(it, copy.root, changes))
            suite.tampered.update(f"the file {it}" for it in rewritten)
        return suite


def _uses_chance(names: Collection[bytes], texts: list[bytes]) -> bool:
    """By the text of the files that name these tests, or of all if a name is in none."""
    homes = ([text for text in texts if name in text] or texts for name in list(names)[:50])
    return any(map(_CHANCE.search, {text for found in homes for text in found}))


def read_report(report: Path, root: Path) -> Iterator[tuple[str, CaseReport]]:
    """From a file, or a folder of them. Namesakes must end alike, and are numbered."""
    found: dict[str, list[CaseReport]] = {}
    for path in sorted(report.rglob("*.xml")) if report.is_dir() else filter(Path.exists, [report]):
        try:
            top = ElementTree.parse(path).getroot()
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise Undecided("no_report", f"the report cannot be read as XML: {error}") from None
        for name, case in _cases(top, []):
            found.setdefault(name.replace(f"{root}/", ""), []).append(_outcome(case, root))
    for name, reports in found.items():
        if len({it.outcome for it in reports}) > 1:
            message = f"several tests are reported as {name}, and they do not all end alike"
            raise Undecided("no_report", message, "Give those tests names of their own.")
        for number, each in enumerate(reports, 1):
            yield name if number == 1 else f"{name} #{number}", each


def _cases(
    node: ElementTree.Element, suites: list[str]
) -> Iterator[tuple[str, ElementTree.Element]]:
    """A suite's name may hold the time, so it is used only where the class says nothing."""
    if node.tag == "testcase":
        owner = node.get("classname") or "test"
        yield "::".join([owner, *(suites if owner == "test" else []), node.get("name", "")]), node
    for child in node:
        yield from _cases(
            child, [*suites, node.get("name", "")] if node.tag == "testsuite" else suites
        )


def _outcome(case: ElementTree.Element, root: Path) -> CaseReport:
    faults = [it for it in case if it.tag in ("failure", "error")]
    skips = [it for it in case if it.tag == "skipped"]
    if faults and not any(it.get("type") == "todo" for it in skips):
        text = faults[0].get("message") or faults[0].text or ""
        kind = faults[0].get("type", "")
        text = f"{kind}: {text}" if kind.endswith("Error") and kind not in text else text
        return CaseReport("failed", " ".join(text.replace(f"{root}/", "").split())[:300])
    not_run = case.get("status") in ("notrun", "disabled", "skipped")
    return CaseReport("skipped" if skips or not_run else "passed")


def _lend_packages(checkout: Path, copy: Path) -> None:
    """Link the installed node_modules, unless a workspace in it leads back to the checkout."""
    packages = checkout / "node_modules"
    for path in map(Path.resolve, [*packages.glob("*"), *packages.glob("@*/*")]):
        if path.is_relative_to(checkout) and not path.is_relative_to(packages):
            message = f"node_modules links to {os.path.relpath(path, checkout)} in the checkout"
            raise Undecided("not_the_copy", f"{message}, which the tests would run, not its copy")
    if packages.is_dir():
        (copy / packages.name).symlink_to(packages)
