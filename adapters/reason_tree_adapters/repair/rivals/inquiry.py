"""One patch, from the recording of its tests to the evidence for the verifier."""

import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any

import anyio

from reason_tree.contract import TRY_ALL, Branch, Run
from reason_tree_adapters.repair.rivals.contrast import Contrast
from reason_tree_adapters.repair.rivals.input_attacks import InputAttacks
from reason_tree_adapters.repair.rivals.opponent import Attacks, Opponent
from reason_tree_adapters.repair.rivals.reading import PatchCode, places
from reason_tree_adapters.repair.rivals.rival_attacks import RivalAttacks
from reason_tree_adapters.repair.rivals.workshop import Workshop
from reason_tree_verifiers.repair.certificate import PatchFinding, RivalSearch
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.calls.versions import Versions
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.pytest_runs.runner import progress
from reason_tree_verifiers.shared.sandbox import Sandbox
from reason_tree_verifiers.shared.tasks import task_group
from reason_tree_verifiers.shared.wording import some

RECORDING, INPUTS = 0.25, 0.45
"""Shares of the time: for the recording, and of what is then left, for inputs.

Inputs that this cuts short go on after the rivals.
"""
FEW_NODES = 10_000
"""A budget below this may be what ended the search."""
MAX_LISTED = 10
SAMPLES = 3


class Inquiry:
    def __init__(self, run: Run[RepairProblem], shop: Workshop, seconds: float) -> None:
        self.run, self.shop, self._end = run, shop, time.monotonic() + seconds
        self.tree = Branch("the patch", "survived")
        self.findings: list[PatchFinding] = []
        self.contrasts: list[Contrast] = []
        self.details: dict[str, Any] = {}
        """The lesser evidence, which changes no label."""
        self.warnings: list[str] = []

    @staticmethod
    @asynccontextmanager
    async def open(
        run: Run[RepairProblem], sandbox: Sandbox, patch: Changes, seconds: float
    ) -> AsyncIterator["Inquiry"]:
        problem = run.problem
        code = PatchCode(Versions(sandbox.project, patch, bool(problem.base)), problem.test_command)
        async with task_group() as group:
            yield Inquiry(run, Workshop(problem, sandbox, code, group), seconds)
            group.cancel_scope.cancel()

    @property
    def search(self) -> RivalSearch:
        shop = self.shop
        return RivalSearch(calls=shop.calls, programs=shop.programs, findings=self.findings)

    async def attack(self, with_mutants: bool = True) -> None:
        shop, problem = self.shop, self.run.problem
        if not (shop.code.atoms or shop.code.unread_code):
            return
        progress.info("the tests, to record their calls")
        with anyio.move_on_after(self._share(0.8)):
            await shop.record(self._share(RECORDING))
        if not shop.passing:
            self.warnings.append(
                "--rivals tried nothing, since it saw no test pass. If the tests are slow to "
                "start, raise --rivals-timeout."
            )
            return
        inputs = InputAttacks(shop)
        made_every_call, is_whole = await self._explore(inputs, INPUTS), shop.recorded_all
        rivals = RivalAttacks(inputs, asks_for_fix=problem.require == "fix")
        for attacks in rivals.rounds():
            if not inputs.findings:
                is_whole &= await self._explore(attacks, 1)
        if not (inputs.findings or made_every_call):
            made_every_call = await self._explore(inputs, 1)
        if with_mutants and not inputs.findings:
            await self._explore(rivals.mutants, 1)
        self.findings = list(inputs.findings.values())
        self.contrasts = list(inputs.corpus.contrasts.values())
        _number_repeats(self.tree, Counter())
        self.tree.children.sort(key=lambda it: it.fate != "refuted")
        self.tree.fate = "open" if self.findings else "survived"
        self.details = _lesser_evidence(rivals)
        self.warnings += (
            () if self.findings else _shortfalls(self.run, shop, is_whole and made_every_call)
        )

    def _share(self, share: float) -> float:
        return share * (self._end - time.monotonic())

    async def _explore(self, attacks: Attacks, share: float) -> bool:
        """Whether every attack was made."""
        found = await self.run.explore(Opponent(), attacks, TRY_ALL, seconds=self._share(share))
        self.tree.children += map(_as_opponent, found.tree().children)
        return found.kind == "exhausted"


def _as_opponent(branch: Branch) -> Branch:
    """A line that ends in a finding is marked all the way up, and comes first."""
    branch.opponent, branch.score = True, None
    branch.children = [_as_opponent(it) for it in branch.children]
    branch.children.sort(key=lambda it: it.fate != "refuted")
    branch.fate = branch.children[0].fate if branch.children else branch.fate
    return branch


def _number_repeats(branch: Branch, times: Counter[str]) -> None:
    """Two tests may end in the same call, and so give two attacks one name."""
    times[branch.action] += 1
    branch.action += f" ({times[branch.action]})" * (times[branch.action] > 1)
    for child in branch.children:
        _number_repeats(child, times)


def _lesser_evidence(rivals: RivalAttacks) -> dict[str, Any]:
    shop = rivals.shop
    unrun = [
        f"{source.path}:{node.lineno} {source.lines[node.lineno - 1].strip()[:100]}"
        for source, node in (shop.code.new_statements if shop.recorded_all and shop.lines else ())
        if not places(source, node) & shop.lines
    ]
    samples = {it.cut.gist: it for it in rivals.inputs.corpus.changed[:50]}
    return {
        "unrun_lines": unrun[:MAX_LISTED],
        "unneeded_parts": [it.name for it in rivals.unneeded[:MAX_LISTED]],
        "surviving_mutants": [it.name for it in rivals.surviving_mutants],
        "changed_calls": [
            {
                "call": it.cut.body[-300:],
                "before": it.outputs[1][:300],
                "after": it.outputs[0][:300],
            }
            for it in [*samples.values()][:SAMPLES]
        ],
    }


def _shortfalls(run: Run[RepairProblem], shop: Workshop, is_whole: bool) -> Iterator[str]:
    if not is_whole:
        is_tight = (run.budget.seconds or math.inf) < run.options.rivals_timeout
        limits = [
            "--timeout" if is_tight else "--rivals-timeout",
            *["--max-nodes"] * ((run.budget.nodes or math.inf) < FEW_NODES),
        ]
        yield f"The search for rivals was cut short. To let it go on, raise {' or '.join(limits)}."
    if shop.problem.test_command:
        yield "--rivals makes calls only under pytest. With --test-command it only tried rivals."
    elif not shop.calls:
        yield "--rivals could make no call of the changed code."
    if shop.code.unread_code:
        yield f"--rivals reads only Python, and not {some(shop.code.unread_code)}."
