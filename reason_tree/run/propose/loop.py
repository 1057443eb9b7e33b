"""Ask for answers, check each, tell the proposer why it failed, and stop at a verified one."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, NamedTuple

from reason_tree.contract import Branch, Candidate, Gap, NoSolution, Reason, Refuted, Solved
from reason_tree.run.report import Conclusion, RunLog
from reason_tree.search.meter import OutOfBudget
from reason_tree.trust import gate, no_solution
from reason_tree.trust.wording import brief

MAX_FAILURES = 3
"""A proposer that fails so many times in a row is not called again."""

Objection = dict[str, Any]
Proposer = Callable[[list[Objection], int], Awaitable[list[Any]]]
"""From the objections so far, and how many answers are still wanted. An empty list gives up."""


class ProposerFailed(Exception):
    """It crashed, hung or wrote too much. That costs a turn, and says nothing of the problem."""


class CheckedAnswer(NamedTuple):
    conclusion: Conclusion
    feedback: str
    warnings: list[str]


class ProposalLoop:
    def __init__(
        self,
        propose: Proposer,
        check: Callable[[Any, int], Awaitable[CheckedAnswer]],
        log: RunLog,
        turns: int,
        *,
        feedback: bool,
    ) -> None:
        """`check` gets an answer, and its share of the nodes for any search that it needs."""
        self._propose, self._check, self._log = propose, check, log
        self._turns, self._feedback = turns, feedback
        self._objections: list[Objection] = []
        self._checked: dict[str, CheckedAnswer] = {}
        self._tree = Branch("")
        self._undecided: CheckedAnswer | None = None
        self._failures: list[str] = []

    async def run(self) -> Conclusion:
        try:
            while self._turns and (answers := await self._ask()) is not None:
                for answer in answers[: self._turns]:
                    if settled := await self._try(answer):
                        return settled
        except OutOfBudget as out:
            self._log.stop(out.limit)
        self._log.stop("exhausted" if self._turns else "answers")
        return self._unsettled()

    async def _ask(self) -> list[Any] | None:
        meter = self._log.meter
        await meter.pause()
        try:
            with meter.allow():
                told = self._objections if self._feedback else []
                answers = await self._propose(told, self._turns)
        except ProposerFailed as failure:
            self._log.warnings.append(f"The proposer failed: {str(failure).rstrip('.')}.")
            self._failures.append(str(failure))
            self._turns -= 1
            return [] if len(self._failures) < MAX_FAILURES else None
        self._failures.clear()
        return answers or None

    async def _try(self, answer: Any) -> Conclusion | None:
        log, meter, key = self._log, self._log.meter, repr(answer)
        await meter.count()
        if key not in self._checked:
            share = max(1, (meter.limit - meter.nodes) // self._turns)
            self._checked[key] = await self._check(answer, share)
        self._turns -= 1
        checked = self._checked[key]
        candidate, verdict = checked.conclusion.candidate, checked.conclusion.verdict
        denial = candidate and no_solution.evidence(candidate.answer, candidate.certificate)
        # The refutation of "no solution" quotes one, which the proposer would only hand back.
        why = (
            "There is a solution." if denial and isinstance(verdict, Refuted) else checked.feedback
        )
        branch = Branch(brief(str(answer), 200), "rejected", brief(why, 500))
        self._tree.children.append(branch)
        if candidate and isinstance(verdict, Solved | NoSolution):
            branch.fate, branch.note = "survived", ""
            if denial:
                candidate = replace(candidate, answer=None, certificate=denial[1], text=None)
                verdict = NoSolution(verdict.claim, details=verdict.details)
            log.warnings += checked.warnings
            return Conclusion(candidate, verdict, self._tree)
        is_guess = verdict is None and candidate and candidate.answer is not None and not denial
        if isinstance(verdict, Gap) or (is_guess and not self._undecided):
            self._undecided = checked
        log.rejected += 1
        log.last_objection = why
        details = dict(verdict.details) if verdict and not denial else {}
        outcome = gate.label(verdict)[1]
        objection = {"answer": answer, "outcome": outcome, "feedback": why, "details": details}
        self._objections.append(objection)
        return None

    def _unsettled(self) -> Conclusion:
        if self._undecided:
            self._log.warnings += self._undecided.warnings
            return replace(self._undecided.conclusion, tree=self._tree)
        reason, settle = None, []
        if self._failures:
            reason = Reason(code="proposer_failed", message=self._failures[-1])
            settle = ["Mend the proposer, and run this again."]
        elif self._log.stopped_by == "exhausted":
            last = f" (last: {self._log.last_objection})" * bool(self._objections)
            reason = Reason(code="gave_up", message=f"the proposer had no more answers{last}")
            settle = ["Have the proposer give another answer."]
        return Conclusion(Candidate(None, reason=reason, settle=settle), None, self._tree)
