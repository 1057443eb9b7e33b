"""Certify a patch by running the project's tests without it and with it, in fresh copies.

`verify` checks the certificate. `Experiment` runs the suite until its results are known to repeat,
`Tally` classifies each test, and `decide` turns the tally into a verdict, once it is sure that the
tests ran the patch and not a stale build, and that a failure is the patch's doing.
"""

import os
import re
import shlex
import tomllib
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import starmap
from pathlib import Path, PurePosixPath
from typing import Any

from reason_tree.contract import InputError, Refuted, Rejected, Solved, Verdict, Verifier
from reason_tree_verifiers.repair import claims, findings
from reason_tree_verifiers.repair.certificate import Answer, Certificate, Targets
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.calls import agree
from reason_tree_verifiers.shared.history import changes_since, ignored
from reason_tree_verifiers.shared.patches import Change, Changes, apply_exactly
from reason_tree_verifiers.shared.patches.chance import brings_chance
from reason_tree_verifiers.shared.patches.footprint import Footprint
from reason_tree_verifiers.shared.pytest_runs.identity import CaseNames
from reason_tree_verifiers.shared.pytest_runs.junit import CommandRunner
from reason_tree_verifiers.shared.pytest_runs.runner import (
    Runner,
    cannot_run,
    flaky,
    missing_dependency,
    missing_variable,
    select,
)
from reason_tree_verifiers.shared.pytest_runs.split import Split, is_test
from reason_tree_verifiers.shared.pytest_runs.suite import (
    CaseReport,
    Comparison,
    Suite,
    differing,
    family_of,
    file_of,
    is_among,
    is_under,
)
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided, examine
from reason_tree_verifiers.shared.sandbox.folder import files
from reason_tree_verifiers.shared.tasks import gather
from reason_tree_verifiers.shared.wording import some

