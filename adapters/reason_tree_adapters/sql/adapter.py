"""Each branch is one query, and its transition runs it and the invariants on all the data."""

import re
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, NamedTuple

from reason_tree.contract import Check, Status, Stop
from reason_tree_verifiers.sql.problem import MAX_QUERIES, SqlProblem
from reason_tree_verifiers.sql.session import Session, Trial, row_text
from reason_tree_verifiers.sql.verify import Answer, Certificate, entries

FAILURES_IN_PROMPT = 6


def unfenced(text: str) -> str:
    """A query as a model writes it, or as it is pasted from one."""
    return re.sub(r"^```(?:sql)?|```$", "", text.strip(), flags=re.IGNORECASE).strip()


class Tried(NamedTuple):
    answer: Answer
    trial: Trial

    @property
    def note(self) -> str:
        if breach := self.trial.breach:
            more = f" and {breach.count - 1:,} more" if breach.count > 1 else ""
            return f"{self.trial.note}: {row_text(breach.columns, breach.rows[0])}{more}"
        return self.trial.note


State = SqlProblem | Tried


class Contest:
    """No branch is submitted alone: what a survivor is worth depends on all its rivals."""

    concurrency = batch = 1
    suggestion_tokens = 1024

    def __init__(
        self, problem: SqlProblem, session: Session, sample: int | None, submitted: str | None
    ) -> None:
        self.session, self._problem, self._sample = session, problem, sample
        self._submitted = submitted
        self._proposed: list[str] = []
        self.trials: dict[Answer, Trial] = {}
        """In the order tried. Each survivor was compared with the first."""

    def certificate(self) -> Certificate:
        return Certificate(submitted=self._submitted, proposed=self._proposed)

    def state(self, problem: SqlProblem) -> State:
        return problem

    async def actions(self, state: State) -> AsyncIterator[Answer]:
        if self._submitted is not None:
            yield (submitted := Answer(candidate=None, query=self._submitted))
            if self.trials[submitted].status != "survived":
                return
        answers = [entry.answer for entry in entries(self._problem, Certificate())]
        if rows := self._sample:
            rehearse = partial(self.session.whether, "rehearse")
            promising = {each for each in answers if await rehearse(each.query, rows)}
            answers.sort(key=lambda each: each not in promising)
        for answer in answers:
            yield answer

    async def transition(self, state: State, answer: Answer) -> Tried:
        if answer not in self.trials:
            survivors = (a.query for a, trial in self.trials.items() if trial.status == "survived")
            self.trials[answer] = await self.session.judge(answer.query, next(survivors, None))
            if answer.candidate is None and self._submitted is None:
                self._proposed.append(answer.query)
        return Tried(answer, self.trials[answer])

    def check(self, state: State) -> Check:
        if isinstance(state, SqlProblem):
            return Check()
        statuses = {"survived": Status.PASS, "undecided": Status.OPEN}
        return Check(statuses.get(state.trial.status, Status.FAIL), note=state.note)

    def stop(self, state: State, check: Check) -> Stop:
        return Stop.EXPAND if isinstance(state, SqlProblem) else Stop.END

    def describe(self, state: State, answer: Answer) -> str:
        return answer.candidate or answer.query

    def snapshot(self, state: State) -> dict[str, Any] | None:
        if isinstance(state, SqlProblem):
            return None
        return {"query": state.answer.query, **state.trial.model_dump(exclude_defaults=True)}

    def prompt(self, state: State) -> str:
        lines = ["Write a DuckDB SELECT query that answers a question.", "", "Tables:"]
        for table, columns in self.session.schema.items():
            lines.append(
                f"{table}({', '.join(f'{name} {kind}' for name, kind in columns.items())})"
            )
        lines += ["", "Its output will be saved as `result`, and these checks must find no row:"]
        for name, query in self._problem.invariant_queries().items():
            lines.append(f"{name}: {' '.join(query.split())}")
        failures = [Tried(*each) for each in self.trials.items() if each[1].status != "survived"]
        for failure in failures[-FAILURES_IN_PROMPT:]:
            lines += [
                "",
                f"This query is wrong, as it {failure.note}",
                failure.answer.query.strip(),
            ]
        lines += [
            "",
            f"Question: {self._problem.question}",
            "Each suggestion is one whole query, which reads only the tables listed at the top.",
        ]
        return "\n".join(lines)

    def parse(self, state: State, text: str) -> Answer | None:
        query = unfenced(text)
        if not query or len(self._proposed) == MAX_QUERIES:
            return None
        names = (name for name, own in self._problem.candidates.items() if own.strip() == query)
        if (name := next(names, None)) is not None:
            return Answer(candidate=name, query=self._problem.candidates[name])
        return Answer(candidate=None, query=query)
