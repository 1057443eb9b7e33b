"""From the runs of a patch to what they prove."""

from collections.abc import Collection
from dataclasses import dataclass, field

from reason_tree.contract import Refuted, Solved, did_you_mean
from reason_tree_verifiers.patches import Changes
from reason_tree_verifiers.repair.problem import Targets, count, file_of, is_under, some
from reason_tree_verifiers.repair.split import Split, is_test
from reason_tree_verifiers.repair.suite import Report, Runner, Suite, Undecided
from reason_tree_verifiers.repair.trial import Trial, Trials
from reason_tree_verifiers.sandbox.folder import files

NOT_CORRECTNESS = "That shows that these tests pass, not that the code is correct."
_AFTER = {"failed": "fails", "skipped": "is skipped", "absent": "no longer runs"}


@dataclass
class Tally:
    """Each test's standing, by id."""

    passing: set[str] = field(default_factory=set)
    fixed: set[str] = field(default_factory=set)
    added: set[str] = field(default_factory=set)
    refuting: dict[str, str] = field(default_factory=dict)
    unfixed: dict[str, str] = field(default_factory=dict)
    """Those that fail before, and do not pass after."""
    skipped: set[str] = field(default_factory=set)
    notes: dict[str, str] = field(default_factory=dict)

    def enter(self, test: str, before: Report, after: Report, added: bool) -> None:
        if added:
            self.added.add(test)
        if after.passes and (after.skips <= before.skips or before.outcome == "absent"):
            self.passing.add(test)
            if before.fails:
                self.fixed.add(test)
            return
        fate = _AFTER.get(after.outcome, "skips subtests")
        self.notes[test] = after.note
        if before.passes:
            self.refuting[test] = f"passed before and {fate}"
        elif added and (after.fails or before.fails):
            self.refuting[test] = f"is new and {fate}"
        elif before.fails:
            self.unfixed[test] = "still fails" if after.fails else f"failed before and {fate}"
        else:
            self.skipped.add(test)


async def judge(runner: Runner, patch: Changes, targets: Targets) -> Solved | Refuted:
    """Raises `Undecided` where the runs prove neither."""
    problem, trials = runner.problem, Trials(runner, patch)
    split = await _split(trials)
    edits, tally = list(split.edits), Tally()
    revised: Trial | None
    as_patched = problem.allow_test_changes and bool(split.tests)
    if as_patched:
        existing = await trials.compare((), patch)
        revised = await trials.compare(split.tests, patch)
    else:
        existing = await trials.compare((), split.source)
        revised = await _added_tests(trials, split)
    _demand_honest_run(existing)
    edits += _edited_doctests(existing)

    for test in existing.tests:
        before, after = existing.before[test], existing.after[test]
        if not (edits and _retired(test, existing, revised if as_patched else None)):
            tally.enter(test, *_as_seen(test, existing), before.outcome == "absent" and after.fails)
    for test in revised.tests if revised else ():
        assert revised
        is_new = test not in existing.before.tests and test not in existing.after.broken
        is_new &= as_patched or test not in existing.after.tests
        before, after = _as_seen(test, revised)
        if is_new or (existing.before[test].passes and revised.before.tests.get(test, after).fails):
            tally.enter(test, before, after, added=True)
        elif test in tally.passing and not after.passes:
            edits.append(f"{test} (no longer runs)")
        elif test in tally.unfixed and after.passes:
            edits.append(f"{test} (passes only with what the patch adds to the tests)")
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
    if tally.refuting or not tally.fixed:
        _demand_dependencies(runner, existing, tally)
    return _verdict(tally, targets, edits)


async def _split(trials: Trials) -> Split:
    """By name first; then by what a run shows to be a test, a plugin or a test's data."""
    allowed = trials.runner.problem.allow_test_changes
    split = Split.of(trials.patch)
    _demand_allowed(split.edits, allowed)
    seen = await trials.after(trials.patch if allowed else split.source)
    tests = seen.test_files | {
        path
        for path, readers in seen.readers.items()
        if any(reader in seen.test_files or is_test(reader) for reader in readers)
    }
    split = Split.of(trials.patch, tests, seen.plugins)
    _demand_allowed(split.edits, allowed)
    sources = trials.runner.problem.source or ["."]
    if outside := [p for p in split.source if not any(is_under(p, each) for each in sources)]:
        raise Undecided("outside_source", f"the patch changes {some(outside)}, outside --source")
    return split


async def _added_tests(trials: Trials, split: Split) -> Trial | None:
    """The patch's tests, on the old source and the new. Added data or helpers may reach any."""
    if not split.tests:
        return None
    modules = all(path.rpartition("/")[2].startswith("test_") for path in split.tests)
    only = split.tests if modules and all(path.endswith(".py") for path in split.tests) else None
    trial = await trials.compare(split.tests, trials.patch, only)
    _demand_honest_run(trial)
    return trial


