"""The generic verifier: replay a default answer and certificate through the adapter's own rules.

It is not independent. It catches a faulty search or a spoiled file, but not faulty rules.
"""

import sys
from collections.abc import Callable, Hashable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from math import inf
from typing import Any

import anyio.lowlevel
from pydantic import NonNegativeInt, StrictStr

from reason_tree.contract import (
    CouldNotRun,
    Node,
    NoSolution,
    Record,
    Refuted,
    Rejected,
    Solved,
    Status,
    Stop,
    Verdict,
    Verifier,
)
from reason_tree.contract.objective import Number
from reason_tree.contract.plan_check import PlanCheck, PlanEvidence, refuse_commas
from reason_tree.contract.rules import Costs, Rules, own_extra
from reason_tree.contract.verdict import Flaw

_Node = Node[Any, Any]


_NOT_EXHAUSTIVE = CouldNotRun(
    "replay can prove this only where the adapter lists every action",
    "not_exhaustive",
    settle=["If `actions` lists them all, set `exhaustive = True` on the adapter."],
)


class Answer(Record):
    actions: list[StrictStr]


class Certificate(Record):
    replies: list[dict[str, NonNegativeInt]] | None = None
    """Against an opponent: each entry maps an action's text to the entry that follows it."""


def replay_verifier(
    problem_type: Any, open_adapter: Callable[[Any], AbstractAsyncContextManager[Any]]
) -> Verifier[Any]:
    async def verify(problem: Any, answer: Any, certificate: Any) -> Verdict:
        line = None if answer is None else Answer.model_validate(answer).actions
        has_costs = isinstance(certificate, dict) and "search" in certificate
        costed = PlanEvidence.model_validate(certificate) if has_costs else None
        plan = None if costed else Certificate.model_validate(certificate).replies
        async with open_adapter(problem) as adapter:
            rules: Rules[Any, Any] = Rules(adapter)
            if rules.calls_model:
                reason = "replay certifies nothing for an adapter that calls a model"
                return CouldNotRun(reason, "calls_model")
            try:
                root = await rules.root(problem)
                if costed:
                    return await _costed_verdict(rules, root, answer, costed)
                return await _Replay(rules, root, plan).verdict(line)
            except Flaw as flaw:
                return Rejected(*flaw.args)

    return Verifier("replay", problem_type, verify, independent=False, shares=["adapter"])


async def _costed_verdict(
    rules: Rules[Any, Any], root: _Node, answer: Any, evidence: PlanEvidence
) -> Verdict:
    if rules.adversarial:
        raise Flaw("a certificate with costs proves nothing against an opponent", "malformed")
    if not rules.exhaustive:
        if answer is None:
            return _NOT_EXHAUSTIVE
        evidence = evidence.model_copy(update={"search": None})
    verdict = await PlanCheck(_AdapterSpace(rules), root).verdict(answer, evidence, evidence.only)
    if not rules.exhaustive:
        if isinstance(verdict, Refuted):
            raise Flaw(verdict.claim, "unlisted_action")
        verdict = replace(verdict, settle=_NOT_EXHAUSTIVE.settle) if verdict.settle else verdict
    if isinstance(verdict, Rejected | CouldNotRun):
        return verdict
    claim = f"By the adapter's own rules, {verdict.claim[0].lower()}{verdict.claim[1:]}"
    if own_extra(rules.adapter, "bound") and isinstance(verdict, Solved | NoSolution):
        claim += " This trusts `bound` never to overestimate."
    return replace(verdict, claim=claim)


class _AdapterSpace:
    """The adapter's rules, as `PlanCheck` takes them. A state is a node."""

    def __init__(self, rules: Rules[Any, Any]) -> None:
        self.rules, self.costs = rules, Costs[Any, Any](rules.adapter)
        self.horizon = sys.maxsize if rules.horizon is None else rules.horizon

    async def successors(self, node: _Node) -> list[tuple[str, _Node, Number]]:
        await anyio.lowlevel.checkpoint()
        rules, state = self.rules, node.state
        if node.stop is not Stop.EXPAND or node.depth >= self.horizon:
            return []
        return [
            (
                rules.describe(state, each),
                await rules.child(node, each),
                self.costs.cost(state, each),
            )
            for each in await rules.list_actions(state)
        ]

    def identity(self, node: _Node) -> Hashable:
        key = self.rules.key
        return (key(node.state), self.rules.horizon and node.depth) if key else node

    def is_goal(self, node: _Node) -> bool:
        return node.check.status is Status.PASS

    def bound(self, node: _Node) -> Number:
        if node.stop is Stop.EXPAND:
            return self.costs.bound(node.state)
        return inf if node.stop is Stop.END else 0


