"""Tree of Thoughts as a search space: a state is a chain of thoughts, and the last one answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from itertools import combinations
from statistics import fmean, median
from typing import NamedTuple

from reason_tree.contract import Check, GeneralExtras, InputError, Run, Status, Stop
from reason_tree_adapters.think.read import Options
from reason_tree_adapters.think.thinker import Thinker, Thought
from reason_tree_verifiers.think.problem import Question

RETRY = Thought("try again, with what the check said")
"""An action beside each set of answers: it is reached only if the check rejects them all."""
UNRATED = 0.5
NEAR_COPY = 0.9
FLAT = 0.1


class Chain(NamedTuple):
    thoughts: tuple[Thought, ...] = ()
    retries: int = 0

    @property
    def answer(self) -> str | None:
        return self.thoughts[-1].answer if self.thoughts else None


class Think(GeneralExtras[Chain, Thought]):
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
        self.replies: dict[Chain, list[Thought] | None] = {}
        """The model is asked once for each chain. `None` while it has not finished."""
        self._answers: set[str] = set()
        self._copies: list[bool] = []
        """For each pair of sibling thoughts, whether they are near copies."""

    def state(self, problem: Question) -> Chain:
        return Chain()

    async def actions(self, chain: Chain) -> list[Thought]:
        left = self.options.max_expansions - len(self.replies)
        if left and self.replies.get(chain) is None:
            self.replies[chain] = None
            self.replies[chain] = await self._expand(chain, last=left == 1)
        return self.replies.get(chain) or []

    async def _expand(self, chain: Chain, last: bool) -> list[Thought]:
        final = len(chain.thoughts) + 1 >= self.depth or (last and not self._answers)
        thoughts = self._distinct(await self.thinker.generate(chain.thoughts, final))
        if final and self.checked:  # The check will test these, so no opinion is needed.
            return thoughts + [RETRY] * (chain.retries < self.options.retries)
        return await self.thinker.rate(chain.thoughts, thoughts)

    def transition(self, chain: Chain, thought: Thought) -> Chain:
        if thought is RETRY:
            return Chain(chain.thoughts, chain.retries + 1)
        return Chain((*chain.thoughts, thought), chain.retries)

    def check(self, chain: Chain) -> Check:
        """The model's opinion can order and prune branches. It never fails or passes one."""
        notes = [f"pruned below {self.options.threshold:g}"] * self.is_pruned(chain)
        notes += [f"the model: {last.remark}" for last in chain.thoughts[-1:] if last.remark]
        return Check(Status.OPEN, self._score(chain), "; ".join(notes))

    def stop(self, chain: Chain, check: Check) -> Stop:
        if self.is_pruned(chain):
            return Stop.END
        return Stop.EXPAND if chain.answer is None else Stop.SUBMIT

    def snapshot(self, chain: Chain) -> str | None:
        if chain.retries and chain.answer is None:
            return RETRY.text
        return chain.thoughts[-1].text if chain.thoughts else None

    def chains(self) -> Iterator[Chain]:
        """Each chain that ends in a thought which the model has given."""
        for chain, thoughts in self.replies.items():
            yield from (self.transition(chain, it) for it in thoughts or () if it is not RETRY)

    def report(self) -> None:
        """Put how the model behaved into the result."""
        run, ballots = self.run, self.thinker.ballots
        ratings = [it for chain in self.chains() if (it := chain.thoughts[-1].rating) is not None]
        run.details["expansions"] = len(self.replies)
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
        if self._copies and fmean(self._copies) >= 0.5:
            run.warn(
                "The candidates were mostly near copies of each other, so little was compared. "
                "Try a higher --temperature, or the other way to --generate."
            )
        if failures := self.thinker.failures:
            run.details["failed_calls"] = len(failures)
            run.warn(f"{len(failures)} of the model's calls failed; the first: {failures[0]}.")

    def _score(self, chain: Chain) -> float:
        """A thought with no rating of its own takes its parent's. Retries score lowest."""
        if chain.retries and chain.answer is None:
            return 0
        rated = [thought.rating for thought in chain.thoughts if thought.rating is not None]
        return fmean((rated if self.options.scoring == "path" else rated[-1:]) or [UNRATED])

    def is_pruned(self, chain: Chain) -> bool:
        rated = bool(chain.thoughts) and chain.thoughts[-1].rating is not None and not chain.retries
        return rated and self._score(chain) < self.options.threshold

    def _distinct(self, thoughts: list[Thought]) -> list[Thought]:
        """Drop duplicate siblings, and answers that were already sent to the check."""
        texts = [_folded(f"{thought.text} {thought.answer or ''}") for thought in thoughts]
        self._copies += [
            SequenceMatcher(None, one[:400], other[:400], autojunk=False).ratio() >= NEAR_COPY
            for one, other in combinations(texts, 2)
        ]
        kept: dict[str, Thought] = {}
        for text, thought in zip(texts, thoughts, strict=True):
            if text and not (self.checked and thought.answer in self._answers):
                kept.setdefault(text, thought)
                self._answers.update([thought.answer] if thought.answer else [])
        return list(kept.values())


@contextmanager
def open_adapter(run: Run[Question]) -> Iterator[Think]:
    think = Think(run)
    try:
        yield think
    finally:
        think.report()


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
