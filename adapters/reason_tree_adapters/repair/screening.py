"""Try a candidate on the tests: the failing ones first, and the rest only if it fixes one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reason_tree_adapters.repair.baseline import Baseline
from reason_tree_adapters.repair.pool import Planned, Variant, WorkerPool, WorkerReport
from reason_tree_adapters.repair.source import Edit
from reason_tree_adapters.repair.survey import Survey
from reason_tree_adapters.repair.templates.site import Site
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.pytest_runs.runner import flaky
from reason_tree_verifiers.shared.pytest_runs.suite import Suite, file_of
from reason_tree_verifiers.shared.sandbox import Undecided
from reason_tree_verifiers.shared.wording import count

SAMPLE = 6
"""A candidate that fixes none of this many failing tests is dropped."""
LEAST_SECONDS = 0.04
PATIENT_SECONDS = 5.0
REPEATS_FOR_FLAKES = 8


@dataclass(frozen=True)
class Screening:
    """The test results of one version of the project."""

    order: tuple[str, ...]
    failing: frozenset[str]
    note: str = ""
    progress: float = 0
    """The share of the failing tests that it fixed, without breaking any."""
    further: tuple[tuple[str, int], ...] = ()
    """Tests that still fail, but at a later line of their own."""
    hung: bool = False
    results: tuple[tuple[str, str, str], ...] = ()
    """For display: a few tests, and how each fared before and after."""
    error: str = ""
    """For display: that of the test which the note names."""


class Screener:
    """Screens changes to one version of the project."""

    def __init__(self, pool: WorkerPool, survey: Survey, screening: Screening, suite: Suite):
        self.pool, self.survey, self.screening = pool, survey, screening
        self.seconds = {name: suite[name].seconds for name in survey.tests}
        self.unchanged = Variant(survey.changes, survey.changes)
        self.in_order = False
        """Whether the failing tests need those before them, and so cannot be run first."""
        self.setup = 0.0
        self.timed_out: set[tuple[Site, Edit]] = set()
        """Edits that are worth another try with longer limits."""
        self._slowest = max(self.seconds.values(), default=0)
        self._passes_alone: dict[str, bool] = {}
        self._failing = _varied_first(survey, self.seconds)

    @staticmethod
    async def prepare(
        pool: WorkerPool, baseline: Baseline, changes: Changes, screening: Screening
    ) -> "Screener":
        """Trace a run, and learn the time limits. Raises `Undecided` if the tests are flaky."""
        suite, sources, failing = baseline.suite, baseline.sources, screening.failing
        outcomes: list[WorkerReport] = []
        limits = {it: 2 + 20 * suite[it].seconds for it in screening.order}
        limits |= {it: 0.2 for it in screening.order if suite[it].outcome == "hung"}
        waiting = [(name, limit, name not in failing) for name, limit in limits.items()]
        tracing = {"sources": sources, "imports_fail": bool(suite.broken)}
        while waiting:  # A test that kills its process costs the rest of that run.
            outcomes += await pool.run(Variant(changes), waiting, 0, **tracing)
            reached = {each["test"] for each in outcomes}
            left = [each for each in waiting if each[0] not in reached and "::" in each[0]]
            waiting = left if len(left) < len(waiting) else []
        timed = any("seconds" in each for each in outcomes)
        if not (changes or timed) and any(it.passes for it in suite.tests.values()):
            raise Undecided(
                "cannot_screen",
                "the search's forking runner could run none of the tests, though pytest can",
                "Give a patch to `check`, which runs plain pytest.",
            )
        reached = {each["test"] for each in outcomes}
        outcomes += [{"test": name, "outcome": "failed"} for name in sorted(failing - reached)]
        survey = Survey(pool.sandbox.project, changes, sources, outcomes, failing)
        screener = Screener(pool, survey, screening, suite)
        await screener._calibrate(check_flakes=not changes)
        return screener

    async def _calibrate(self, check_flakes: bool) -> None:
        """Run the failing tests as they will be screened, with no change made."""
        tests = self.survey.tests
        luck = {name for name in self._failing if tests[name]["outcome"] == "passed"}
        sample = [name for name in self._failing[:SAMPLE] if "::" in name and self.seconds[name]]
        quick = sum(self.seconds[name] for name in sample) < 1
        repeats = REPEATS_FOR_FLAKES if check_flakes and quick else 1
        runs = []
        for _ in range(repeats if sample else 0):
            outcomes = await self.pool.run(self.unchanged, self._plan(sample, patient=True))
            runs.append(_passed(outcomes))
            # The first test in a process pays for shared fixtures and late imports.
            extra = (each.get("seconds", 0) - self.seconds[each["test"]] for each in outcomes)
            self.setup = max([self.setup, *extra])
        always = set.intersection(*runs) if runs else set()
        luck = luck.union(*runs) - (always - luck)
        # Beside a test that always fails, the flakiness may be the bug. The verifier will tell.
        if check_flakes and luck.issuperset(self._failing[:SAMPLE]):
            raise flaky(sorted(luck), "without")
        self.in_order = bool(always)

    def _plan(self, tests: Iterable[str], patient: bool) -> list[Planned]:
        plan = []
        for name in tests:
            passed = name not in self.screening.failing
            limit = LEAST_SECONDS + 2 * self.setup + 10 * self.seconds[name]
            limit += 0.1 + 2 * self._slowest if passed else 0
            plan.append((name, max(limit, PATIENT_SECONDS) if patient else limit, passed))
        return plan

    async def screen(
        self, variant: Variant, reach: Sequence[str] | None, patient: bool
    ) -> Screening:
        """`reach` lists the tests that can tell the change from no change; `None` is all."""
        before = self.screening
        tests = list(self.survey.tests) if reach is None or self.in_order else reach
        within = set(tests)
        sample = [name for name in self._failing if name in within][:SAMPLE]
        if reach is not None and not self.in_order:
            outcomes = await self.pool.run(variant, self._plan(sample, patient))
            hung = any(each["outcome"] == "hung" for each in outcomes)
            if hung and 0 < len(_passed(outcomes)) == len(outcomes) - 1 < len(sample) - 1:
                # It may only be slow. Run it last, when the other passes have raised the limit.
                sample.append(sample.pop(len(outcomes) - 1))
                outcomes = await self.pool.run(variant, self._plan(sample, patient))
                hung = any(each["outcome"] == "hung" for each in outcomes)
            patient |= len(_passed(outcomes)) == len(sample)
            if not self._fixed(outcomes) and not self._further(outcomes):
                return self._failure(outcomes, "still fails")
            if hung:
                return self._failure(outcomes[-1:], "still fails")
        outcomes = await self.pool.run(variant, self._plan(tests, patient))
        broken = self._broken(outcomes)
        if broken and not await self._is_independent(broken[0]["test"]):
            files = set(map(file_of, tests))
            tests = [name for name in self.survey.tests if file_of(name) in files]
            outcomes = await self.pool.run(variant, self._plan(tests, patient))
            broken = self._broken(outcomes)
        if broken:
            return self._failure(broken, "breaks")
        fixed, further = self._fixed(outcomes), self._further(outcomes)
        reached = {each["test"] for each in outcomes} | fixed
        if not (fixed or further) or not reached.issuperset(tests):
            return self._failure([e for e in outcomes if e["outcome"] != "passed"], "still fails")

        found = [each for each in outcomes if each["test"] not in self.survey.tests]
        new = [each["test"] for each in found if each["outcome"] != "skipped"]
        failing = (before.failing - fixed) | (set(new) - _passed(found))
        order = (*(name for name in before.order if "::" in name or name not in fixed), *new)
        note = f"fixes {len(fixed)} of {count(len(before.failing), 'failing test')}"
        note = note if fixed else f"gets further in {further[0][0]}"
        progress = max(len(fixed), 0.1) / len(before.failing)
        return Screening(order, failing, note, progress, further, results=self._results(outcomes))

    def _fixed(self, outcomes: list[WorkerReport]) -> set[str]:
        """A file that could not be imported is fixed once its tests are run at all."""
        ran = {each["test"] for each in outcomes}
        files = {name for name in self._failing if "::" not in name and name not in ran}
        found_new = not ran <= self.survey.tests.keys()
        return (_passed(outcomes) & self.screening.failing) | (files if found_new else set())

    def _further(self, outcomes: list[WorkerReport]) -> tuple[tuple[str, int], ...]:
        further = []
        for outcome in outcomes:
            old = self.survey.tests.get(outcome["test"], {}).get("stack")
            new = outcome.get("stack")
            if old and new and old[0][0] == new[0][0] and new[0][1] > old[0][1] and len(new) == 1:
                further.append((outcome["test"], new[0][1]))
        return tuple(further)

    def _broken(self, outcomes: list[WorkerReport]) -> list[WorkerReport]:
        passed = self.survey.tests.keys() - self.screening.failing
        return [each for each in outcomes if each["test"] in passed and each["outcome"] != "passed"]

    async def _is_independent(self, test: str) -> bool:
        """Whether a test passes by itself, so that its failure in a selection means something."""
        if test not in self._passes_alone:
            outcomes = await self.pool.run(self.unchanged, self._plan([test], patient=True))
            self._passes_alone[test] = test in _passed(outcomes)
        return self._passes_alone[test]

    def _failure(self, outcomes: list[WorkerReport], verb: str) -> Screening:
        note, hung = "the code does not load", any(each["outcome"] == "hung" for each in outcomes)
        if outcomes:
            test = outcomes[-1 if hung else 0]["test"]
            name = test.partition("::")[2] or test
            note = f"breaks {name}" if verb == "breaks" else f"{name} {'hangs' if hung else verb}"
        order, failing = self.screening.order, self.screening.failing
        error = outcomes[0].get("note", "") if outcomes and not hung else ""
        return Screening(
            order, failing, note, hung=hung, results=self._results(outcomes), error=error
        )

    def _results(self, outcomes: list[WorkerReport]) -> tuple[tuple[str, str, str], ...]:
        failing = self.screening.failing
        rows = [
            (e["test"], "failed" if e["test"] in failing else "passed", e["outcome"])
            for e in outcomes
        ]
        return tuple(sorted(rows, key=lambda row: row[1:] == ("passed", "passed"))[:SAMPLE])


def _passed(outcomes: list[WorkerReport]) -> set[str]:
    return {each["test"] for each in outcomes if each["outcome"] == "passed"}


def _varied_first(survey: Survey, seconds: dict[str, float]) -> list[str]:
    """One case of each test function before the second of any, and those that hang last."""
    turn: dict[str, int] = {}
    keys = {}
    for name in survey.failing:
        family = name.partition("[")[0]
        turn[family] = turn.get(family, 0) + 1
        keys[name] = (not seconds[name], not survey.tests[name].get("whole"), turn[family])
    return sorted(keys, key=keys.__getitem__)
