"""The search space: a state is the project with some edits, and the results of its tests."""

import math
import time
from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from difflib import ndiff
from itertools import islice

from reason_tree.contract import (
    Check,
    GeneralExtras,
    InputError,
    ProposalExtras,
    Run,
    SlowStepExtras,
    Status,
    Stop,
    read_text,
)
from reason_tree_adapters.inputs.diffs import read_diff, write_diff
from reason_tree_adapters.repair import suggestions, templates
from reason_tree_adapters.repair.baseline import Baseline, take_baseline
from reason_tree_adapters.repair.pool import Variant, WorkerPool, can_swap
from reason_tree_adapters.repair.screening import Screener, Screening
from reason_tree_adapters.repair.source import Edit
from reason_tree_adapters.repair.survey import Survey
from reason_tree_adapters.repair.templates.site import Site
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.patches import Change, Changes
from reason_tree_verifiers.shared.pytest_runs.split import Split
from reason_tree_verifiers.shared.pytest_runs.suite import is_under
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided
from reason_tree_verifiers.shared.wording import count, some

FIRST_PAGE = 4000
"""Single edits tried before any is built on. A stack of two fits the tests by chance too easily."""
PAGE = 1000
RETRIES = 6
"""Edits on each page that ran out of time, and are tried again with more."""
LOOK_FOR_RIVALS = 1500
"""With `--rivals`, the edits that are tried after the first patch passes."""


@dataclass(frozen=True)
class PatchMove:
    """A template's edit, or a whole diff from a patch file or a model."""

    cost: float
    edit: tuple[Site, Edit] | None = None
    diff: str = ""
    name: str = ""
    patient: bool = False


WIDEN = PatchMove(0, name="try less likely edits")


@dataclass(frozen=True, eq=False)
class PatchState:
    changes: Changes
    check: Check
    screening: Screening | None = None
    """`None` if the changes were refused before any test ran."""
    page: int = 0
    obstacle: Undecided | None = None
    """At the root: why no patch can be screened."""

    @property
    def diff(self) -> str:
        return write_diff(self.changes)


@asynccontextmanager
async def open_adapter(run: Run[RepairProblem]) -> AsyncIterator["Repair"]:
    problem = run.problem
    check_only = ("require", "allow_test_change", "build", "env", "test_command")
    for name in ("base", "allow_test_changes", *check_only):
        if getattr(problem, name) != RepairProblem.model_fields[name].default:
            flag = f"--{name.replace('_', '-')}"
            raise InputError(f"{flag} is for `check`, which takes a given patch", "usage", name)
    given = {path.name: read_text(path) for path in run.options.patch}
    if len(given) < len(run.options.patch):
        given = {str(path): read_text(path) for path in run.options.patch}
    location = problem.project.location
    async with Sandbox.open(location, problem.python, problem.require_sandbox) as sandbox:
        run.details.update(sandbox.details)
        for warning in sandbox.warnings:
            run.warn(warning)
        baseline = await take_baseline(problem, sandbox)
        async with WorkerPool.open(sandbox, problem.tests, run.jobs) as pool:
            pool.startup, pool.ids = 10 + 20 * baseline.suite.startup, baseline.suite.ids
            adapter = Repair(run, pool, baseline, given)
            await adapter.survey_root()
            yield adapter


