"""The one path: search, conclude, gate, and go on until something settles it."""

import os
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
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
    InputError,
    Model,
    Refuted,
    Rejected,
    Rejection,
    Result,
    Solved,
    Verdict,
    Verifier,
)
from reason_tree.contract.problem import has_changed
from reason_tree.contract.reading import nests_too_deep
from reason_tree.contract.rules import Rules, resolved
from reason_tree.run import checking, defaults
from reason_tree.run.problems import options_of
from reason_tree.run.propose.loop import CheckedAnswer
from reason_tree.run.report import Conclusion, RunLog, feedback, report
from reason_tree.run.settings import Settings
from reason_tree.search.chain import parse_chain, reads_costs, run_chain
from reason_tree.search.meter import Meter, OutOfBudget
from reason_tree.search.search import Kept, Search, Settled
from reason_tree.search.trace import Trace, tracing
from reason_tree.trust import gate, no_solution
from reason_tree.trust.plugins import load_verifier
from reason_tree.trust.serialization import jsonable, outside_files, root_of
from reason_tree.trust.threads import undisturbed

if TYPE_CHECKING:
    from reason_tree.llm import Client

P = TypeVar("P")
S = TypeVar("S")
A = TypeVar("A")

KEPT_REJECTIONS = 100
CORES = os.cpu_count() or 1
HERE = Path()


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
        own: Mapping[str, Any] | None = None,
    ) -> None:
        """`own` holds the caller's `model` or `proposer`, where that is an object."""
        self.domain, self.problem, self.own = domain, problem, own or {}
        self.options: Any = options or options_of(domain).model_construct()
        self.settings = settings or Settings()
        self.budget = self.settings.budget(domain.budget)
        self.jobs = self.settings.jobs or CORES
        self.model: Model | None = None
        self.propose = self.settings.propose
        self.rejections: list[Rejection] = []
        self.details: dict[str, Any] = {}
        self.meter = Meter(self.budget)
        root = root_of(problem)
        self.log = RunLog(domain.name, jsonable(problem, repr), root, self.budget, self.meter)
        self.log.warnings += warnings
        self._client: Client | None = None
        self.conclusion = Conclusion()
        self._trace: Trace | None = None
        self._checking = False
        self._side_stop = ""

    async def run(self, answer: Any = None) -> Result:
        """Solve the problem or, given an answer, check that."""
        if answer is not None and self.settings.takes_proposals:
            raise InputError("--proposer and --best-of are for solve", "usage", "proposer")
        await self.prepare(verifier_of(self.domain, self.options))
        async with AsyncExitStack() as stack:
            if self.settings.names_model:
                from reason_tree import llm

                limits = {"max_calls": self.budget.calls, "max_tokens": self.budget.tokens}
                settings = self.settings.model_copy(update=limits)
                connection = llm.connect(settings, self.meter, self.own.get("model"))
                self.model = self._client = await stack.enter_async_context(connection)
            if path := self.settings.trace:
                self._trace = stack.enter_context(tracing(path))
            with self._until_spent():
                if answer is not None:
                    await self._check(answer, paths=True)
                elif self.settings.takes_proposals:
                    await self._take_proposals()
                else:
                    await self._solve()
            result = self.result()
            if self._client and self.settings.narrate and not self.meter.interrupted:
                with self.meter.suspended(clock_runs=False):
                    result = await llm.narrate(self._client, result)
        return result

    async def prepare(self, verifier: Verifier[Any] | None) -> None:
        await self.interpret()
        self.log.verifier = verifier and gate.held_to(self.problem, verifier)

    async def interpret(self) -> None:
        """Have the domain write its guesses about the input into the problem."""
        if self.domain.interpret:
            problem = await self.interruptible(self.domain.interpret, self, clock_runs=False)
            if problem is not None and problem is not self.problem:
                self.problem, self.log.problem = problem, jsonable(problem, repr)

    async def attempt(self, answer: Any) -> None:
        """Check a model's answer. Nothing that it can write makes this raise."""
        try:
            await self._check("" if answer is None else answer, paths=False)
        except InputError as error:
            if not checking.is_about_the_answer(error) and await self.blames_the_problem(error):
                raise
            self.conclusion = checking.unreadable(error)
        except (Exception, SystemExit) as error:
            self.conclusion = checking.unreadable(error)
        self.log.ended = time.monotonic()

    async def blames_the_problem(self, error: InputError) -> bool:
        """Whether setting the problem up, with no answer, fails in the same way."""
        if error.code in ("missing_extra", "no_sandbox", "usage"):
            return True
        try:
            async with self.adapter() as adapter:
                await Rules(adapter).root(self.problem)
        except Exception as again:
            return str(again) == str(error)
        return False

    def result(self) -> Result:
        self._note_side_stop()
        usage = self._client.usage if self._client else None
        self.log.warnings += self._client.warnings if self._client else ()
        return report(self.log, self.conclusion, self.details, usage)

    def feedback(self) -> str:
        self._note_side_stop()
        return feedback(self.log, self.conclusion)

    def _note_side_stop(self) -> None:
        if self._side_stop and gate.label(self.conclusion.verdict)[0] == "unverified":
            self.log.stop(self._side_stop)

    def strategy(self) -> str:
        if self.settings.takes_proposals:
            return "proposer" if self.settings.proposer else "best-of"
        default = self.domain.strategy
        own = default if isinstance(default, str) else default(self)
        return own if own == TRY_ALL else self.settings.strategy or own

    def act(self, result: Result) -> None:
        is_solution = no_solution.as_searched(result) is result and result.outcome == "solved"
        if self.domain.act and is_solution and not self.meter.interrupted:
            with undisturbed():
                self.domain.act(self, result)

    def warn(self, message: str) -> None:
        self.log.warnings.append(message)

    async def explore(
        self,
        adapter: Adapter[Any, S, A],
        problem: Any,
        strategy: str,
        *,
        nodes: int | None = None,
        seconds: float | None = None,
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
            self.log.strategies[strategy] = None
        try:
            self._side_stop = await run_chain(search, strategy, nodes, seconds)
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
        self.log.strategies[chain] = None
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
                    self.log.stop(await run_chain(search, chain))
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
        candidate = verdict = None
        # In one block, so that what is concluded as the time runs out still reaches the verifier.
        with self.meter.suspended(clock_runs=True):
            candidate = await self.interruptible(conclude, self, finding)
            verdict = await self.examine(candidate) if candidate else None
        if self._trace and verdict:
            said = getattr(verdict, "claim", None) or getattr(verdict, "reason", None)
            self._trace.about(finding.best, "verdict", verdict=type(verdict).__name__, text=said)
        if candidate and provisional and isinstance(verdict, Solved | None):
            self.conclusion = Conclusion(candidate, verdict, candidate.tree or finding.tree())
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
        self.conclusion = Conclusion(candidate, verdict, tree)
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
        if not isinstance(self.conclusion.verdict, Solved):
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
        self.log.rejected += 1
        self.log.last_objection = objection
        return objection

    async def _take_proposals(self) -> None:
        from reason_tree.run.propose.sources import proposal_loop

        self.log.strategies[self.strategy()] = None
        self.meter.reproducible = False
        function = self.own.get("proposer")
        loop = proposal_loop(
            self, self.domain, self.settings, self.log, function, self._check_apart
        )
        self.conclusion = await loop.run()

    async def _check_apart(self, answer: Any, nodes: int) -> CheckedAnswer:
        """On a controller of its own, so that a wrong answer leaves nothing in the result."""
        if changed := next(filter(has_changed, outside_files(self.problem)), None):
            fix = "Have it work in a copy, and print its answer"
            raise InputError(f"the proposer changed {changed.location}. {fix}", "file_changed")
        seconds = max(self.meter.seconds_left, 1e-3) if self.budget.seconds else None
        share = {"proposer": None, "best_of": None, "max_nodes": nodes, "timeout": seconds}
        settings = self.settings.model_copy(update=share)
        apart = Controller(self.domain, self.problem, self.options, settings)
        apart.log.verifier = self.log.verifier
        await self.interruptible(apart.attempt, answer)
        self.meter.nodes = min(self.meter.nodes + apart.meter.nodes, self.meter.limit)
        self.meter.off_clock += apart.meter.off_clock
        if self.meter.interrupted:
            raise OutOfBudget("interrupt")
        if isinstance(apart.conclusion.verdict, Solved):
            self.details |= apart.details
        return CheckedAnswer(apart.conclusion, apart.feedback(), apart.log.warnings)

    async def _check(self, answer: Any, *, paths: bool) -> None:
        self._checking = True
        self.conclusion = await checking.check_answer(self, answer, paths=paths)
        candidate, verdict = self.conclusion.candidate, self.conclusion.verdict
        is_plan = self._checking and not (self.domain.judge or self.domain.conclude)
        may_stand = candidate and is_plan and not isinstance(verdict, Refuted)
        if candidate and may_stand and reads_costs(self.strategy()):
            await self.compare_with_best(candidate)

    async def search_alone(self) -> Conclusion:
        """Solve the problem with no model, to settle the answer "no solution"."""
        self._checking, self.model, self.propose = False, None, False
        await self._solve()
        return self.conclusion

    async def compare_with_best(self, candidate: Candidate) -> None:
        async with self.adapter() as adapter:
            finding = await self.interruptible(self.explore, adapter, self.problem, self.strategy())
        if finding:
            candidate = defaults.with_evidence(candidate, self._for_verifier(finding, False))
            verdict = await self.examine(candidate)
            if not self._keeps_its_answer(verdict, False):
                self.conclusion = Conclusion(candidate, verdict, finding.tree())

    async def examine(self, candidate: Candidate) -> Verdict | None:
        log = self.log
        if candidate.certificate is None or log.verifier is None:
            return None
        if nests_too_deep(candidate.certificate):  # Too deep even to turn into JSON.
            return gate.TOO_LARGE
        evidence = jsonable(candidate.answer), jsonable(candidate.certificate)
        verdict = await self.run_gate(log.verifier, log.problem, *evidence, root=log.root or HERE)
        if isinstance(verdict, CouldNotRun):
            self.meter.reproducible = False
        return verdict

    async def run_gate(self, *evidence: Any, root: Path) -> Verdict:
        with self.meter.suspended(clock_runs=False):
            return await gate.examine(*evidence, root=root, timeout=self.settings.verify_timeout)
        return CouldNotRun("the verifier was interrupted", "interrupted")

    async def interruptible(
        self, function: Callable[..., Any], *arguments: Any, clock_runs: bool = True
    ) -> Any:
        """Call into the domain. `None` if it was interrupted or ran out of model calls."""
        with self._until_spent(), self.meter.suspended(clock_runs=clock_runs):
            return await resolved(function(*arguments))
        return None

    @contextmanager
    def _until_spent(self) -> Iterator[None]:
        try:
            yield
        except OutOfBudget as out:
            self.log.stop(out.limit)
