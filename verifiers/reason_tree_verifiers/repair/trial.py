"""Run the tests without a patch and with it, until what they say is known to repeat."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from reason_tree_verifiers.repair.problem import file_of, is_under
from reason_tree_verifiers.repair.suite import Report, Runner, Suite
from reason_tree_verifiers.shared.patches import Change, Changes
from reason_tree_verifiers.shared.pytest_runs.split import is_test
from reason_tree_verifiers.shared.sandbox import Undecided
from reason_tree_verifiers.shared.tasks import gather
from reason_tree_verifiers.shared.wording import some

ROUNDS_FOR_CHANCE = 5
"""More runs on each side for targets that draw on chance. A coin gets by once in 16,384."""
_CHANCE = re.compile(
    rb"random|secrets|uuid|[Tt]hread|getpid|\btime\b|\bnow\("
    # The order of a set of strings changes from run to run.
    rb"|\b(frozenset|set|hash)\(|\{[^{}:,]*(,|\bfor\b)[^{}:]*\}"
)


@dataclass(frozen=True)
class Trial:
    before: Suite
    after: Suite

    @property
    def tests(self) -> list[str]:
        """Every test seen on either side, and each broken file whose tests were never seen."""
        seen = {*self.before.tests, *self.after.tests}
        broken = {*self.before.broken, *self.after.broken}
        return sorted(
            seen | {name for name in broken if not any(is_under(it, name) for it in seen)}
        )


@dataclass
class Trials:
    """Trials of parts of one patch. A part is the set of the patch's paths that are applied."""

    runner: Runner
    patch: Changes
    _varies_seed: bool = True
    _runs: dict[tuple[object, ...], Suite] = field(default_factory=dict)

    async def after(
        self,
        part: Collection[str],
        only: Collection[str] | None = None,
        turn: int = 0,
    ) -> Suite:
        seed = turn * self._varies_seed
        key = (frozenset(part), only and frozenset(only), turn, seed)
        if key not in self._runs:
            tree = self._tree(part)
            self._runs[key] = await self.runner.run(
                tree, self.patch, only=only, seed=seed, patched=True
            )
        return self._runs[key]

    async def compare(self, without: Collection[str]) -> Trial:
        """The whole suite with this part alone, and with the whole patch.

        Both sides use each seed of Python's hashes, so that no order of a set favours one.
        """
        after = await self.after(self.patch)

        async def repeat_after() -> Suite:
            if (await self.after(self.patch, None, 1)).tests.keys() != after.tests.keys():
                self._varies_seed = False  # Cases drawn from a set get other ids by another seed.
            return await self.after(self.patch, None, 1)

        run_before = partial(self.runner.run, self._tree(without), self.patch, pace=after)
        if self.runner.sandbox.bubblewrap:
            before, second = await gather([lambda: run_before(), repeat_after])
        else:  # Two runs could meet on a port or a file.
            before, second = await run_before(), await repeat_after()
        _demand_same(after, second, "with")
        trial = Trial(before, after)
        moved = _differing(before, after, trial.tests)
        if not moved:
            return trial
        hangs = any(report.outcome == "hung" for report in before.tests.values())

        async def again(files: Collection[str] | None, turn: int) -> Suite:
            seed = turn * self._varies_seed
            return await run_before(only=files, seed=seed, watch=moved, known_to_hang=hangs)

        files: Collection[str] | None = set(map(file_of, moved))
        repeat = await again(files, 1)
        brought = [path for path, change in self.patch.items() if _brings_chance(change)]
        chance = repeat.chance or bool(brought)
        if _differing(before, repeat, moved) and set(map(file_of, trial.tests)) != files:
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
        return trial

    def _tree(self, part: Collection[str]) -> Changes:
        """What to write into a copy. Under `base`, the project has the whole patch already."""
        if self.runner.problem.base:
            return {path: each.undone() for path, each in self.patch.items() if path not in part}
        return {path: self.patch[path] for path in part}


def _brings_chance(change: Change) -> bool:
    added = set((change.new or b"").splitlines()) - set((change.old or b"").splitlines())
    return any(_CHANCE.search(line[:1000].partition(b" # ")[0]) for line in added)


def _differing(first: Suite, second: Suite, tests: Collection[str]) -> list[str]:
    return sorted(test for test in tests if _standing(first[test]) != _standing(second[test]))


def _standing(report: Report) -> tuple[bool, bool]:
    return report.passes, report.fails


def _demand_same(first: Suite, second: Suite, side: str, tests: Collection[str] = ()) -> None:
    if differing := _differing(first, second, tests or Trial(first, second).tests):
        raise flaky(differing, side)


def flaky(tests: list[str], side: str) -> Undecided:
    return Undecided(
        "flaky",
        f"flaky: {some(tests)} did not end the same way in each run {side} the patch",
        "Make the test deterministic, or leave it out with --tests='--deselect ID'.",
    )