def _actions(number: int) -> str:
    return f"{number} action{'s' * (number != 1)}"


class _Replay:
    def __init__(
        self, rules: Rules[Any, Any], root: _Node, plan: list[dict[str, int]] | None
    ) -> None:
        self.rules, self.root, self.plan = rules, root, plan or []
        self.horizon = sys.maxsize if rules.horizon is None else rules.horizon
        if rules.adversarial != bool(plan):
            raise Flaw(
                "a certificate lists replies if, and only if, there is an opponent", "malformed"
            )
        if any(to >= len(self.plan) for entry in self.plan for to in entry.values()):
            raise Flaw("the certificate points past its own end", "malformed")

    async def verdict(self, line: list[str] | None) -> Verdict:
        rules, basis = self.rules, "By the adapter's own rules,"
        if (line is None or rules.adversarial) and not rules.exhaustive:
            return _NOT_EXHAUSTIVE
        if line is None:
            await self._walk(winning=False)
            within = "" if rules.horizon is None else f" within {_actions(rules.horizon)}"
            verb = "forced" if rules.adversarial else "reached"
            return NoSolution(f"{basis} the goal cannot be {verb}{within}.")
        text = ", ".join(line) or "doing nothing"
        fault = await self._fault_in(line)
        if not rules.adversarial:
            if fault:
                return Refuted(f"{basis} {text} fails: {fault}.")
            return Solved(f"{basis} the goal is reached in {_actions(len(line))}: {text}.")
        if fault:  # Its first action may win all the same.
            raise Flaw(f"{text} fails: {fault}", "line_fails")
        entry = 0
        for action in line:
            if (entry := self.plan[entry].get(action, -1)) < 0:
                raise Flaw(f"{action} is not in the certificate", "uncovered")
        await self._walk(winning=True)
        return Solved(f"{basis} the goal is forced against every reply; one line is {text}.")

    async def _options(self, node: _Node) -> list[tuple[str, Any]]:
        await anyio.lowlevel.checkpoint()
        if node.stop is not Stop.EXPAND or node.depth >= self.horizon:
            return []
        actions = await self.rules.list_actions(node.state)
        return [(self.rules.describe(node.state, action), action) for action in actions]

    async def _fault_in(self, line: list[str]) -> str | None:
        node = self.root
        for step, text in enumerate(line, 1):
            options = await self._options(node)
            matches = [action for name, action in options if name == text]
            if any(match != matches[0] for match in matches):
                raise Flaw(f"several actions are written {text}", "ambiguous_action")
            if not matches:
                refuse_commas(text, (name for name, _ in options))
                fault = f"action {step}, {text}, is not available there"
                if not self.rules.exhaustive:
                    raise Flaw(fault, "unlisted_action")
                return fault
            node = await self.rules.child(node, matches[0])
        if node.check.status is Status.PASS:
            return None
        return node.check.note or "it does not end at the goal"

    async def _walk(self, winning: bool) -> None:
        """Follow the plan where the side being proved chooses, and every action elsewhere."""
        rules = self.rules
        finished: dict[Hashable, bool] = {}
        stack: list[tuple[_Node | None, int, Hashable]] = [(self.root, 0, None)]
        while stack:
            node, entry, mark = stack.pop()
            if node is None:
                finished[mark] = True
                continue
            if node.check.status is Status.PASS or node.stop is Stop.SUBMIT:
                if not (winning and node.check.status is Status.PASS):
                    raise Flaw(
                        "a branch that the certificate allows contradicts it", "contradicted"
                    )
                continue
            if rules.key:
                mark = rules.key(node.state), entry, rules.horizon and node.depth
                if mark in finished:
                    if winning and not finished[mark]:
                        raise Flaw("the certificate goes round in a circle", "cycle")
                    continue
                finished[mark] = False
                stack.append((None, entry, mark))
            options = await self._options(node)
            if winning and not options:
                raise Flaw("a branch ends short of the goal", "no_goal")
            follow = self.plan[entry] if self.plan else {}
            # A refutation need not list the last actions: all that matters is that none passes.
            last = not winning and node.depth == self.horizon - 1
            if not follow and (last or not self.plan):
                follow = {text: entry for text, _ in options}
            if options and rules.our_turn(node.state) == winning:
                # The answer's line may take any choice that a winning plan lists.
                options = [each for each in options if each[0] in follow][: None if winning else 1]
                if not options:
                    raise Flaw(
                        "the certificate has no legal choice at one of its turns", "no_choice"
                    )
            for text, action in options:
                if text not in follow:
                    raise Flaw(f"the certificate does not cover {text}", "uncovered")
                stack.append((await rules.child(node, action), follow[text], None))
