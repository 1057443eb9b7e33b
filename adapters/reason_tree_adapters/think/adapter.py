"""Tree of Thoughts as a search space: a state is a line of thoughts, and the last one answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations
from statistics import fmean, median
from typing import Literal

from reason_tree.contract import Branch, Check, InputError, Node, Run, Status, Stop
from reason_tree_adapters.think.reading import Options
from reason_tree_adapters.think.thinker import Thinker, Thought
from reason_tree_verifiers.think.verify import Question

RETRY = Thought("try again, with what the check said")
"""An action beside each set of answers: it is reached only if the check rejects them all."""
UNRATED = 0.5
NEAR_COPY = 0.9
FLAT = 0.1


@dataclass(frozen=True, eq=False)
class Line:
    thoughts: tuple[Thought, ...] = ()
    retries: int = 0

    @property
    def answer(self) -> str | None:
        return self.thoughts[-1].answer if self.thoughts else None


class Think:
    def __init__(self, run: Run[Question]) -> None:
        if run.model is None:
            raise InputError(
                "think needs a model: give --model PROVIDER:NAME, or --model NAME --base-url URL, "
                'or set REASON_TREE_MODEL. The client comes with pip install ".[llm]"',
                "no_model",
                "model",
            )
        self.run, self.thinker = run, Thinker(run, run.model)
        self.options: Options = run.options
        self.checked = run.problem.check is not None
        self.depth = min(self.options.depth, run.budget.depth or self.options.depth)
        self.expansions = 0
        self.capped = False
        self.cut_short = False
        """Whether a budget of the controller's ended an expansion."""
        self.answers: set[str] = set()
        self.branches: dict[Line, list[tuple[Thought, Line]]] = {}
        """What was expanded. A strategy may forget a dead end, and here each is worth showing."""
        self.ratings: list[float] = []
        self.copies: list[bool] = []
        """For each pair of sibling thoughts, whether they are near copies."""
        self._offered: dict[Line, list[Thought]] = {}

    @property
    def pruned(self) -> bool:
        return any(self._pruned(line) for below in self.branches.values() for _, line in below)

    def state(self, problem: Question) -> Line:
        return Line()

    async def actions(self, line: Line) -> list[Thought]:
        if line in self._offered:
            return self._offered[line]
        left = self.options.max_expansions - self.expansions
        if not left:
            self.capped = True
            return []
        self.expansions += 1
        self.cut_short = True
        thoughts = self._offered[line] = await self._expand(line, left)
        self.cut_short = False
        return thoughts

    async def _expand(self, line: Line, left: int) -> list[Thought]:
        final = len(line.thoughts) + 1 >= self.depth or (left == 1 and not self.answers)
        thoughts = self._distinct(await self.thinker.generate(line.thoughts, final))
        if final and self.checked:  # The check will judge these, so no opinion is needed.
            return thoughts + [RETRY] * (line.retries < self.options.retries)
        thoughts = await self.thinker.rate(line.thoughts, thoughts)
        self.ratings += [thought.rating for thought in thoughts if thought.rating is not None]
        return thoughts

    def transition(self, line: Line, thought: Thought) -> Line:
        after = Line((*line.thoughts, thought), line.retries)
        if thought is RETRY:
            after = Line(line.thoughts, line.retries + 1)
        self.branches.setdefault(line, []).append((thought, after))
        return after

    def check(self, line: Line) -> Check:
        """The model's opinion can order and prune branches. It never fails or passes one."""
        return Check(Status.OPEN, self._score(line))

    def stop(self, line: Line, check: Check) -> Stop:
        if self._pruned(line):
            return Stop.END
        return Stop.EXPAND if line.answer is None else Stop.SUBMIT

    def describe(self, line: Line, thought: Thought) -> str:
        return thought.text if thought.answer is None else f"Answer: {thought.answer}"

    def tree(self, chosen: Node[Line, Thought]) -> Branch:
        """No branch is `refuted`: only the check can turn one down."""
        surviving = [node.state for node in chosen.path]
        objections = {
            each.candidate.answer["text"]: each.details.get("check_output") or each.reason
            for each in self.run.rejections
        }

        def below(parent: Line) -> Iterator[Branch]:
            for thought, line in self.branches.get(parent, []):
                if thought is RETRY and line not in self.branches:
                    continue
                notes = [f"pruned below {self.options.threshold:g}"] * self._pruned(line)
                notes += [f"the model: {thought.remark}"] * bool(thought.remark)
                fate: Literal["survived", "open", "rejected"] = (
                    "survived" if line in surviving else "open"
                )
                if thought.answer in objections:
                    fate, notes = "rejected", [objections[thought.answer][-400:]]
                score = None if thought.rating is None else round(self._score(line), 3)
                action, note = self.describe(parent, thought), "; ".join(notes)
                yield Branch(action, fate, note, score, thought.text, children=list(below(line)))

        return Branch("start", "survived", children=list(below(surviving[0])))

    def report(self) -> None:
        """Put how the model behaved into the result."""
        run, ratings, ballots = self.run, self.ratings, self.thinker.ballots
        run.details["expansions"] = self.expansions
        if ratings:
            spread = {"low": min(ratings), "median": median(ratings), "high": max(ratings)}
            spread = {name: round(rating, 3) for name, rating in spread.items()}
            run.details["scores"] = {"count": len(ratings)} | spread
        alike = len(ratings) > 1 and max(ratings) - min(ratings) < FLAT
        if alike or (len(ballots) > 2 and len(set(ballots)) == 1):
            how = (
                "rated everything alike" if alike else "always voted for the same place in the list"
            )
            run.warn(f"The evaluator {how}, so the scores say little. Try sharper --criteria.")
        if self.copies and fmean(self.copies) >= 0.5:
            run.warn(
                "The candidates were mostly near copies of each other, so little was compared. "
                "Try a higher --temperature, or the other way to --generate."
            )
        if failures := self.thinker.failures:
            run.details["failed_calls"] = len(failures)
            run.warn(f"{len(failures)} of the model's calls failed; the first: {failures[0]}.")

    def _score(self, line: Line) -> float:
        """A thought with no rating of its own takes its parent's. A retry waits for the rest."""
        if line.retries and line.answer is None:
            return 0
        rated = [thought.rating for thought in line.thoughts if thought.rating is not None]
        return fmean((rated if self.options.scoring == "path" else rated[-1:]) or [UNRATED])

    def _pruned(self, line: Line) -> bool:
        rated = bool(line.thoughts) and line.thoughts[-1].rating is not None and not line.retries
        return rated and self._score(line) < self.options.threshold

    def _distinct(self, thoughts: list[Thought]) -> list[Thought]:
        """Without repeats among the siblings, or of an answer that the check has had."""
        texts = [_folded(f"{thought.text} {thought.answer or ''}") for thought in thoughts]
        self.copies += [
            SequenceMatcher(None, one[:400], other[:400], autojunk=False).ratio() >= NEAR_COPY
            for one, other in combinations(texts, 2)
        ]
        kept: dict[str, Thought] = {}
        for text, thought in zip(texts, thoughts, strict=True):
            if text and not (self.checked and thought.answer in self.answers):
                kept.setdefault(text, thought)
                self.answers.update([thought.answer] if thought.answer else [])
        return list(kept.values())


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
