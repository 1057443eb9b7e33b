"""The one path: search, conclude, gate, and go on until something settles it."""

import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
    suppress,
)
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel

from reason_tree.contract import (
    TRY_ALL,
    Adapter,
    Candidate,
    CouldNotRun,
    Domain,
    Finding,
    Model,
    Refuted,
    Rejected,
    Rejection,
    Result,
    Solved,
    Verdict,
    Verifier,
)
from reason_tree.contract.reading import collecting_warnings, nests_too_deep
from reason_tree.contract.rules import Rules, resolved
from reason_tree.run import defaults
from reason_tree.run.problems import options_of
from reason_tree.run.report import Conclusion, RunLog, report
from reason_tree.run.settings import Settings
from reason_tree.search.chain import parse_chain, reads_costs, run_chain
from reason_tree.search.meter import Meter, OutOfBudget
from reason_tree.search.search import Kept, Search, Settled
from reason_tree.search.trace import Trace, tracing
from reason_tree.trust import gate
from reason_tree.trust.plugins import load_verifier
from reason_tree.trust.serialization import jsonable, outside_files
from reason_tree.trust.threads import undisturbed

if TYPE_CHECKING:
    from reason_tree.llm import Client

P = TypeVar("P")
S = TypeVar("S")
A = TypeVar("A")

KEPT_REJECTIONS = 100


def verifier_of(domain: Domain[Any], options: BaseModel | None = None) -> Verifier[Any] | None:
    """The domain's verifier. Replay needs the options, since one may change the rules."""
    if domain.verifier != "replay":
        return domain.verifier or load_verifier(domain.name)
    from reason_tree.trust.replay import replay_verifier

    return replay_verifier(
        domain.problem, lambda problem: Controller(domain, problem, options).adapter()
    )