class Repair(
    GeneralExtras[PatchState, PatchMove], ProposalExtras[PatchState, PatchMove], SlowStepExtras
):
    suggestion_tokens = 768

    def __init__(
        self, run: Run[RepairProblem], pool: WorkerPool, baseline: Baseline, given: dict[str, str]
    ) -> None:
        self.run, self.pool, self.baseline, self.concurrency = run, pool, baseline, run.jobs
        check = Check(note=f"{count(len(baseline.targets), 'test')} to fix")
        self.root = PatchState({}, check, Screening(baseline.order, baseline.targets))
        moves = (PatchMove(-1 / (1 + _size(it)), diff=it, name=name) for name, it in given.items())
        self.given = sorted(moves, key=lambda move: move.cost)
        self._screeners: dict[frozenset[tuple[str, Change]], Screener] = {}
        self._diffs: dict[tuple[PatchState, PatchMove], PatchState] = {}
        """Whole diffs are screened once, and the model is told what became of them."""
        self._edits_left = self._until = math.inf
        self._steps, self._began = 0, time.monotonic()

    async def survey_root(self) -> None:
        try:
            survey = (await self._screener(self.root)).survey
        except Undecided as obstacle:
            self.root = PatchState({}, Check(Status.FAIL, 0, obstacle.message), obstacle=obstacle)
            return
        places = (f"{site.source.path}:{site.statement.lineno}" for _, site in survey.suspects)
        self.run.details["suspects"] = list(dict.fromkeys(places))[:10]
        if survey.unreadable:
            self.run.warn(f"No template was tried on {some(survey.unreadable)}: it does not parse.")

    @property
    def survey(self) -> Survey:
        """The traced run of the unchanged project."""
        return self._screeners[frozenset()].survey

    @property
    def passing_diffs(self) -> list[tuple[str, PatchState]]:
        """The patch files and suggestions that have passed so far, by name, the smallest first."""
        tried = sorted(self._diffs.items(), key=lambda it: (it[0][1].cost, it[0][1].name))
        return [(move.name, it) for (_, move), it in tried if it.check.status is Status.PASS]

    async def _screener(self, state: PatchState) -> Screener:
        if (key := frozenset(state.changes.items())) not in self._screeners:
            assert state.screening
            self._screeners[key] = await Screener.prepare(
                self.pool, self.baseline, state.changes, state.screening
            )
        return self._screeners[key]

    def state(self, problem: RepairProblem) -> PatchState:
        return self.root

    async def actions(self, state: PatchState) -> AsyncIterator[PatchMove]:
        if self._is_spent:
            return
        for move in self.given if state is self.root else ():
            yield move
        size, screener = PAGE if state.changes else FIRST_PAGE, await self._screener(state)
        edits = islice(templates.edits(screener.survey.suspects), state.page * size, None)
        page = []
        for site, edit in islice(edits, size):
            if self._is_spent:
                return
            self._edits_left -= 1
            page.append((site, edit))
            yield PatchMove(edit.cost, (site, edit))
        for site, edit in [each for each in page if each in screener.timed_out][:RETRIES]:
            yield PatchMove(edit.cost, (site, edit), patient=True)
        if next(edits, None):
            yield WIDEN

    async def transition(self, state: PatchState, move: PatchMove) -> PatchState:
        self._steps += 1
        if move is WIDEN:
            check = replace(state.check, score=state.check.score - 0.7)
            return replace(state, check=check, page=state.page + 1)
        if move.edit:
            return await self._child(state, move)
        if (state, move) not in self._diffs:
            self._diffs[state, move] = await self._child(state, move)
        return self._diffs[state, move]

    async def _child(self, state: PatchState, move: PatchMove) -> PatchState:
        try:
            changes = self._applied(state.changes, move)
        except InputError as error:
            return PatchState(state.changes, Check(Status.FAIL, 0, error.message))
        if move.diff and (refusal := self._refusal(changes)):
            return PatchState(changes, Check(Status.FAIL, 0, refusal))
        return await self._screened(state, move, changes)

    def _applied(self, changes: Changes, move: PatchMove) -> Changes:
        if not move.edit:
            return read_diff(move.diff, self.pool.sandbox.project, move.name, changes)
        source = move.edit[0].source
        change = changes.get(source.path, Change(source.content, None))
        try:
            return {**changes, source.path: change._replace(new=source.edited(move.edit[1]))}
        except UnicodeEncodeError:
            raise InputError("it does not fit the file's encoding") from None

    def _refusal(self, changes: Changes) -> str:
        suite, allowed = self.baseline.suite, self.run.problem.source or ["."]
        if tests := Split.of(changes, suite.test_files, suite.plugins).tests:
            return f"`solve` never changes tests, and this changes {some([*tests])}; use `check`"
        outside = [path for path in changes if not any(is_under(path, each) for each in allowed)]
        return f"it changes {some(outside)}, outside --source" if outside else ""

    async def _screened(self, parent: PatchState, move: PatchMove, changes: Changes) -> PatchState:
        screener = await self._screener(parent)
        variant, reach = Variant(changes, explains=not move.edit), None
        if move.edit:
            reach = screener.survey.warm.get(move.edit[0])
            if reach is not None and can_swap(*move.edit):
                variant = Variant(changes, parent.changes, move.edit)
            else:
                reach = list(screener.survey.tests)
        screening = await screener.screen(variant, reach, move.patient or not move.edit)
        if screening.hung and move.edit:
            screener.timed_out.add(move.edit)
        if not screening.progress:
            status, score = Status.FAIL, 0.0
        elif not screening.failing:
            status, score = Status.PASS, 10 - move.cost / 10
            if self.run.options.rivals:
                self._leave_room_to_compare()
        else:
            # Tests that never run the edited function fail for another bug, so go on to that now.
            apart = reach is not None and screening.failing.isdisjoint(reach)
            penalty = 0 if apart or move.diff else 1 + move.cost / 100
            status, score = Status.OPEN, parent.check.score + screening.progress - penalty
        return PatchState(changes, Check(status, round(score, 6), screening.note), screening)

    def _leave_room_to_compare(self) -> None:
        """After the first patch that passes, half of the budget that is left goes to rivals."""
        budget, now = self.run.budget, time.monotonic()
        if self._edits_left == math.inf:
            self._edits_left = min(LOOK_FOR_RIVALS, ((budget.nodes or math.inf) - self._steps) / 2)
            self._until = (now + self._began + (budget.seconds or math.inf)) / 2

    @property
    def _is_spent(self) -> bool:
        return self._edits_left < 1 or time.monotonic() > self._until

    def check(self, state: PatchState) -> Check:
        return state.check

    def stop(self, state: PatchState, check: Check) -> Stop:
        return Stop.usual(check)

    def key(self, state: PatchState) -> Hashable:
        """Of the edits that leave the same tests failing, only the most natural is built on."""
        screening = state.screening
        if not screening or not screening.failing or not (screening.progress or not state.changes):
            return state.diff, "" if screening else state.check.note
        return screening.failing, screening.further, state.page

    def describe(self, state: PatchState, move: PatchMove) -> str:
        if not move.edit:
            return move.name
        source, edit = move.edit[0].source, move.edit[1]
        start = source.text.rfind("\n", 0, edit.start) + 1
        end = source.text.find("\n", edit.end) + 1 or len(source.text)
        old = source.text[start:end]
        new = source.text[start : edit.start] + edit.text + source.text[edit.end : end]
        line = source.text.count("\n", 0, start) + 1
        return f"{source.path}:{line} {_summary(old, new)}"

    def snapshot(self, state: PatchState) -> dict[str, object]:
        results = state.screening.results if state.screening else ()
        error = state.screening.error if state.screening else ""
        return {"diff": state.diff[:20_000], "tests": results, "error": error}

    def prompt(self, state: PatchState) -> str:
        assert state.screening
        suite, failing = self.baseline.suite, state.screening.failing
        tried = [f"{move.name}: {after.check.note}" for (_, move), after in self._diffs.items()]
        tried += [f"{each.candidate.text}: {each.reason}" for each in self.run.rejections]
        return suggestions.prompt(self.survey, suite, state.changes, failing, tried)

    def parse(self, state: PatchState, text: str) -> PatchMove | None:
        diff = suggestions.as_diff(self.survey, state.changes, text)
        if not diff:
            return None
        added = [line[1:].strip() for line in _changed_lines(diff) if line.startswith("+")]
        return PatchMove(0, diff=diff, name=f"model: {'; '.join(added)[:120] or 'delete lines'}")


def _changed_lines(diff: str) -> Iterator[str]:
    lines = (line for line in diff.splitlines() if line.startswith(("+", "-")))
    return (line for line in lines if not line.startswith(("+++ ", "--- ")))


def _size(diff: str) -> int:
    return sum(map(len, _changed_lines(diff)))


def _summary(old: str, new: str) -> str:
    changes = list(ndiff(old.splitlines(), new.splitlines()))
    removed, added = (" ".join(c[2:].strip() for c in changes if c[0] == sign) for sign in "-+")
    if removed == added:
        return f"move `{added}`"
    if not added:
        return f"delete `{removed}`"
    return f"`{added}`" if removed else f"insert `{added}`"