ROUNDS_FOR_CHANCE = 5
"""More runs on each side for targets that use chance. A coin toss passes 1 time in 16,384."""
SLOW_SECONDS = 3
"""Of a suite that takes this long, only the tests whose results changed are repeated."""
_AFTER = {"failed": "fails", "skipped": "is skipped", "absent": "no longer runs"}
_ADDRESS = re.compile(r"0x[0-9a-f]+")
_NOT_LOADED = re.compile("ModuleNotFoundError|ImportError|Cannot find (module|package)")
_CODE_ERRORS = ("Syntax", "Indentation", "Tab", "Name", "Import", "Attribute")
_REQUIREMENTS = re.compile(r"(.*/)?(pyproject\.toml|setup\.(py|cfg)|Pipfile|.*requirements.*)")
_COMPILED = re.compile(
    r".*\.([ch](c|h|pp|xx)?|pyx|px[di]|rs|go|zig|cu|mm?|f(90|95)?|s|asm|i|y|l|rl|java)(\.in)?"
    r"|(.*/)?(Cargo\.toml|CMakeLists\.txt|meson\.build)",
    re.IGNORECASE,
)
_BINARY = re.compile(r".*\.(so(\.\d+)*|dylib|jar|class|wasm)")
_GENERATED = re.compile(
    rb"(?i)do not (edit|modify)|(auto.?|@)generated|generated (by|from|with|code)"
)
_RECIPE = re.compile(r".*(\.(py|sh|mk)|[Mm]akefile|[Jj]ustfile)")
_TEMPLATES = (".in", ".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".template")
_PRODUCTS = {".po": "{}.mo", ".proto": "{}_pb2.py", ".ui": "ui_{}.py", ".scss": "{}.css"}
_PRODUCTS |= {".ts": "{}.js"} | dict.fromkeys(_TEMPLATES, "{}")


async def verify(problem: RepairProblem, answer: Any, certificate: Any) -> Verdict:
    evidence, project = Certificate.model_validate(certificate), problem.project
    if (evidence.targets == "the tests named") != bool(problem.must_pass):
        return Rejected("the certificate's targets are not the problem's", "wrong_targets")
    rivals = evidence.disagreement
    if rivals and (answer is not None or problem.base):
        return Rejected("two rival patches leave no answer", "unexpected_answer")
    if rivals and evidence.targets == "whatever turns green":
        return Rejected("two rival patches must pass the same tests", "wrong_targets")
    plain = evidence.targets == "whatever turns green" and evidence.attributed
    if problem.require != "fix" and not plain:
        return Rejected("a check for regressions has no targets", "wrong_targets")
    diffs = rivals.patches if rivals else [Answer.model_validate(answer).diff]
    try:
        changes = [_changes(problem, diff) for diff in diffs]
    except InputError as error:
        return Rejected(error.message, "bad_patch")
    if rivals and (changes[0] == changes[1] or agree(*rivals.outputs)):
        return Rejected("the two patches, or their outputs, do not differ", "no_disagreement")
    if not changes[0]:
        return Solved(claims.unchanged(problem), text="no change")

    async def run(sandbox: Sandbox) -> Verdict:
        how = sandbox, problem.tests, problem.test_timeout, problem.base, problem.build
        runner = CommandRunner(*how, problem.test_command) if problem.test_command else Runner(*how)
        experiments = [Experiment(problem, runner, patch) for patch in changes]
        return await findings.judge(experiments, evidence, partial(decide, evidence=evidence))

    where = project.location, problem.python, problem.require_sandbox
    return await examine(*where, run, head=problem.head, env=problem.env)


def _changes(problem: RepairProblem, diff: str) -> Changes:
    """Under `base`, the diff must turn that commit into the project as it is."""
    root = problem.project.location
    made = changes_since(root, problem.base, problem.head) if problem.base else {}
    if problem.base and problem.require == "no-regression" and not (made or diff):
        return {}
    old = {p: it._replace(new=it.old, executable=it.was_executable) for p, it in made.items()}
    changes = apply_exactly(diff, root, "diff", old)
    if problem.base and changes != made:
        raise InputError("the diff is not what the project has changed since its base")
    return changes


_Names = Collection[str]
_Only = _Names | None


@dataclass
class Experiment:
    """Runs of the suite with parts of one patch applied. A part is a set of the patch's paths."""

    problem: RepairProblem
    runner: Runner
    patch: Changes
    unsteady: set[str] = field(default_factory=set)
    """Tests that are flaky without the patch, and always pass with it."""
    _runs: dict[tuple[object, ...], Suite] = field(default_factory=dict)
    _names: CaseNames = field(default_factory=lambda: CaseNames(Suite()))

    @property
    def runs(self) -> dict[str, int]:
        whole = sum(not (only or spare) for only, spare, *_ in self._runs)
        return {"whole": whole, "partial": len(self._runs) - whole}

    async def after(self, part: _Names, only: _Only = None, seed: int = 0, **how: Any) -> Suite:
        return self._names.applied(await self._run(part, only, seed, **how))

    async def _run(self, part: _Names, only: _Only, seed: int, **how: Any) -> Suite:
        only = None if self.problem.test_command else only and frozenset(only)
        how = {"only": only, "seed": seed, "patched": "pace" not in how} | how
        key = (only, bool(how.get("spare")), frozenset(part), seed, how["patched"], "trace" in how)
        if key not in self._runs:
            self._runs[key] = await self.runner.run(self._tree(part), self.patch, **how)
        return self._runs[key]

    async def _together(self, *runs: Callable[[], Awaitable[Suite]]) -> list[Suite]:
        """Without isolation, two runs at once could need the same port or file."""
        return await gather(runs) if self.runner.sandbox.bubblewrap else [await it() for it in runs]

    async def compare(self, split: Split) -> tuple[Comparison, Comparison]:
        """The whole patch beside the old source: with the old tests, and with the patch's."""
        if old := await self._old_in_part(split):
            whole = await self._with_old_tests(split, old)
            if own := await self._with_some_tests(split, whole, _touched(split, whole)):
                return whole, own
        whole = await self._with_old_tests(split, None)
        if not split.tests:
            return whole, whole
        if not split.source and self.problem.require != "fix":
            return whole, Comparison(whole.after, whole.after)
        touched = _touched(split, whole)
        for only in (touched, touched | whole.after.test_files.intersection(split.tests)):
            if own := await self._with_some_tests(split, whole, only):
                return whole, own
        old = await self.after(split.tests, pace=whole.after)
        return whole, await self._repeated(split.tests, Comparison(old, whole.after))

    async def _old_in_part(self, split: Split) -> Suite | None:
        """Collect a slow suite on the old source, but spare the tests that pass with the patch.

        Those cannot be lost, whatever they did before. The others must end as on the new source.
        """
        first, problem = await self._run(self.patch, None, 0), self.problem
        source = first if problem.allow_test_changes else await self._run(split.source, None, 0)
        worthwhile = first.seconds >= SLOW_SECONDS and split.source and split.tests
        if not worthwhile or problem.must_pass or not (spare := _safe(source, first)):
            return None
        old = await self._run((), None, 0, pace=first, spare=spare)
        alike = all(cases == source.cases.get(family) for family, cases in old.cases.items())
        differs = differing(old, source, [*old.tests, *old.broken]) or first.tampered
        return old if alike and not differs else None

    async def _with_old_tests(self, split: Split, old: Suite | None) -> Comparison:
        """Both sides use the same hash seeds, so that the order of a set favours neither."""
        first = await self._run(self.patch, None, 0)
        run_old = partial(self._run, (), None, 0, pace=first)
        run_new = partial(self._run, self.patch)
        twice = first.seconds < SLOW_SECONDS or any(starmap(brings_chance, split.source.items()))
        if old is None and twice:
            old, _ = await self._together(run_old, partial(run_new, None, 1))
        runs = Comparison(old or await run_old(), first)
        only = set() if twice else _touched(split, runs) | set(map(family_of, runs.moved))
        second = first.updated(await run_new(only, 1), only) if only else first
        if twice or Comparison(first, second).moved:  # Alone, a test may miss those before it.
            second = await run_new(None, 1)
        self._names = CaseNames(first, second)
        lost = self._names.applied(runs.before).tests.keys() - self._names.applied(first).tests
        if only := {family_of(it) for it in lost if "[" in it}:  # An id may hold the time.
            self._names = CaseNames(first, second, await run_new(only, 2))
        before, after, second = map(self._names.applied, [runs.before, first, second])
        _demand_same(after, second)
        return await self._repeated((), Comparison(before, after))

    async def _with_some_tests(
        self, split: Split, whole: Comparison, only: set[str]
    ) -> Comparison | None:
        """These of the patch's tests on the old source, if that leaves no need to run the rest."""
        after, problem = whole.after, self.problem
        if problem.must_pass or not only:
            return None
        # They may depend on other tests, so they must first do alone what they do with them.
        alone = await self.after(self.patch, only, 1)
        if Comparison(after, after.updated(alone, only)).moved:
            return None
        old = await self.after(split.tests, only, pace=alone)
        runs = Comparison(after.updated(old, only), after)
        enough = problem.require != "fix" or runs.shows_fix or whole.shows_fix
        return await self._repeated(split.tests, runs) if enough else None

    async def _repeated(self, part: _Names, runs: Comparison) -> Comparison:
        """Rerun the tests whose results the patch changed, and note those that it made steady."""
        before, after, moved = runs.before, runs.after, runs.moved
        if not moved:
            return runs
        hangs = any(report.outcome == "hung" for report in before.tests.values())
        is_new = all(before[test].outcome == "absent" for test in moved)

        async def again(only: _Only, seed: int) -> Suite:
            how: dict[str, Any] = {"pace": after, "watch": moved, "known_to_hang": hangs}
            return before if is_new else await self.after(part, only, seed, **how)

        only: _Only = set(map(family_of, moved))
        repeats = [await again(only, 1)]
        brought = [path for path, change in self.patch.items() if brings_chance(path, change)]
        varies = bool(differing(before, repeats[0], moved))
        chance = repeats[0].chance or bool(brought) or varies
        if varies and set(map(family_of, runs.tests)) != only:
            # What these tests do may depend on those before them, or on luck.
            only, repeats = None, [await again(None, 1)]
        unsteady = _made_steady(runs, repeats, moved)
        # Chance that the patch brings into the source may break any test.
        reach = only if all(map(is_test, brought)) else None
        for seed in range(2, 2 + ROUNDS_FOR_CHANCE * chance):
            sides = partial(again, only, seed), partial(self.after, self.patch, reach, seed)
            old, new = await self._together(*sides)
            unsteady = _made_steady(runs, repeats := [*repeats, old], moved)
            if reach and seed == 2 and differing(after, new, moved):
                reach, new = None, await self.after(self.patch, None, seed)
            _demand_same(after, new, moved if reach else ())
        self.unsteady |= unsteady
        steady = before.tests | {test: after[test] for test in unsteady}
        return Comparison(replace(before, tests=steady), after)

    async def source_alone(self, split: Split, whole: Comparison) -> Suite:
        """The old tests on the new source. If tests may change, they only explain a lost one."""
        if not self.problem.allow_test_changes:
            return await self.after(split.source)
        lost = {family_of(test) for test in whole.tests if is_lost(test, whole)}
        return whole.after.updated(await self.after(split.source, lost) if lost else Suite(), lost)

    def _tree(self, part: Collection[str]) -> Changes:
        """What to write into a copy. Under `base`, the project has the whole patch already."""
        if self.problem.base:
            return {path: each.undone() for path, each in self.patch.items() if path not in part}
        return {path: self.patch[path] for path in part}


def _made_steady(runs: Comparison, repeats: list[Suite], moved: list[str]) -> set[str]:
    """The tests that vary without the patch. Each must pass with it, and another must not vary."""
    varying = {test for repeat in repeats for test in differing(runs.before, repeat, moved)}
    if varying.issuperset(moved) or not all(runs.after[test].passes for test in varying):
        raise flaky(sorted(varying), "without")
    return varying


def _touched(split: Split, runs: Comparison) -> set[str]:
    """The test functions that the patch adds, removes, edits or gives other cases."""
    edited = {it.rpartition(" (")[0].rpartition("::")[2] for it in split.edits + split.extended}
    either = runs.before.tests.keys() ^ runs.after.tests.keys()
    return {
        family_of(it)
        for it in runs.tests
        if it in either or is_lost(it, runs) or family_of(it).rpartition("::")[2] in edited
    }


def _safe(source: Suite, whole: Suite) -> set[str]:
    """The tests that pass alike in both runs, and that no test which does not may depend on."""
    order, pairs = list(source.tests), [*source.tests.items(), *whole.tests.items()]
    unsafe = {family_of(it) for it, each in pairs if each.skips or not whole[it].passes}
    unsafe |= {file_of(it) for it, each in pairs if each.started and each.note.startswith("Skip")}
    unsafe |= {it for it, cases in source.cases.items() if cases != whole.cases.get(it)}
    red = max((at for at, it in enumerate(order) if source[it].fails or whole[it].fails), default=0)
    return {it for it in order[red:] if source[it].passes and not is_among(it, unsafe)}


def _demand_same(first: Suite, second: Suite, tests: _Names = ()) -> None:
    if varying := differing(first, second, tests or Comparison(first, second).tests):
        raise flaky(varying, "with")


@dataclass
class Tally:
    """Test ids by what the patch did to them. Passing and failing are with the whole patch."""

    passing: set[str] = field(default_factory=set)
    fixed: set[str] = field(default_factory=set)
    added: set[str] = field(default_factory=set)
    refuting: dict[str, str] = field(default_factory=dict)
    unfixed: dict[str, str] = field(default_factory=dict)
    """Tests that fail without the patch, and do not pass with it."""
    skipped: set[str] = field(default_factory=set)
    edits: dict[str, str] = field(default_factory=dict)
    """Existing tests that the patch's changes to the tests affect, and how."""

    @staticmethod
    def of(whole: Comparison, own: Comparison, source: Suite) -> "Tally":
        """`own.before` ran with only the patch's tests, and `source` with all but those."""
        tally, bare = Tally(), Comparison(whole.before, source)
        for test in whole.tests:
            (before, after), alone = _as_seen(test, whole), _as_seen(test, own)[0]
            if examples := whole.before.doctests.get(test):
                kept = whole.after.doctests.get(test, [])[: len(examples)] == examples
                if not kept and not after.fails:
                    tally.edits[test] = "edited"
            if is_lost(test, whole) and (
                test in tally.edits or own.before[test].is_gone or not source[test].is_gone
            ):
                tally.edits.setdefault(test, "no longer runs")
                continue
            was_there = test in whole.before.tests or test in whole.before.broken
            if after.passes and (source[test].fails or (was_there and is_lost(test, bare))):
                tally.edits[test] = "passes only with what the patch adds to the tests"
            if not was_there and "absent" in (whole.before[test].outcome, source[test].outcome):
                tally.added.add(test)
                before = CaseReport("absent", skips=after.skips)
            elif test not in own.before.tests:
                alone = before  # Its file gained an import that the old source lacks.
            tally._enter(test, before, after, before.fails or alone.fails)
        return tally

    def excuse_lost_cases(self, after: Suite) -> None:
        """A case may be named after a file or a constant, which a refactor is free to rename."""
        running = set(map(family_of, self.passing))
        for test in [it for it in self.refuting if family_of(it) in running]:
            if after[test].outcome == "absent":
                del self.refuting[test]
                self.edits[test] = "no longer runs"

    def _enter(self, test: str, before: CaseReport, after: CaseReport, failed: bool) -> None:
        fate = _AFTER.get(after.outcome, "skips subtests")
        if after.passes and after.skips <= before.skips:
            self.passing.add(test)
            if failed:
                self.fixed.add(test)
        elif before.passes:
            self.refuting[test] = f"passed before and {fate}"
        elif before.fails:
            self.unfixed[test] = "still fails" if after.fails else f"failed before and {fate}"
        elif test in self.added and (after.fails or failed):
            self.refuting[test] = f"is new and {fate}"
        elif after.fails:
            self.refuting[test] = "was skipped or expected to fail, and now fails"
        else:
            self.skipped.add(test)


def is_lost(test: str, runs: Comparison) -> bool:
    """Whether it ran, and is now skipped or not collected."""
    before, after = _as_seen(test, runs)
    return after.is_gone and not before.is_gone


def _as_seen(test: str, runs: Comparison) -> tuple[CaseReport, CaseReport]:
    """A test whose file could not be imported before, and which skips now, is just skipped."""
    before, after = runs.before[test], runs.after[test]
    siblings = (each for name, each in runs.after.tests.items() if is_under(name, file_of(test)))
    if test in runs.after.tests and test not in runs.before.tests:
        if after.passes:
            return CaseReport(before.outcome, skips=after.skips), after
        if not after.fails and any(each.passes for each in siblings):
            return after, after
    return before, after


async def decide(experiment: Experiment, evidence: Certificate) -> Solved | Refuted:
    """Raises `Undecided` where the runs prove neither."""
    problem, patch = experiment.problem, experiment.patch
    split = await _split(experiment)
    _demand_fresh_build(experiment.runner.sandbox.project, patch, await experiment.after(patch))
    if problem.build:
        _demand_no_leftover(experiment.runner.sandbox.project, patch, await experiment.after(patch))
    whole, own = await experiment.compare(split)
    _demand_no_tampering(whole)
    tally = Tally.of(whole, own, await experiment.source_alone(split, whole))
    tally.fixed -= experiment.unsteady
    if problem.require != "fix":
        tally.excuse_lost_cases(whole.after)
    named = {edit.rpartition(" (")[0] for edit in split.edits}
    edits = split.edits + [f"{it} ({how})" for it, how in tally.edits.items() if it not in named]
    _demand_allowed(edits, problem)
    if not (tally.passing or tally.refuting or tally.unfixed):
        withheld = whole.after.withheld()
        none = Undecided("no_tests", "the suite has no test to run", "Name the suite with --tests.")
        raise missing_variable(withheld) if withheld else none

    required = _required(tally, evidence.targets, problem.must_pass)
    tally.refuting |= {test: tally.unfixed.pop(test) for test in required & tally.unfixed.keys()}
    suspects = tally.refuting or ({} if tally.fixed or problem.require != "fix" else tally.unfixed)
    if problem.test_command and whole.after.failing:
        suspects = _reached(whole, suspects)
    refuting = await _blame(
        experiment, whole, suspects, bool(evidence.attributed), not tally.refuting
    )
    if not refuting:
        left_out = [*tally.unfixed, *tally.skipped] if evidence.attributed else []
        if withheld := {name for test in left_out for name in whole.after.withheld(test)}:
            raise missing_variable(withheld)  # No test may be left out for want of a variable.
        if problem.head or problem.require != "fix":
            _demand_loaded(whole.after, tally, problem)
        if problem.require == "fix":
            _demand_fix(experiment, tally)
        elif not tally.passing:
            message = "no test passes with the patch or without it, so none could show a regression"
            raise Undecided("no_tests", message, "Make the suite run; check --python and --build.")
        elif tally.unfixed and any(map(_REQUIREMENTS.fullmatch, patch)):
            red = f"both sides ran on the same packages, and {some(sorted(tally.unfixed))} fails"
            message = f"the patch may change the dependencies, but {red} on both"
            raise Undecided("still_failing", message, "Mend it, or leave it out with --tests.")
    remarks = claims.remarks(problem, whole.after.deselected, edits)
    details = {
        "passing": len(tally.passing),
        "fixed": sorted(tally.fixed),
        "added": sorted(tally.added),
        "refuted_by": {it: whole.after[it].note or refuting[it] for it in sorted(refuting)},
        "still_failing": sorted(tally.unfixed),
        "skipped": sorted(tally.skipped),
        "test_changes": edits,
        "runs": experiment.runs,
        "extended": [it.rpartition(" (")[0] for it in split.extended],
    }
    text = f"a patch to {some(sorted(patch))}"
    cautions = claims.differences(problem.project.location, whole.after)
    if refuting:
        claim = claims.refuted(refuting, remarks, only_unfixed=not tally.refuting)
        return Refuted(claim, text=text, details=details, warnings=cautions)
    # Other tests may have been spared, and the claim must be the same on a faster machine.
    touched = _touched(split, whole) if split.tests else ()
    shown = {test for test in tally.fixed if is_among(test, touched) and own.before[test].fails}
    passing, fixed = len(tally.passing), sorted(shown or tally.fixed)
    changed = {"brings_tests": bool(split.tests), "edits_tests": bool(tally.edits)}
    claim = claims.passes(problem, evidence.targets, passing, fixed, remarks, **changed)
    if problem.require != "fix":
        added = len(tally.added & tally.passing)
        claim = claims.no_regression(passing, added, remarks, edits_tests=bool(tally.edits))
    cautions += claims.uncounted(whole.after, tally.unfixed, tally.skipped, experiment.unsteady)
    if not (problem.build or problem.test_command):
        cautions += claims.not_built([path for path in split.source if _COMPILED.fullmatch(path)])
    return Solved(claim, text=text, details=details, warnings=cautions)


def _reached(runs: Comparison, tests: dict[str, str]) -> dict[str, str]:
    """A red run of another runner may have stopped early, so it can refute but never verify."""
    red = [run for run in (runs.before, runs.after) if run.failing]
    if reached := {it: why for it, why in tests.items() if all(it in run.tests for run in red)}:
        return reached
    raise Undecided(
        "still_failing",
        f"--test-command fails with the patch, at {some(sorted(runs.after.failing))}, and a runner "
        "that fails may stop early or leave failures out of its report",
        "Mend those tests, or leave them out of the command.",
    )


def _demand_loaded(after: Suite, tally: Tally, problem: RepairProblem) -> None:
    """Tests that cannot load the code on either side may hide any regression."""
    for test in sorted(tally.unfixed):
        note = after[test].note
        left_out = problem.head and note.startswith("FileNotFoundError")
        left_out = left_out or bool(not tally.passing and after.setup_fault(test))
        if after[test].fails and (test not in after.tests or _NOT_LOADED.search(note) or left_out):
            raise cannot_run(after, test)


def _demand_fix(experiment: Experiment, tally: Tally) -> None:
    if not tally.fixed and experiment.unsteady:
        raise flaky(sorted(experiment.unsteady), "without")
    if not tally.fixed:
        raise Undecided(
            "no_failing_test",
            "no test fails without the patch, so none can show that it fixes anything",
            "Add a test that fails without the patch. For a refactor, use --require no-regression.",
        )


async def _split(experiment: Experiment) -> Split:
    """Split the patch by file names, then by which files a run uses as tests, plugins or data."""
    problem = experiment.problem
    split = Split.of(experiment.patch, command=problem.test_command)
    _demand_allowed(split.edits, problem)
    part = experiment.patch if problem.allow_test_changes else split.source
    if part != experiment.patch and experiment.runner.sandbox.bubblewrap:
        await gather([partial(experiment.after, it) for it in (part, experiment.patch)])
    seen = await experiment.after(part)
    tests = seen.test_files | {
        path
        for path, readers in seen.readers.items()
        if any(reader in seen.test_files or is_test(reader) for reader in readers)
    }
    split = Split.of(experiment.patch, tests, seen.plugins, problem.test_command)
    _demand_allowed(split.edits, problem)
    sources = problem.source or ["."]
    if outside := [p for p in split.source if not any(is_under(p, each) for each in sources)]:
        raise Undecided("outside_source", f"the patch changes {some(outside)}, outside --source")
    return split


def _demand_allowed(edits: list[str], problem: RepairProblem) -> None:
    def is_allowed(edit: str) -> bool:
        name = re.sub(r", line \d+$", "", edit.rpartition(" (")[0])
        return any(is_under(name, each) for each in problem.allow_test_change)

    edits = [edit for edit in edits if not is_allowed(edit)]
    if edits and not problem.allow_test_changes:
        raise Undecided(
            "test_changes",
            f"the patch changes the tests or their configuration: {some(edits, 20)}",
            "Read those changes. If they are right, allow each with --allow-test-change and its "
            "full name as given here, or all with --allow-test-changes.",
        )


def _demand_no_tampering(runs: Comparison) -> None:
    """Refuse a run in which the patched code replaces part of pytest.

    A newly added test may do so harmlessly, but we cannot tell that from cheating.
    """
    if tampered := sorted(runs.after.tampered - runs.before.tampered):
        message = f"with the patch, the project's code replaces or adds {some(tampered)}"
        raise Undecided("tampering", message)


def _required(tally: Tally, targets: Targets, must_pass: Collection[str]) -> set[str]:
    if targets == "every failing test":
        return set(tally.unfixed)
    known = {*tally.passing, *tally.refuting, *tally.unfixed, *tally.skipped}
    required = set()
    for name in must_pass:
        meant = select(name, known)
        if not tally.refuting and meant.isdisjoint({*tally.fixed, *tally.unfixed}):
            message = f"--must-pass: {name} does not fail without the patch, so it shows no fix"
            raise Undecided("no_failing_test", message)
        required |= meant
    return required


async def _blame(
    experiment: Experiment, runs: Comparison, tests: dict[str, str], attributed: bool, unasked: bool
) -> dict[str, str]:
    """Those of these tests that are evidence against the patch. Raises `Undecided` if none is.

    `unasked` means that they failed before too, and that nobody named them as targets.
    """
    own = [*files(experiment.runner.sandbox.project), *experiment.patch]
    doubts = {test: _doubt(experiment.patch, own, runs, test, attributed) for test in sorted(tests)}
    blamed = [test for test, doubt in doubts.items() if doubt is None]
    if not blamed and (doubt := next(filter(None, doubts.values()), None)):
        raise doubt
    if blamed and unasked and attributed:
        red, blamed = blamed, await _affected(experiment, runs, blamed)
        if not blamed:
            raise Undecided(
                "unrelated_failure",
                f"the patch breaks no test and fixes none: {some(red)} failed before too, and was "
                "not seen to run any code that it changes",
                "Add a test that fails without the patch, or name a target with --must-pass.",
            )
    return {test: tests[test] for test in blamed}


def _doubt(
    patch: Changes, own: list[str], runs: Comparison, test: str, attributed: bool
) -> Undecided | None:
    """Why this test's result with the patch may be no fault of the patch."""
    before, after = runs.before[test], runs.after[test]
    if after.note.startswith(("ImportError", "ModuleNotFound")) and (unbuilt := _unbuilt(patch)):
        return _needs_build(unbuilt, "a module that is not built")
    if modules := Suite({test: after}).missing_modules(own):
        declared = any(map(_REQUIREMENTS.fullmatch, patch))
        if declared or (not before.passes and (attributed or before.note == after.note)):
            return missing_dependency(modules)
    if withheld := runs.after.withheld() - (runs.before.withheld() if before.passes else set()):
        return missing_variable(withheld)
    if after.hit_sandbox or (not before.passes and runs.after.setup_fault(test)):
        return cannot_run(runs.after, test)
    if attributed and not before.passes and _changes_entry_points(patch):
        return _needs_build(["pyproject.toml"], "the installed entry points")
    if before.passes or after.started or not after.fails or not attributed:
        return None
    # It ended at import or in a fixture, so the error itself must point at the patch.
    path, line = after.origin
    in_code = after.note.partition("Error")[0] in _CODE_ERRORS
    if path in patch and (in_code or any(line in it for it in Footprint(patch[path]).functions)):
        return None
    return cannot_run(runs.after, test)


async def _affected(experiment: Experiment, runs: Comparison, tests: list[str]) -> list[str]:
    """The failing tests that end otherwise with the patch, or that run code which it changes."""
    only = set(map(file_of, tests))
    second = await experiment.after(experiment.patch, only, 1)

    def ends_otherwise(test: str) -> bool:
        before, after = runs.before[test], runs.after[test]
        old, new, again = (_ADDRESS.sub("", it.note) for it in (before, after, second[test]))
        return not (after.fails and after.started) or old != new == again

    if found := [test for test in tests if ends_otherwise(test)]:
        return found
    traced = await experiment.after(experiment.patch, only, trace=tests)
    footprints = {path: Footprint(change) for path, change in experiment.patch.items()}
    names = {name for each in footprints.values() for name in each.names}

    def is_changed(path: str, line: int, used: Collection[str]) -> bool:
        return (path in footprints and footprints[path].covers(line)) or not names.isdisjoint(used)

    return [test for test in tests if any(is_changed(*call) for call in traced[test].calls)]


def _demand_fresh_build(root: Path, patch: Changes, run: Suite) -> None:
    """Refuse a patch to a file that the tests meet only through an old build of it."""
    unread = [path for path in sorted(patch) if path not in run.opened]
    compiled = [path for path in sorted(patch) if _COMPILED.fullmatch(path)]
    if not (unread or compiled):
        return
    renewed = {os.path.basename(path) for path in [*run.written, *patch]}
    written = set(map(os.path.basename, run.written))
    old = [it for it in files(root) if it not in patch and os.path.basename(it) not in written]
    binaries = [*(path for path in old if _is_binary(root / path)), *sorted(run.installed_builds)]
    loaded = [path for path in sorted(run.extensions) if os.path.basename(path) not in renewed]
    for source in compiled:
        namesakes = [it for it in binaries + loaded if _stem(it) == _stem(source)]
        if stale := namesakes or ([] if is_test(source) else binaries):
            raise _needs_build([source], os.path.basename(stale[0]))
    for source in (path for path in unread if path.endswith(".py")):  # As by Cython or mypyc.
        if stale := [it for it in binaries if it.startswith(source[:-2]) and it.endswith(".so")]:
            raise _needs_build([source], stale[0])
    # Many projects generate a file that holds their version, and not from their code.
    used = [it for it in old if it in run.opened and not is_test(it) and "version" not in _stem(it)]
    generated = ignored(root, used) | {it for it in used if _GENERATED.search(_head(root / it))}
    generated -= {"pyproject.toml", "setup.cfg"}  # Their "do not edit" is of the version's line.
    scripts = [it for it in files(root) if _RECIPE.fullmatch(it) and it not in run.opened]
    for product in used:
        recipes = _recipes(root, product, scripts) if product in generated else {}
        for path in map(PurePosixPath, unread):
            named = any(os.fsencode(path.name) in text for text in recipes.values())
            usual = _PRODUCTS.get(path.suffix, "").format(path.stem) == os.path.basename(product)
            if named or usual or str(path) in recipes:
                raise _needs_build([str(path)], product)


def _demand_no_leftover(root: Path, patch: Changes, run: Suite) -> None:
    """A build seldom removes what it once made from a file that is now deleted."""
    deleted = {_stem(path): path for path, change in patch.items() if change.new is None}
    namesakes = [it for it in sorted(run.opened - run.written) if _stem(it) in deleted]
    if product := min(ignored(root, [it for it in namesakes if (root / it).exists()]), default=""):
        raise Undecided(
            "needs_build",
            f"the patch deletes {deleted[_stem(product)]}, but the tests still read {product}",
            "Have --build remove its old output first, or check a commit with --head.",
        )


def _recipes(root: Path, product: str, scripts: list[str]) -> dict[str, bytes]:
    """Texts that may say what a generated file is made from: its header, and scripts naming it."""
    texts = ((path, _head(root / path, 2**20)) for path in scripts if not is_test(path))
    name = os.fsencode(os.path.basename(product))
    return {product: _head(root / product)} | {path: text for path, text in texts if name in text}


def _unbuilt(patch: Changes) -> list[str]:
    return [it for it in sorted(patch) if _COMPILED.fullmatch(it) or it.endswith(".proto")]


def _changes_entry_points(patch: Changes) -> bool:
    texts = patch.get("pyproject.toml", Change(None, None))[:2]
    try:
        old, new = (tomllib.loads((it or b"").decode()).get("project", {}) for it in texts)
        return any(old.get(key) != new.get(key) for key in ("scripts", "entry-points"))
    except (ValueError, AttributeError):
        return False


def _needs_build(sources: list[str], product: str) -> Undecided:
    return Undecided(
        "needs_build",
        f"the tests meet {some(sources)} only through {product}, which was not built again, so "
        "they cannot show what the patch does",
        "Give `check` the command that builds it with --build, or put its output in the patch.",
    )


def _is_binary(path: Path) -> bool:
    executable = os.access(path, os.X_OK) and _head(path, 4) in (b"\x7fELF", b"\xcf\xfa\xed\xfe")
    return executable or bool(_BINARY.fullmatch(path.name))


def _stem(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def _head(path: Path, size: int = 1000) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as stream:
        return stream.read(size)


def commands(problem: RepairProblem) -> list[str]:
    tests = shlex.join([problem.python or "python", "-m", "pytest", *problem.tests])
    history = [f"git diff {problem.base} {problem.head or ''}".strip()] if problem.base else []
    given = f", given {shlex.join(problem.env)}" if problem.env else ""
    given += f"; python is {problem.python}" if problem.python and problem.test_command else ""
    where = f"  # in copies of the project, with and without the result's patch{given}"
    return history + [it + where for it in (problem.build, problem.test_command or tests) if it]


SHARES = ["sandbox", "pytest runs", "patches", "history", "calls"]
verifier = Verifier(
    "repair", RepairProblem, verify, version="3", commands=commands, timeout=3600, shares=SHARES
)
