"""The labs for one patch: record its tests, and run scenarios and rivals beside it."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from anyio.abc import TaskGroup

from reason_tree_adapters.repair.rivals.contrast import Contrast, alike
from reason_tree_adapters.repair.rivals.hints import in_turns
from reason_tree_adapters.repair.rivals.lab import Lab, Observed
from reason_tree_adapters.repair.rivals.reading import PatchCode, edited_places
from reason_tree_adapters.repair.rivals.scenarios import Scenario
from reason_tree_verifiers.repair.certificate import Witness
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.calls.probes import TEST_NAME
from reason_tree_verifiers.shared.calls.versions import Contents
from reason_tree_verifiers.shared.pytest_runs.junit import CommandRunner
from reason_tree_verifiers.shared.pytest_runs.runner import Runner
from reason_tree_verifiers.shared.pytest_runs.suite import family_of, file_of
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided
from reason_tree_verifiers.shared.sandbox.variables import passed_through
from reason_tree_verifiers.shared.tasks import gather

MAX_SHORTENINGS = 25
_TEST_MODULE = re.compile(r"(.*/)?(test_[^/]*|[^/]*_tests?|tests?)\.py")


class Workshop:
    def __init__(
        self, problem: RepairProblem, sandbox: Sandbox, code: PatchCode, group: TaskGroup
    ) -> None:
        self.problem, self.code, self._isolated = problem, code, bool(sandbox.bubblewrap)
        how = sandbox, problem.tests, problem.test_timeout, problem.base, problem.build
        command = problem.test_command
        self._runner = runner = CommandRunner(*how, command) if command else Runner(*how)
        modules = [it for it in code.test_paths + code.paths if _TEST_MODULE.fullmatch(it)]
        names = (
            os.path.join(os.path.dirname((modules or [""])[0]), f"{TEST_NAME}{n or ''}.py")
            for n in range(99)
        )
        self.blank = next(it for it in names if it not in code.paths)
        """Where a test that needs no other goes."""
        secrets = passed_through(problem.env)
        lab = partial(Lab, runner, code.versions, blank=self.blank, secrets=secrets, group=group)
        self.patched, self.old, self.rival = lab({}), lab(code.old_version), lab({})
        self.reports: list[dict[str, Any]] = []
        """Of the passing tests that reach the change, those that show the fix first."""
        self.passing: list[dict[str, Any]] = []
        self.lines: set[str] = set()
        self.faults: dict[str, list[str]] = {}
        self.modules: dict[str, str] = {}
        self.recorded_all = False
        self.calls = self.programs = 0
        self._loaded: Contents | None = None
        self._collected: list[str] = []
        self._sound: dict[str, bool] = {}

    async def record(self, seconds: float) -> None:
        """Watch the tests with the patch, the likeliest to reach it first."""
        if self.problem.test_command:
            self.passing = [{"test": it} for it in await self._passing_by_command({})]
            self.recorded_all = True
            return
        code = self.code
        loaded = await self.patched.load({}, None, watched=code.watched(False), watch_imports=True)
        if not loaded:
            return
        self.modules, self.lines = loaded["modules"], set(loaded["lines"])
        tests = self._likeliest_first(loaded["tests"])
        wanted = [it.place for it in code.changed + [it for it in code.callers if it.is_public]]
        seen = await self.patched.tests(
            dict.fromkeys(tests, self.problem.test_timeout), seconds, wanted=wanted
        )
        self.recorded_all = len(seen) == len(tests)
        self.passing = [it for it in seen if it["outcome"] == "passed"]
        self.reports = [it for it in self.passing if it.get("lines")]
        for report in self.reports:
            self.lines.update(report["lines"])
            for place, names in report["faults"].items():
                self.faults[place] = sorted({*self.faults.get(place, ()), *names})
        await self.old.load({}, self._files, watched=code.watched(True))
        self.reports = await self._most_telling_first(seconds / 3)

    def _likeliest_first(self, tests: list[str]) -> list[str]:
        """Whole files are moved, since a test may need those before it."""
        files = list(dict.fromkeys(map(file_of, tests)))
        near = self.code.mentioning({it.name for it in self.code.changed}, files)
        return sorted(
            tests, key=lambda it: (file_of(it) not in self.code.test_paths, file_of(it) not in near)
        )

    async def _most_telling_first(self, seconds: float) -> list[dict[str, Any]]:
        """Those that fail on the old source, by turns with those that run an edited line."""
        brought = [it for it in self._screen if file_of(it["test"]) in self.code.test_paths]
        limits = {it["test"]: 1 + 10 * it["seconds"] for it in brought or self._screen}
        seen = await self.old.tests(limits, seconds, wanted=[])
        fixed = {it["test"] for it in seen if it["outcome"] != "passed"}
        edited, _ = edited_places(self.code.atoms)
        # A test may depend on a changed table or constant, and yet run no changed line.
        near = [it for it in self.passing if it.get("lines") or it["test"] in fixed]
        rest = [it for it in near if it["test"] not in fixed]
        hits = _by_turns(it for it in rest if not edited.isdisjoint(it["lines"]))
        misses = _by_turns(it for it in rest if edited.isdisjoint(it["lines"]))
        return list(in_turns([_by_turns(it for it in near if it["test"] in fixed), hits + misses]))

    @property
    def _screen(self) -> list[dict[str, Any]]:
        """The tests that can tell a rival from the patch: all, if it changes what imports do."""
        reached = {it["test"] for it in self.reports if self.code.is_all_inside}
        return [it for it in self.passing if it["test"] in reached or not reached]

    @property
    def _files(self) -> list[str]:
        return sorted({file_of(it["test"]) for it in self._screen})

    async def load_rival(self, rival: Contents) -> None:
        if rival != self._loaded:
            self._loaded = None
            self._collected = (await self.rival.load(rival, self._files) or {}).get("tests", [])
            self._loaded = rival

    async def failure(self, rival: Contents, in_bodies: bool) -> tuple[str, str] | None:
        """The first test that passes with the patch and not with this rival, and its error.

        One that only edits the bodies of functions is first swapped into the running patch.
        """
        self.programs += 1
        if self.problem.test_command:
            passing = await self._passing_by_command(rival)
            lost_tests = (it["test"] for it in self.passing if it["test"] not in passing)
            return next(((it, "") for it in lost_tests), None)
        tests = {it["test"]: 1 + 10 * it["seconds"] for it in self._screen}
        reached = {it["test"] for it in self.reports}
        if in_bodies and (near := {it: limit for it, limit in tests.items() if it in reached}):
            swapped = {path: (it or b"").decode("latin-1") for path, it in rival.items()}
            for each in await self.patched.tests(near, sum(near.values()), swapped=swapped):
                if each["outcome"] != "passed" and await self._passes_unswapped(each["test"]):
                    return each["test"], each.get("note", "")
        await self.load_rival(rival)
        # By family, since the id of a case may differ from run to run.
        if lost := set(map(family_of, tests)) - set(map(family_of, self._collected)):
            return min(lost), "The test is not collected."
        runnable = tests.keys() & self._collected
        seen = await self.rival.tests(tests, sum(tests.values()))
        passed = {it["test"] for it in seen if it["outcome"] == "passed"}
        errors = {it["test"]: it.get("note", "") for it in seen}
        failed = (it for it in tests if it in runnable and it not in passed)
        return next(((it, errors.get(it, "")) for it in failed), None)

    async def _passes_unswapped(self, test: str) -> bool:
        """Else the test fails for what scenarios have left in that process, or for its order."""
        if test not in self._sound:
            seen = await self.patched.tests({test: self.problem.test_timeout}, 60)
            self._sound[test] = [it["outcome"] for it in seen] == ["passed"]
        return self._sound[test]

    async def _passing_by_command(self, version: Contents) -> list[str]:
        versions = self.code.versions
        with suppress(Undecided):
            suite = await self._runner.run(versions.changes(version), versions.patch, patched=True)
            return [test for test, each in suite.tests.items() if each.passes]
        return []

    async def observe(
        self, lab: Lab, scenarios: Sequence[Scenario], last_only: bool = False, seed: int = 0
    ) -> list[Observed]:
        if self.problem.test_command:
            return [Observed()] * len(scenarios)
        by_test: dict[str, list[Scenario]] = {}
        for each in scenarios:
            by_test.setdefault(each.setting.test if each.setting else "", []).append(each)
        seen: dict[Scenario, Observed] = {}
        for test, group in by_test.items():
            results = await lab.scenarios(
                test, [it.code(True) if last_only else it.watched for it in group], seed
            )
            seen.update(zip(group, results, strict=True))
        return [seen[it] for it in scenarios]

    async def across(
        self,
        labs: Sequence[Lab],
        scenarios: Sequence[Scenario],
        last_only: bool = False,
        seed: int = 0,
    ) -> list[list[Observed]]:
        """Without isolation, two runs at once could need the same port or file."""
        jobs = [partial(self.observe, lab, scenarios, last_only, seed) for lab in labs]
        return await gather(jobs) if self._isolated else [await job() for job in jobs]

    async def contrast(
        self, scenarios: Sequence[Scenario], other: Lab | None = None
    ) -> list[Contrast]:
        sides = await self.across([self.patched, other or self.old], scenarios)
        self.calls += sum(bool(it.outputs) for it in sides[0])
        return list(map(Contrast, scenarios, *sides))

    async def steady(
        self, scenario: Scenario, labs: Sequence[Lab], kept: Collection[str] = ()
    ) -> tuple[Scenario, list[str]] | None:
        """The shortest form of a scenario whose last step gives the same, time after time.

        It goes on calling those functions in `kept` that it calls.
        """

        async def outputs(each: Scenario, seed: int = 0) -> list[str]:
            sides = await self.across(labs, [each], True, seed)
            return [it[0].outputs.get(len(each.steps) - 1, "") for it in sides]

        wanted = await outputs(scenario)
        if not all(wanted) or await outputs(scenario, 1) != wanted:
            return None
        tries, passed_over = 0, 0
        while tries < MAX_SHORTENINGS and (forms := list(scenario.shorter())[passed_over:]):
            tries += 1
            is_whole = not any(it in kept for it in scenario.called - forms[0].called)
            if is_whole and await outputs(forms[0]) == wanted:
                scenario = forms[0]
            else:
                passed_over += 1
        alone = next(scenario.shorter(), scenario)
        if scenario.setting and not alone.setting and await outputs(alone) == wanted:
            scenario = alone
        return scenario, wanted

    async def witness(self, scenario: Scenario, others: Sequence[Lab]) -> Witness | None:
        """If the last step gives one thing with the patch, and another in all these labs."""
        steady = await self.steady(scenario, [self.patched, *others])
        if not steady:
            return None
        shortest, (ours, *theirs) = steady
        if len({*theirs}) > 1 or alike(ours, theirs[0]):
            return None
        return Witness(probe=shortest.probe(self.blank), patched=ours, other=theirs[0])


def _by_turns(reports: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """One case of each test function before a second."""
    families: dict[str, list[dict[str, Any]]] = {}
    for report in reports:
        families.setdefault(family_of(report["test"]), []).append(report)
    return list(in_turns(families.values()))
