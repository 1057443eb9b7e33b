"""The search space: a state is the project with some edits, and its check is a run of the tests."""

from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from difflib import ndiff
from itertools import islice

from reason_tree.contract import Check, InputError, Run, Status, Stop, read_text
from reason_tree_adapters.repair import suggestions, templates
from reason_tree_adapters.repair.baseline import Baseline, take_baseline
from reason_tree_adapters.repair.pool import Pool, Variant, can_swap
from reason_tree_adapters.repair.rivals import Rivalry
from reason_tree_adapters.repair.screening import Screener, Standing
from reason_tree_adapters.repair.source import Edit
from reason_tree_adapters.repair.templates.site import Site
from reason_tree_verifiers.repair.problem import RepairProblem, is_under
from reason_tree_verifiers.repair.suite import Runner
from reason_tree_verifiers.shared import patches
from reason_tree_verifiers.shared.patches import Change, Changes
from reason_tree_verifiers.shared.pytest_runs.split import Split
from reason_tree_verifiers.shared.sandbox import Sandbox, Undecided
from reason_tree_verifiers.shared.wording import count, some

FIRST_PAGE = 4000
"""Single edits tried before any is built on. A stack of two fits the tests by chance too easily."""
PAGE = 1000
RETRIES = 6
"""Edits on each page that ran out of time, and are tried again with more."""
LOOK_FOR_RIVALS = 1500


@dataclass(frozen=True)
class Move:
    """A template's edit, or a whole diff from a patch file or a model."""

    cost: float
    edit: tuple[Site, Edit] | None = None
    diff: str = ""
    name: str = ""
    patient: bool = False


WIDEN = Move(0, name="try less likely edits")


@dataclass(eq=False)
class State:
    changes: Changes
    move: Move | None = None
    page: int = 0
    refusal: str = ""
    _parent: "State | None" = field(default=None, repr=False)
    _standing: Standing | None = field(default=None, repr=False)
    _score: float = field(default=0, repr=False)
    _screener: Screener | None = field(default=None, repr=False)

    @property
    def diff(self) -> str:
        return patches.render(self.changes)


@asynccontextmanager
async def open_adapter(run: Run[RepairProblem]) -> AsyncIterator["Repair"]:
    problem = run.problem
    for name in ("base", "allow_test_changes"):
        if getattr(problem, name):
            flag = f"--{name.replace('_', '-')}"
            raise InputError(f"{flag} is for `check`, which judges a given patch", "usage", name)
    given = {path.name: read_text(path) for path in run.options.patch}
    if len(given) < len(run.options.patch):
        given = {str(path): read_text(path) for path in run.options.patch}
    location = problem.project.location
    async with Sandbox.open(location, problem.python, problem.require_sandbox) as sandbox:
        run.details.update(sandbox.details)
        for warning in sandbox.warnings:
            run.warn(warning)
        baseline = await take_baseline(Runner(sandbox, problem))
        async with Pool.open(sandbox, problem, run.jobs) as pool:
            pool.startup = 10 + 20 * baseline.suite.startup
            adapter = Repair(run, pool, baseline, given)
            await adapter.prepare()
            yield adapter


