"""From the runs of a patch to what they prove."""

import shlex
from collections.abc import Collection

from reason_tree.contract import Refuted, Solved, did_you_mean
from reason_tree_verifiers.repair.problem import RepairProblem, Targets, is_meant, is_under
from reason_tree_verifiers.repair.suite import Runner, Suite
from reason_tree_verifiers.repair.tally import Tally, is_lost
from reason_tree_verifiers.repair.trial import Trial, Trials
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.pytest_runs.split import Split, is_test
from reason_tree_verifiers.shared.sandbox import Undecided
from reason_tree_verifiers.shared.sandbox.folder import files
from reason_tree_verifiers.shared.wording import count, some

NOT_CORRECTNESS = "That shows that these tests pass, not that the code is correct."


async def judge(runner: Runner, patch: Changes, targets: Targets) -> Solved | Refuted:
    """Raises `Undecided` where the runs prove neither."""
    problem, trials = runner.problem, Trials(runner, patch)
    split = await _split(trials)
    whole = await trials.compare(())
    _demand_honest_run(whole)
    own = await trials.compare(split.tests) if split.tests else whole
    # With leave to change the tests, the old ones matter only to tell why one is lost.
    moot = problem.allow_test_changes and not any(is_lost(test, whole) for test in whole.tests)
    tally = Tally.of(whole, own, whole.after if moot else await trials.after(split.source))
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
    remarks = suite_remark(problem, whole.after.deselected)
    remarks += f" Changes to the tests were allowed: {some(edits)}." if edits else ""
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
        _demand_dependencies(files(runner.sandbox.project), whole, refuting)
        lead = "The patch is refuted" if tally.refuting else "The patch turns no failing test green"
        blamed = some([f"{test} {why}" for test, why in sorted(refuting.items())])
        return Refuted(f"{lead}: {blamed}.{remarks}", text=text, details=details)
    claim = f"{_passes(tally, split, targets, problem.must_pass)}{remarks} {NOT_CORRECTNESS}"
    return Solved(claim, text=text, details=details, warnings=_uncounted(tally))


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
        meant = {test for test in known if is_meant(test, name)}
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


def _demand_dependencies(own: list[str], trial: Trial, blamed: Collection[str]) -> None:
    """Tests that cannot import what they need, with the patch or without, refute nothing."""
    absent = set(trial.before.missing_modules(own))
    causes = [Suite({test: trial.after[test]}).missing_modules(own) for test in blamed]
    if all(absent.intersection(cause) for cause in causes):
        raise missing_dependency(sorted(absent))


def missing_dependency(modules: list[str]) -> Undecided:
    return Undecided(
        "missing_dependency",
        f"the tests need {some(modules)}, which the project's interpreter cannot import",
        "Install the project's dependencies, or name an interpreter that has them with --python.",
    )


def suite_remark(problem: RepairProblem, deselected: int = 0) -> str:
    """Which tests a claim is about, unless it is about all that pytest finds."""
    suite = f" The suite is `{shlex.join(['pytest', *problem.tests])}`"
    if deselected:
        return f"{suite}, which deselects {count(deselected, 'test')}."
    return f"{suite}." if problem.tests else ""


def _passes(tally: Tally, split: Split, targets: Targets, must_pass: list[str]) -> str:
    number, fixed = len(tally.passing), sorted(tally.fixed)
    tests = "This 1 test passes" if number == 1 else f"These {number:,} tests pass"
    without = "On the old source" if split.tests else "Without it"
    fail = "fails or times out" if len(fixed) == 1 else "fail or time out"
    scope = {
        "the tests named": f", and nothing in {some(must_pass)} fails",
        "every failing test": ", and no failing test is left",
        "whatever turns green": "",
    }[targets]
    return (
        f"{tests} with the patch, in repeated runs on fresh copies. {without}, {len(fixed):,} of "
        f"them {fail}: {some(fixed, 3)}. None that passed before "
        f"{'now fails' if tally.edits else 'is lost'}{scope}."
    )


def _uncounted(tally: Tally) -> list[str]:
    return [
        f"{count(len(left), 'test')} {what}, and not counted: {some(sorted(left))}."
        for left, what in [
            (tally.unfixed.keys(), "failing without the patch and not passing with it"),
            (tally.skipped, "skipped or expected to fail"),
        ]
        if left
    ]
