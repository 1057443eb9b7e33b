"""Certify a patch by running the project's tests without it and with it, in fresh copies.

`verify` checks the certificate. `Experiment` runs the suite until its results are known to repeat,
`Tally` classifies each test, and `decide` turns the tally into a verdict.
"""

import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from reason_tree.contract import Gap, InputError, Refuted, Rejected, Solved, Verdict, Verifier
from reason_tree_verifiers.repair import claims
from reason_tree_verifiers.repair.certificate import Answer, Certificate, Disagreement, Targets
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.calls import agree, outputs
from reason_tree_verifiers.shared.history import changes_since
from reason_tree_verifiers.shared.patches import Change, Changes, apply_exactly
from reason_tree_verifiers.shared.pytest_runs.runner import (
    Runner,
    flaky,
    missing_dependency,
    select,
)
from reason_tree_verifiers.shared.pytest_runs.split import Split, is_test
from reason_tree_verifiers.shared.pytest_runs.suite import CaseReport, Suite, file_of, is_under
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided, examine
from reason_tree_verifiers.shared.sandbox.folder import files
from reason_tree_verifiers.shared.tasks import gather
from reason_tree_verifiers.shared.wording import some

ROUNDS_FOR_OUTPUTS = 5
ROUNDS_FOR_CHANCE = 5
"""More runs on each side for targets that use chance. A coin toss passes 1 time in 16,384."""
_CHANCE = re.compile(
    rb"random|secrets|uuid|[Tt]hread|getpid|\btime\b|\bnow\("
    # The order of a set of strings changes from run to run.
    rb"|\b(frozenset|set|hash)\(|\{[^{}:,]*(,|\bfor\b)[^{}:]*\}"
)
_AFTER = {"failed": "fails", "skipped": "is skipped", "absent": "no longer runs"}


async def verify(problem: RepairProblem, answer: Any, certificate: Any) -> Verdict:
    evidence, project = Certificate.model_validate(certificate), problem.project
    if (evidence.targets == "the tests named") != bool(problem.must_pass):
        return Rejected("the certificate's targets are not the problem's", "wrong_targets")
    rivals = evidence.disagreement
    if rivals and (answer is not None or problem.base):
        return Rejected("two rival patches leave no answer", "unexpected_answer")
    if rivals and evidence.targets == "whatever turns green":
        return Rejected("two rival patches must pass the same tests", "wrong_targets")
    diffs = rivals.patches if rivals else [Answer.model_validate(answer).diff]
    try:
        changes = [_changes(problem, diff) for diff in diffs]
    except InputError as error:
        return Rejected(error.message, "bad_patch")
    if rivals and (changes[0] == changes[1] or agree(*rivals.outputs)):
        return Rejected("the two patches, or their outputs, do not differ", "no_disagreement")

    async def run(sandbox: Sandbox) -> Verdict:
        runner = Runner(sandbox, problem.tests, problem.test_timeout)
        experiments = [Experiment(problem, runner, patch) for patch in changes]
        if rivals:
            return await _gap(experiments, evidence.targets, rivals)
        return await decide(experiments[0], evidence.targets)

    return await examine(project.location, problem.python, problem.require_sandbox, run)


def _changes(problem: RepairProblem, diff: str) -> Changes:
    """Under `base`, the diff must turn that commit into the project as it is."""
    root = problem.project.location
    made = changes_since(root, problem.base) if problem.base else {}
    old = {p: it._replace(new=it.old, executable=it.was_executable) for p, it in made.items()}
    changes = apply_exactly(diff, root, "diff", old)
    if problem.base and changes != made:
        raise InputError("the diff is not what the project has changed since its base")
    return changes


async def _gap(rivals: list["Experiment"], targets: Targets, claimed: Disagreement) -> Verdict:
    problem, sandbox = rivals[0].problem, rivals[0].runner.sandbox
    # The patches take turns, so that a call which reads the clock cannot differ steadily.
    for seed in range(ROUNDS_FOR_OUTPUTS):
        for rival, output in zip(rivals, claimed.outputs, strict=True):
            seen = await outputs(sandbox, rival.patch, [claimed.input], problem.test_timeout, seed)
            if seen != [output]:
                message = f"a patch does not always do this for {claimed.input}: {output}"
                return Rejected(message, "wrong_output")
    for rival in rivals:
        verdict = await decide(rival, targets)
        if not isinstance(verdict, Solved):
            return Rejected(f"one of the two patches does not pass. {verdict.claim}", "rival_fails")
    settle = f"Add a test of `{claimed.input}` with the output that you expect, and solve again."
    details = {"test_to_add": claims.test_to_add(claimed)}
    return Gap(claims.gap(problem, claimed), details=details, settle=[settle])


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


