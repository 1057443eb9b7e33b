"""Each test's standing, from the runs of a patch and of its parts."""

from dataclasses import dataclass, field

from reason_tree_verifiers.repair.problem import file_of, is_under
from reason_tree_verifiers.repair.suite import Report, Suite
from reason_tree_verifiers.repair.trial import Trial

_AFTER = {"failed": "fails", "skipped": "is skipped", "absent": "no longer runs"}


@dataclass
class Tally:
    """By id. Only the run with the whole patch can pass or fail a test."""

    passing: set[str] = field(default_factory=set)
    fixed: set[str] = field(default_factory=set)
    added: set[str] = field(default_factory=set)
    refuting: dict[str, str] = field(default_factory=dict)
    unfixed: dict[str, str] = field(default_factory=dict)
    """Those that fail before, and do not pass after."""
    skipped: set[str] = field(default_factory=set)
    edits: dict[str, str] = field(default_factory=dict)
    """What the patch's changes to the tests do to one that was there."""

    @staticmethod
    def of(whole: Trial, own: Trial, source: Suite) -> "Tally":
        """`own` starts from the patch's tests alone, and `source` ran with the rest alone."""
        tally, bare = Tally(), Trial(whole.before, source)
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
                before = Report("absent", skips=after.skips)
            elif test not in own.before.tests:
                alone = before  # An import that its file gained says nothing of this test.
            tally._enter(test, before, after, before.fails or alone.fails)
        return tally

    def _enter(self, test: str, before: Report, after: Report, failed: bool) -> None:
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


def is_lost(test: str, trial: Trial) -> bool:
    """Whether it ran, and is now skipped or not collected."""
    before, after = _as_seen(test, trial)
    return _is_gone(after) and not _is_gone(before)


def _is_gone(report: Report) -> bool:
    return report.outcome in ("absent", "skipped")


def _as_seen(test: str, trial: Trial) -> tuple[Report, Report]:
    """A test whose file could not be imported before, and which skips now, is just skipped."""
    before, after = trial.before[test], trial.after[test]
    siblings = (each for name, each in trial.after.tests.items() if is_under(name, file_of(test)))
    if test in trial.after.tests and test not in trial.before.tests:
        if after.passes:
            return Report(before.outcome, skips=after.skips), after
        if not after.fails and any(each.passes for each in siblings):
            return after, after
    return before, after