class Controller(Generic[P]):
    """The work on one problem. A domain sees it as the contract's `Run`."""

    def __init__(
        self,
        domain: Domain[P],
        problem: P,
        options: BaseModel | None = None,
        settings: Settings | None = None,
        warnings: Sequence[str] = (),
    ) -> None:
        self.domain, self.problem = domain, problem
        self.options: Any = options or options_of(domain).model_construct()
        self.settings = settings or Settings()
        self.budget = self.settings.budget(domain.budget)
        self.jobs = self.settings.jobs or os.cpu_count() or 1
        self.model: Model | None = None
        self.propose = self.settings.propose
        self.rejections: list[Rejection] = []
        self.details: dict[str, Any] = {}
        self.meter = Meter(self.budget)
        root = next((file.root for file in outside_files(problem)), None)
        self._log = RunLog(domain.name, jsonable(problem, repr), root, self.budget, self.meter)
        self._log.warnings += warnings
        self._client: Client | None = None
        self._conclusion = Conclusion()
        self._trace: Trace | None = None
        self._checking = False
        self._side_stop = ""

    async def run(self, answer: Any = None) -> Result:
        """Solve the problem or, given an answer, check that."""
        verifier = verifier_of(self.domain, self.options)
        await self.interpret()
        self._log.verifier = verifier and gate.held_to(self.problem, verifier)
        async with AsyncExitStack() as stack:
            if self.settings.names_model:
                from reason_tree import llm

                limits = {"max_calls": self.budget.calls, "max_tokens": self.budget.tokens}
                connection = llm.connect(self.settings.model_copy(update=limits), self.meter)
                self.model = self._client = await stack.enter_async_context(connection)
            if path := self.settings.trace:
                self._trace = stack.enter_context(tracing(path))
            with self._until_spent():
                await (self._solve() if answer is None else self._check(answer))
            if gate.label(self._conclusion.verdict)[0] == "unverified":
                self._log.stop(self._side_stop)
            usage = self._client.usage if self._client else None
            result = report(self._log, self._conclusion, self.details, usage)
            if self._client and self.settings.narrate and not self.meter.interrupted:
                with self.meter.suspended(clock_runs=False):
                    result = await llm.narrate(self._client, result)
        return result

    async def interpret(self) -> None:
        """Have the domain write its guesses about the input into the problem."""
        if self.domain.interpret:
            with self.meter.suspended(clock_runs=False):
                self.problem = await resolved(self.domain.interpret(self))
                self._log.problem = jsonable(self.problem, repr)

    def strategy(self) -> str:
        default = self.domain.strategy
        own = default if isinstance(default, str) else default(self)
        return own if own == TRY_ALL else self.settings.strategy or own

    def act(self, result: Result) -> None:
        if self.domain.act and result.outcome == "solved" and not self.meter.interrupted:
            with undisturbed():
                self.domain.act(self, result)

    def warn(self, message: str) -> None:
        self._log.warnings.append(message)

    async def explore(
        self, adapter: Adapter[Any, S, A], problem: Any, strategy: str, *, nodes: int | None = None
    ) -> Finding[S, A]:
        found: list[Finding[S, A]] = []

        async def hear(finding: Finding[S, A], provisional: bool) -> Kept:
            if provisional:
                return Kept()
            found.append(finding)
            raise Settled

        rules: Rules[S, A] = self._watched(Rules(adapter))
        root = await rules.root(problem)
        search = Search(rules, self.meter, root, self.budget.depth, hear, self._trace)
        if self._checking:  # `check` has no main search, so --strategy applies to side searches.
            if self.settings.strategy and strategy != TRY_ALL:
                share = sum(link.percent for link in parse_chain(strategy))
                nodes = nodes or (self.meter.limit - self.meter.nodes) * share // 100
                strategy = self.settings.strategy
            self._log.strategies[strategy] = None
        try:
            self._side_stop = await run_chain(search, strategy, nodes)
            await search.submit_incumbent()
        except Settled:
            return found[0]
        return search.finding("stopped")

    @asynccontextmanager
    async def adapter(self) -> AsyncIterator[Any]:
        async with AsyncExitStack() as stack:
            adapter: Any = self.domain.adapter(self)
            if not hasattr(adapter, "transition"):
                if isinstance(adapter, AbstractAsyncContextManager):
                    adapter = await stack.enter_async_context(adapter)
                elif isinstance(adapter, AbstractContextManager):
                    adapter = stack.enter_context(adapter)
            yield adapter

    async def _solve(self) -> None:
        chain = self.strategy()
        self._log.strategies[chain] = None
        with self.meter.setting_up() as set_up:
            async with self.adapter() as adapter:
                rules: Rules[Any, Any] = Rules(adapter)
                if self.propose and self._client:
                    from reason_tree.llm import proposing

                    rules = proposing(rules, self._client, self)
                rules = self._watched(rules)
                root = await rules.root(self.problem)
                set_up()
                search = Search(rules, self.meter, root, self.budget.depth, self._hear, self._trace)
                with suppress(Settled):
                    self._log.stop(await run_chain(search, chain))
                    await search.submit_incumbent()
                    await self._hear(search.finding("stopped"), False)
                if any(recorder.is_full for recorder, _ in search.certificates):
                    self.warn("The search outgrew its certificate, so it saw more than is proved.")

    def _watched(self, rules: Rules[S, A]) -> Rules[S, A]:
        return self._trace.watching(rules) if self._trace else rules

    async def _hear(self, finding: Finding[Any, Any], provisional: bool) -> str | Kept | None:
        """End the search with `Settled`, or let it go on, with the verifier's objection if any."""
        finding = self._for_verifier(finding, provisional)
        conclude = self.domain.conclude or defaults.conclude
        candidate = await self._interruptible(conclude, self, finding)
        verdict = await self._examine(candidate) if candidate else None
        if self._trace and verdict:
            said = getattr(verdict, "claim", None) or getattr(verdict, "reason", None)
            self._trace.about(finding.best, "verdict", verdict=type(verdict).__name__, text=said)
        if candidate and provisional and isinstance(verdict, Solved | None):
            self._conclusion = Conclusion(candidate, verdict, candidate.tree or finding.tree())
            return Kept()
        if self._keeps_its_answer(verdict, provisional):
            raise Settled
        if finding.kind == "exhausted" and finding.evidence and isinstance(verdict, Rejected):
            # A verifier with an argument of its own may take no evidence.
            return await self._hear(replace(finding, evidence=None), provisional)
        objection = None
        if candidate and isinstance(verdict, Rejected | Refuted):
            objection = self._note_rejection(candidate, verdict)
            if isinstance(verdict, Refuted):  # A refuted answer is not kept as a guess.
                candidate = verdict = None
        if finding.kind != "stopped" and (objection is not None or candidate is None):
            return objection
        tree = candidate.tree if candidate and candidate.tree else finding.tree()
        self._conclusion = Conclusion(candidate, verdict, tree)
        raise Settled

    def _for_verifier(self, finding: Finding[S, A], provisional: bool) -> Finding[S, A]:
        """Replay learns the question from the evidence. Any other verifier knows its own."""
        evidence = finding.evidence
        if self.domain.verifier == "replay":
            evidence = {"search": None} if provisional else evidence
        elif evidence:
            evidence = {name: part for name, part in evidence.items() if name != "only"}
        return replace(finding, evidence=evidence)

    def _keeps_its_answer(self, verdict: Verdict | None, provisional: bool) -> bool:
        """A verified answer outlasts the failure of its bound, or of a cheaper one's check."""
        if not isinstance(self._conclusion.verdict, Solved):
            return False
        if isinstance(verdict, CouldNotRun) or (isinstance(verdict, Rejected) and not provisional):
            self.warn(f"The answer is verified, but not that it is the best: {verdict.reason}.")
            return True
        return verdict is None and not provisional

    def _note_rejection(self, candidate: Candidate, verdict: Rejected | Refuted) -> str:
        objection = verdict.reason if isinstance(verdict, Rejected) else verdict.claim
        code = verdict.code if isinstance(verdict, Rejected) else "refuted"
        self.rejections.append(Rejection(candidate, objection, verdict.details, code))
        del self.rejections[:-KEPT_REJECTIONS]
        self._log.rejected += 1
        self._log.last_objection = objection
        return objection

    async def _check(self, answer: Any) -> None:
        self._checking = True
        verdict = None
        if not isinstance(answer, str):
            verdict = await self._examine(candidate := Candidate(answer, {}))
        if verdict is None or isinstance(verdict, Rejected | CouldNotRun):
            if verdict:
                self._conclusion = Conclusion(candidate, verdict)
            if not (read := await self._read(answer)):
                return
            candidate, verdict = read, await self._examine(read)
        self._conclusion = Conclusion(candidate, verdict, candidate.tree)
        own_answers = self.domain.judge or self.domain.conclude
        if not own_answers and not isinstance(verdict, Refuted) and reads_costs(self.strategy()):
            await self._compare_with_best(candidate)

    async def _read(self, answer: Any) -> Candidate | None:
        """Data that the verifier would not take as it is may still be readable as text."""
        if isinstance(answer, dict) and len(answer) == 1:
            [answer] = answer.values()
        if isinstance(answer, dict) and not self.domain.judge:
            return None
        with collecting_warnings() as warnings:
            read_answer = self.domain.judge or defaults.read_answer
            candidate: Candidate | None = await self._interruptible(read_answer, self, str(answer))
        self._log.warnings += warnings
        return candidate

    async def _compare_with_best(self, candidate: Candidate) -> None:
        async with self.adapter() as adapter:
            finding = await self._interruptible(
                self.explore, adapter, self.problem, self.strategy()
            )
        if finding:
            candidate = defaults.with_evidence(candidate, self._for_verifier(finding, False))
            verdict = await self._examine(candidate)
            if not self._keeps_its_answer(verdict, False):
                self._conclusion = Conclusion(candidate, verdict, finding.tree())

    async def _examine(self, candidate: Candidate) -> Verdict | None:
        log = self._log
        if candidate.certificate is None or log.verifier is None:
            return None
        if nests_too_deep(candidate.certificate):  # Too deep even to turn into JSON.
            return gate.TOO_LARGE
        with self.meter.suspended(clock_runs=False):
            verdict = await gate.examine(
                log.verifier,
                log.problem,
                jsonable(candidate.answer),
                jsonable(candidate.certificate),
                root=log.root or Path(),
                timeout=self.settings.verify_timeout,
            )
            if isinstance(verdict, CouldNotRun):
                self.meter.reproducible = False
            return verdict
        return CouldNotRun("the verifier was interrupted", "interrupted")

    async def _interruptible(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call into the domain. `None` if it was interrupted or ran out of model calls."""
        with self._until_spent(), self.meter.suspended(clock_runs=True):
            return await resolved(function(*arguments))
        return None

    @contextmanager
    def _until_spent(self) -> Iterator[None]:
        try:
            yield
        except OutOfBudget as out:
            self._log.stop(out.limit)