class Repair:
    suggestion_tokens = 768

    def __init__(
        self, run: Run[RepairProblem], pool: Pool, baseline: Baseline, given: dict[str, str]
    ) -> None:
        self.run, self.pool, self.baseline, self.concurrency = run, pool, baseline, run.jobs
        self.root = State({}, _standing=Standing(baseline.order, baseline.targets))
        self.given = sorted(
            (Move(-1 / (1 + _size(diff)), diff=diff, name=name) for name, diff in given.items()),
            key=lambda move: move.cost,
        )
        self.obstacle: Undecided | None = None
        self.allowance: int | None = None
        """How many more edits to offer, once a patch passes and only its rivals are wanted."""
        self.tried: dict[Move, Check] = {}
        """What became of each whole diff."""
        self.rivalry: Rivalry | None = None
        self._hung: set[Move] = set()

    async def prepare(self) -> None:
        try:
            survey = (await self.screener(self.root)).survey
        except Undecided as obstacle:
            self.obstacle = obstacle
            return
        places = (f"{site.source.path}:{site.statement.lineno}" for _, site in survey.suspects)
        self.run.details["suspects"] = list(dict.fromkeys(places))[:10]
        if survey.unreadable:
            self.run.warn(f"No template was tried on {some(survey.unreadable)}: it does not parse.")

    async def screener(self, state: State) -> Screener:
        if state._screener is None:
            assert state._standing
            state._screener = await Screener.prepare(
                self.pool, self.baseline, state.changes, state._standing, self.run.options.rivals
            )
        return state._screener

    def state(self, problem: RepairProblem) -> State:
        return self.root

    async def actions(self, state: State) -> AsyncIterator[Move]:
        if self.allowance == 0:
            return
        for move in self.given if state is self.root else ():
            yield move
        size = PAGE if state.changes else FIRST_PAGE
        suspects = (await self.screener(state)).survey.suspects
        edits = islice(templates.edits(suspects), state.page * size, None)
        page = []
        for site, edit in islice(edits, size):
            if self.allowance is not None:
                if self.allowance == 0:
                    return
                self.allowance -= 1
            page.append(Move(edit.cost, (site, edit)))
            yield page[-1]
        for move in [each for each in page if each in self._hung][:RETRIES]:
            yield replace(move, patient=True)
        if next(edits, None):
            yield WIDEN

    def transition(self, state: State, move: Move) -> State:
        if move is WIDEN:
            return replace(state, move=move, page=state.page + 1, _score=state._score - 0.7)
        if move.edit:
            source = move.edit[0].source
            change = state.changes.get(source.path, Change(source.content, None))
            try:
                change = change._replace(new=source.edited(move.edit[1]))
            except UnicodeEncodeError:
                return State(state.changes, move, refusal="it does not fit the file's encoding")
            return State({**state.changes, source.path: change}, move, _parent=state)
        try:
            changes = patches.apply(move.diff, self.pool.sandbox.project, move.name, state.changes)
        except InputError as error:
            return State(state.changes, move, refusal=error.message)
        return State(changes, move, refusal=self._refusal(changes), _parent=state)

    def _refusal(self, changes: Changes) -> str:
        suite, allowed = self.baseline.suite, self.run.problem.source or ["."]
        if tests := Split.of(changes, suite.test_files, suite.plugins).tests:
            return f"`solve` never changes tests, and this changes {some([*tests])}; use `check`"
        outside = [path for path in changes if not any(is_under(path, each) for each in allowed)]
        return f"it changes {some(outside)}, outside --source" if outside else ""

    async def check(self, state: State) -> Check:
        if self.obstacle:
            return Check(Status.FAIL, 0, self.obstacle.message)
        if state.move is None or state.move is WIDEN:
            assert state._standing
            return Check(
                Status.OPEN, state._score, count(len(state._standing.failing), "test") + " to fix"
            )
        check = Check(Status.FAIL, 0, state.refusal) if state.refusal else await self._screen(state)
        if state.move.diff:
            self.tried[state.move] = check
        return check

    async def _screen(self, state: State) -> Check:
        move, parent = state.move, state._parent
        assert move and parent
        screener = await self.screener(parent)
        variant, reach = Variant(state.changes), None
        if move.edit:
            reach = screener.survey.warm.get(move.edit[0])
            if reach is not None and can_swap(*move.edit):
                variant = Variant(state.changes, parent.changes, move.edit)
            else:
                reach = list(screener.survey.tests)
        standing = await screener.screen(variant, reach, move.patient or not move.edit)
        state._standing = standing
        if standing.hung:
            self._hung.add(move)
        if not standing.progress:
            return Check(Status.FAIL, 0, standing.note)
        if not standing.failing:
            return Check(Status.PASS, round(10 - move.cost / 10, 6), standing.note)
        # What still fails never runs the edited function: that is another bug, to go on to now.
        apart = reach is not None and standing.failing.isdisjoint(reach)
        gain = standing.progress - (0 if apart or move.diff else 1 + move.cost / 100)
        state._score = round(parent._score + gain, 6)
        return Check(Status.OPEN, state._score, standing.note)

    def stop(self, state: State, check: Check) -> Stop:
        return Stop.usual(check)

    def key(self, state: State) -> Hashable:
        """Of the edits that leave the same tests failing, only the most natural is built on."""
        standing = state._standing
        if not standing or not standing.failing or not (standing.progress or not state.changes):
            return state.diff, state.refusal
        return standing.failing, standing.further, state.page

    def describe(self, state: State, move: Move) -> str:
        if not move.edit:
            return move.name
        source, edit = move.edit[0].source, move.edit[1]
        start = source.text.rfind("\n", 0, edit.start) + 1
        end = source.text.find("\n", edit.end) + 1 or len(source.text)
        old = source.text[start:end]
        new = source.text[start : edit.start] + edit.text + source.text[edit.end : end]
        line = source.text.count("\n", 0, start) + 1
        return f"{source.path}:{line} {_summary(old, new)}"

    def snapshot(self, state: State) -> dict[str, object]:
        results = state._standing.results if state._standing else ()
        return {"diff": state.diff[:20_000], "tests": results}

    def prompt(self, state: State) -> str:
        assert self.root._screener and state._standing
        survey, failing = self.root._screener.survey, state._standing.failing
        tried = [f"{move.name}: {check.note}" for move, check in self.tried.items()]
        tried += [f"{each.candidate.text}: {each.reason}" for each in self.run.rejections]
        return suggestions.prompt(survey, self.baseline.suite, state.changes, failing, tried)

    def parse(self, state: State, text: str) -> Move | None:
        assert self.root._screener
        diff = suggestions.as_diff(self.root._screener.survey, state.changes, text)
        if not diff:
            return None
        added = [line[1:].strip() for line in _changed_lines(diff) if line.startswith("+")]
        return Move(0, diff=diff, name=f"model: {'; '.join(added)[:120] or 'delete lines'}")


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
    return (
        f"`{added}`"
        if removed and added
        else f"insert `{added}`"
        if added
        else f"delete `{removed}`"
    )