@dataclass
class Experiment:
    """Runs of the suite with parts of one patch applied. A part is a set of the patch's paths."""

    problem: RepairProblem
    runner: Runner
    patch: Changes
    _varies_seed: bool = True
    _runs: dict[tuple[object, ...], Suite] = field(default_factory=dict)

    async def after(
        self, part: Collection[str], only: Collection[str] | None = None, turn: int = 0
    ) -> Suite:
        seed = turn * self._varies_seed
        key = (frozenset(part), only and frozenset(only), turn, seed)
        if key not in self._runs:
            tree = self._tree(part)
            self._runs[key] = await self.runner.run(
                tree, self.patch, only=only, seed=seed, patched=True
            )
        return self._runs[key]

    async def compare(self, part: Collection[str]) -> Comparison:
        """Run the suite with only this part and with the whole patch, and check that it repeats.

        Both sides use the same hash seeds, so that the order of a set favours neither.
        """
        after = await self.after(self.patch)

        async def repeat_after() -> Suite:
            if (await self.after(self.patch, None, 1)).tests.keys() != after.tests.keys():
                self._varies_seed = False  # Cases drawn from a set get other ids by another seed.
            return await self.after(self.patch, None, 1)

        run_before = partial(self.runner.run, self._tree(part), self.patch, pace=after)
        if self.runner.sandbox.bubblewrap:
            before, second = await gather([lambda: run_before(), repeat_after])
        else:  # Without isolation, two runs at once could need the same port or file.
            before, second = await run_before(), await repeat_after()
        _demand_same(after, second, "with")
        runs = Comparison(before, after)
        moved = _differing(before, after, runs.tests)
        if not moved:
            return runs
        hangs = any(report.outcome == "hung" for report in before.tests.values())

        async def again(files: Collection[str] | None, turn: int) -> Suite:
            seed = turn * self._varies_seed
            return await run_before(only=files, seed=seed, watch=moved, known_to_hang=hangs)

        files: Collection[str] | None = set(map(file_of, moved))
        repeat = await again(files, 1)
        brought = [path for path, change in self.patch.items() if _brings_chance(change)]
        chance = repeat.chance or bool(brought)
        if _differing(before, repeat, moved) and set(map(file_of, runs.tests)) != files:
            # What these tests do may depend on the files before them, or on luck.
            files, chance, repeat = None, True, await again(None, 1)
        _demand_same(before, repeat, "without", moved)
        # Chance that the patch brings into the source may break any test.
        reach = files if all(map(is_test, brought)) else None
        for turn in range(2, 2 + ROUNDS_FOR_CHANCE * chance):
            _demand_same(before, await again(files, turn), "without", moved)
            repeat = await self.after(self.patch, reach, turn)
            if reach and turn == 2 and _differing(after, repeat, moved):
                reach, repeat = None, await self.after(self.patch, None, turn)
            _demand_same(after, repeat, "with", moved if reach else ())
        return runs

    def _tree(self, part: Collection[str]) -> Changes:
        """What to write into a copy. Under `base`, the project has the whole patch already."""
        if self.problem.base:
            return {path: each.undone() for path, each in self.patch.items() if path not in part}
        return {path: self.patch[path] for path in part}


def _brings_chance(change: Change) -> bool:
    added = set((change.new or b"").splitlines()) - set((change.old or b"").splitlines())
    return any(_CHANCE.search(line[:1000].partition(b" # ")[0]) for line in added)


def _differing(first: Suite, second: Suite, tests: Collection[str]) -> list[str]:
    return sorted(test for test in tests if _status(first[test]) != _status(second[test]))


def _status(report: CaseReport) -> tuple[bool, bool]:
    return report.passes, report.fails


def _demand_same(first: Suite, second: Suite, side: str, tests: Collection[str] = ()) -> None:
    if differing := _differing(first, second, tests or Comparison(first, second).tests):
        raise flaky(differing, side)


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
                test in tally.edits or _is_gone(own.before[test]) or not _is_gone(source[test])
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
    return _is_gone(after) and not _is_gone(before)


def _is_gone(report: CaseReport) -> bool:
    return report.outcome in ("absent", "skipped")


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