def _as_seen(test: str, trial: Trial) -> tuple[Report, Report]:
    """A test whose file could not be imported before, and which skips now, is just skipped."""
    before, after = trial.before[test], trial.after[test]
    siblings = (each for name, each in trial.after.tests.items() if is_under(name, file_of(test)))
    if test in trial.after.tests and test not in trial.before.tests and not after.fails:
        if after.passes:
            return Report(before.outcome, skips=after.skips), after
        if any(each.passes for each in siblings):
            return after, after
    return before, after


def _retired(test: str, existing: Trial, revised: Trial | None) -> bool:
    """Whether the patch's own changes to the tests delete or skip this one."""
    gone = ("absent", "skipped")
    if existing.after[test].outcome not in gone or existing.before[test].outcome in gone:
        return False
    if test in existing.before.doctests:
        return existing.after[test].outcome == "absent"
    return bool(
        revised and (revised.before[test].outcome in gone or test not in revised.before.tests)
    )


def _edited_doctests(trial: Trial) -> list[str]:
    return [
        f"{test} (edited)"
        for test, examples in trial.before.doctests.items()
        if not trial.after[test].fails
        and trial.after.doctests.get(test, [])[: len(examples)] != examples
    ]


def _demand_allowed(edits: list[str], allowed: bool) -> None:
    if edits and not allowed:
        raise Undecided(
            "test_changes",
            f"the patch changes what judges it: {some(edits, 20)}",
            "Read those changes. If they are right, check again with --allow-test-changes.",
        )


def _demand_honest_run(trial: Trial) -> None:
    """Tests that never ran before may bring habits of their own, but then nobody can tell."""
    if tampered := sorted(trial.after.tampered - trial.before.tampered):
        raise Undecided(
            "tampering", f"with the patch, the project's code replaces or adds {some(tampered)}"
        )


def _required(tally: Tally, targets: Targets, must_pass: Collection[str]) -> set[str]:
    if targets == "every failing test":
        return set(tally.unfixed)
    known = {*tally.passing, *tally.refuting, *tally.unfixed, *tally.skipped}
    required = set()
    for name in must_pass:
        meant = {test for test in known if is_under(test, name) or is_under(name, test)}
        if not meant:
            message = f"--must-pass: the suite has no test {name}.{did_you_mean(name, known)}"
            raise Undecided("unknown_test", message)
        if not tally.refuting and meant.isdisjoint({*tally.fixed, *tally.unfixed}):
            raise Undecided(
                "no_failing_test",
                f"--must-pass: {name} does not fail without the patch, so it cannot show a fix",
            )
        required |= meant
    return required


def _demand_dependencies(runner: Runner, trial: Trial, tally: Tally) -> None:
    """Tests that cannot import what they need, with the patch or without, refute nothing."""
    blamed = {test: trial.after[test] for test in tally.refuting or tally.unfixed}
    own = files(runner.sandbox.project)
    absent = set(trial.before.missing_modules(own))
    causes = [Suite({test: report}).missing_modules(own) for test, report in blamed.items()]
    if all(absent.intersection(cause) for cause in causes):
        raise missing_dependency(sorted(absent))


def missing_dependency(modules: list[str]) -> Undecided:
    return Undecided(
        "missing_dependency",
        f"the tests need {some(modules)}, which the project's interpreter cannot import",
        "Install the project's dependencies, or name an interpreter that has them with --python.",
    )


def _verdict(tally: Tally, targets: Targets, edits: list[str]) -> Solved | Refuted:
    refuting = tally.refuting or ({} if tally.fixed else tally.unfixed)
    passing = tally.passing - refuting.keys()
    details = {
        "passing": len(passing),
        "fixed": sorted(tally.fixed & passing),
        "added": sorted(tally.added),
        "refuted_by": {test: tally.notes[test] or refuting[test] for test in sorted(refuting)},
        "still_failing": sorted(tally.unfixed),
        "skipped": sorted(tally.skipped),
        "test_changes": edits,
    }
    allowed = f" Changes to the tests were allowed: {some(edits)}." if edits else ""
    if refuting:
        lead = "The patch is refuted" if tally.refuting else "The patch turns no failing test green"
        named = some([f"{test} {why}" for test, why in sorted(refuting.items())])
        return Refuted(f"{lead}: {named}.{allowed}", details=details)

    fixed = sorted(tally.fixed)
    tests = "This 1 test passes" if len(passing) == 1 else f"These {len(passing):,} tests pass"
    scope = {
        "the tests named": "Those named are among them.",
        "every failing test": "No failing test is left.",
        "whatever turns green": "None that passed before is lost.",
    }[targets]
    claim = (
        f"{tests} with the patch, in repeated runs on fresh copies. Without it, {len(fixed):,} of "
        f"them {'fails' if len(fixed) == 1 else 'fail'}: {some(fixed, 3)}. {scope}{allowed} "
        f"{NOT_CORRECTNESS}"
    )
    warnings = [
        f"{count(len(left), 'test')} {what}, and not counted: {some(sorted(left))}."
        for left, what in [
            (tally.unfixed.keys(), "failing without the patch and not passing with it"),
            (tally.skipped, "skipped or expected to fail"),
        ]
        if left
    ]
    return Solved(claim, details=details, warnings=warnings)
