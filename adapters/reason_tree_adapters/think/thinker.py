"""The calls of a Tree of Thoughts: make thoughts, then rate them. Nothing here is evidence."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any, Literal, NamedTuple

import anyio
from pydantic import BaseModel, ConfigDict, Field, create_model

from reason_tree.contract import Model, ModelError, Run
from reason_tree_adapters.think.read import Options
from reason_tree_verifiers.shared.tasks import gather
from reason_tree_verifiers.think.problem import Question

SHOWN_REJECTIONS = 6
LONGEST_GRAMMAR = 1000
"""The longest `maxLength` to ask for: a server builds a grammar rule for each character."""


class Thought(NamedTuple):
    text: str
    answer: str | None = None
    rating: float | None = None
    """From 0 to 1. `None` if it was not rated."""
    remark: str = ""

    def __str__(self) -> str:
        return self.text if self.answer is None else f"Answer: {self.answer}"


class _Reply(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


class Thinker:
    def __init__(self, run: Run[Question], model: Model) -> None:
        self.run, self.model, self.question = run, model, run.problem
        self.options: Options = run.options
        self.failures: list[str] = []
        self.ballots: list[int] = []
        """The place in the list that each vote went to."""
        self._limit = anyio.Semaphore(self.options.concurrency)

    async def generate(self, path: Sequence[Thought], final: bool) -> list[Thought]:
        options = self.options
        fields: dict[str, Any] = {"thought": _text(options.step_length)}
        form = 'the "thought" that finishes the work' if final else 'one next step as its "thought"'
        form += f", in at most {options.step_length} characters"
        context = self._context(path)
        if final:
            fields["answer"] = (str, Field(min_length=1))
            form += ', and the final "answer" alone, in the form that the problem asks for'
        elif self.question.step:
            context += f"\n\nOne step is: {self.question.step}"
        step = create_model("Step", __base__=_Reply, **fields)
        tokens = options.step_length * len(fields) + 20

        if options.generate == "sample":
            ask = partial(self._ask, f"{context}\n\nReply in JSON with {form}.", step, tokens)
            steps = await gather([ask] * options.branching)
        else:
            count = options.branching
            size: dict[str, Any] = {"minItems": count, "maxItems": count}
            listed: Any = list.__class_getitem__(step)
            schema = create_model("Steps", candidates=(listed, Field(json_schema_extra=size)))
            task = (
                f'Reply in JSON with {count} "candidates". They are alternatives, not a sequence, '
                f"so make them differ. Each has {form}."
            )
            reply = await self._ask(f"{context}\n\n{task}", schema, tokens * count)
            steps = reply.candidates[:count] if reply else []
        return [Thought(each.thought, getattr(each, "answer", None)) for each in steps if each]

    async def rate(self, path: Sequence[Thought], thoughts: list[Thought]) -> list[Thought]:
        if self.options.evaluate == "vote":
            return await self._vote(path, thoughts) if len(thoughts) > 1 else thoughts
        return await gather([partial(self._value, path, thought) for thought in thoughts])

    async def _value(self, path: Sequence[Thought], thought: Thought) -> Thought:
        task = (
            f"{self._context(path)}\n\nCandidate: {_written(thought)}\n\n{self._criteria()} "
            'Reply in JSON with a short "reason" and a "score" from 0 (wrong) to 10 (sure).'
        )
        verdicts = await self._opinions([task] * self.options.samples, "score", range(11))
        if not (valid := [verdict for verdict in verdicts if verdict]):
            return thought
        rating = fmean(verdict.score for verdict in valid) / 10
        return thought._replace(rating=rating, remark=valid[0].reason)

    async def _vote(self, path: Sequence[Thought], thoughts: list[Thought]) -> list[Thought]:
        """Rotate the candidates on each ballot, to offset a model's position bias."""
        count, tasks = len(thoughts), []
        for turn in range(self.options.samples):
            listed = "\n".join(
                f"Candidate {place + 1}: {_written(thoughts[(place + turn) % count])}"
                for place in range(count)
            )
            tasks.append(
                f"{self._context(path)}\n\n{listed}\n\n{self._criteria()} Reply in JSON with a "
                'short "reason" and the number of the "best" candidate.'
            )
        votes: Counter[int] = Counter()
        remarks: dict[int, str] = {}
        for turn, ballot in enumerate(await self._opinions(tasks, "best", range(1, count + 1))):
            if ballot:
                chosen = (ballot.best - 1 + turn) % count
                votes[chosen] += 1
                remarks.setdefault(chosen, ballot.reason)
                self.ballots.append(ballot.best)
        if not votes:
            return thoughts
        return [
            thought._replace(rating=votes[index] / votes.total(), remark=remarks.get(index, ""))
            for index, thought in enumerate(thoughts)
        ]

    async def _opinions(self, tasks: list[str], key: str, choices: range) -> list[Any]:
        length = min(self.options.step_length, 240)
        fields: dict[str, Any] = {"reason": _text(length), key: (Literal[tuple(choices)], ...)}
        schema = create_model("Judgment", __base__=_Reply, **fields)
        return await gather([partial(self._ask, task, schema, length + 40) for task in tasks])

    async def _ask(self, prompt: str, schema: type[BaseModel], tokens: int) -> Any:
        """The reply, or `None`: one bad call costs one thought or rating, not the search."""
        system, temperature = self.options.system, self.options.temperature
        async with self._limit:
            try:
                return await self.model.ask(
                    prompt, schema, system=system, temperature=temperature, max_tokens=tokens
                )
            except ModelError as error:
                self.failures.append(str(error))
                return None

    def _context(self, path: Sequence[Thought]) -> str:
        parts = [f"Problem: {self.question.question}"]
        if path:
            steps = (f"{number}. {thought.text}" for number, thought in enumerate(path, 1))
            parts.append("\n".join(["Steps so far:", *steps]))
        if rejections := self.run.rejections[-SHOWN_REJECTIONS:]:
            lines = ["A checker rejected these answers. Find the mistake, and do not repeat them:"]
            for rejection in rejections:
                why = rejection.details.get("check_output", "")[-400:] or "it gave no reason"
                lines.append(f"- {rejection.candidate.answer['text'][:400]} ({why})")
            parts.append("\n".join(lines))
        return "\n\n".join(parts)

    def _criteria(self) -> str:
        criteria = self.question.criteria or "Is it correct, and does it lead to a solution?"
        return f"Judge by these criteria: {criteria}"


def _text(length: int) -> Any:
    """A string field. The length only guides the server: a longer reply is still accepted."""
    limit: dict[str, Any] = {"maxLength": length} if length <= LONGEST_GRAMMAR else {}
    return str, Field(json_schema_extra=limit)


def _written(thought: Thought) -> str:
    return f"{thought.text} Final answer: {thought.answer}" if thought.answer else thought.text