async def decide(experiment: Experiment, targets: Targets) -> Solved | Refuted:
    """Raises `Undecided` where the runs prove neither."""
    problem, patch = experiment.problem, experiment.patch
    split = await _split(experiment)
    whole = await experiment.compare(())
    _demand_no_tampering(whole)
    own = await experiment.compare(split.tests) if split.tests else whole
    # If tests may change, the old tests on the new source only explain why a test is lost.
    needless = problem.allow_test_changes and not any(is_lost(test, whole) for test in whole.tests)
    tally = Tally.of(whole, own, whole.after if needless else await experiment.after(split.source))
    named = {edit.rpartition(" (")[0] for edit in split.edits}
    edits = split.edits + [f"{it} ({how})" for it, how in tally.edits.items() if it not in named]
    _demand_allowed(edits, problem.allow_test_changes)
    if not (tally.passing or tally.refuting or tally.unfixed):
        raise Undecided("no_tests", "pytest found no test to run", "Name the suite with --tests.")

    required = _required(tally, targets, problem.must_pass)
    tally.refuting |= {test: tally.unfixed.pop(test) for test in required & tally.unfixed.keys()}
    if not tally.refuting and not tally.fixed and not tally.unfixed:
        raise Undecided(
            "no_failing_test",
            "no test fails without the patch, so none can show that it fixes anything",
            "Add a test that fails without the patch.",
        )
    remarks = claims.remarks(problem, whole.after.deselected, edits)
    refuting = tally.refuting or ({} if tally.fixed else tally.unfixed)
    details = {
        "passing": len(tally.passing),
        "fixed": sorted(tally.fixed),
        "added": sorted(tally.added),
        "refuted_by": {it: whole.after[it].note or refuting[it] for it in sorted(refuting)},
        "still_failing": sorted(tally.unfixed),
        "skipped": sorted(tally.skipped),
        "test_changes": edits,
    }
    text = f"a patch to {some(sorted(patch))}"
    if refuting:
        _demand_dependencies(files(problem.project.location), whole, refuting)
        claim = claims.refuted(refuting, remarks, only_unfixed=not tally.refuting)
        return Refuted(claim, text=text, details=details)
    passing, fixed = len(tally.passing), sorted(tally.fixed)
    changed = {"brings_tests": bool(split.tests), "edits_tests": bool(tally.edits)}
    claim = claims.passes(problem, targets, passing, fixed, remarks, **changed)
    warnings = claims.uncounted(tally.unfixed, tally.skipped)
    return Solved(claim, text=text, details=details, warnings=warnings)


async def _split(experiment: Experiment) -> Split:
    """Split the patch by file names, then by which files a run uses as tests, plugins or data."""
    allowed = experiment.problem.allow_test_changes
    split = Split.of(experiment.patch)
    _demand_allowed(split.edits, allowed)
    seen = await experiment.after(experiment.patch if allowed else split.source)
    tests = seen.test_files | {
        path
        for path, readers in seen.readers.items()
        if any(reader in seen.test_files or is_test(reader) for reader in readers)
    }
    split = Split.of(experiment.patch, tests, seen.plugins)
    _demand_allowed(split.edits, allowed)
    sources = experiment.problem.source or ["."]
    if outside := [p for p in split.source if not any(is_under(p, each) for each in sources)]:
        raise Undecided("outside_source", f"the patch changes {some(outside)}, outside --source")
    return split


def _demand_allowed(edits: list[str], allowed: bool) -> None:
    if edits and not allowed:
        raise Undecided(
            "test_changes",
            f"the patch changes the tests or their configuration: {some(edits, 20)}",
            "Read those changes. If they are right, check again with --allow-test-changes.",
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


def _demand_dependencies(own: list[str], runs: Comparison, blamed: Collection[str]) -> None:
    """Tests that cannot import what they need, with the patch or without, refute nothing."""
    absent = set(runs.before.missing_modules(own))
    causes = [Suite({test: runs.after[test]}).missing_modules(own) for test in blamed]
    if all(absent.intersection(cause) for cause in causes):
        raise missing_dependency(sorted(absent))


def commands(problem: RepairProblem) -> list[str]:
    tests = shlex.join([problem.python or "python", "-m", "pytest", *problem.tests])
    history = [f"git diff {problem.base}"] if problem.base else []
    return [*history, f"{tests}  # in copies of the project, with and without the result's patch"]


SHARES = ["sandbox", "pytest runs", "patches", "history", "calls"]
verifier = Verifier("repair", RepairProblem, verify, commands=commands, timeout=3600, shares=SHARES)
