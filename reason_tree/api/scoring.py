"""A verifier as a reward: built once, and called for each answer that a model gives."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from inspect import isawaitable
from pathlib import Path
from typing import Any

import anyio

from reason_tree.api.solving import Setup
from reason_tree.contract import Candidate, InputError, Result, Verdict
from reason_tree.contract.result import Outcome
from reason_tree.run.controller import CORES, Controller, verifier_of
from reason_tree.run.report import Conclusion
from reason_tree.trust import gate
from reason_tree.trust.threads import Overdue, block_on, call_within


class Score:
    """The verdict on one answer."""

    outcome: Outcome
    """`unknown` if the answer could not be read, or the verifier could not decide."""
    reward: float
    """1 for a verified right answer, and 0 for anything else."""
    feedback: str
    """What the verifier found, in words."""

    def __init__(self, controller: Controller[Any]) -> None:
        self._controller = controller
        self._result: Result | None = None
        self.outcome = gate.label(controller.conclusion.verdict)[1]
        # A check of any answer may find that the problem has no solution.
        rightly_none = self.outcome == "no_solution" and controller.log.denies_a_solution
        self.reward = float(self.outcome == "solved" or rightly_none)
        self.feedback = controller.feedback()

    @property
    def result(self) -> Result:
        """What `check` would give, which `verify` can confirm. It is built when first asked for."""
        self._result = self._result or self._controller.result()
        return self._result

    def __bool__(self) -> bool:
        return bool(self.reward)

    def __repr__(self) -> str:
        return f"Score(outcome={self.outcome!r}, reward={self.reward}, feedback={self.feedback!r})"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_controller": None, "_result": self.result}


class Scorer:
    """Scores answers in one domain. `domain`, `verifier` and the options are as for `check`.

    No answer makes it raise, and none is taken for a file's path. A bad problem raises
    `InputError`. It calls no model, and carries out no option that acts.
    """

    def __init__(self, domain: Any, /, *, verifier: Any = None, **options: Any) -> None:
        self._rebuild = partial(Scorer, domain, verifier=verifier, **options)
        self._setup = Setup(domain, object, verifier, options | {"model": "", "base_url": ""})
        self._verifier = verifier_of(self._setup.domain, self._setup.options)
        settings = self._setup.settings
        # A thread can be left behind at its time limit even in a blocking call. It costs more.
        self._inline = not (settings.verify_timeout or settings.timeout)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._rebuild, ()

    def score(self, problem: Any, answer: Any) -> Score:
        """`problem` is as for `solve`. `answer` is a model's whole reply, or data."""
        score = self._score_inline(problem, answer)
        return block_on(partial(self.score_async, problem, answer)) if score is None else score

    __call__ = score

    async def score_async(self, problem: Any, answer: Any) -> Score:
        controller = self._setup.controller(problem)
        await controller.prepare(self._verifier)
        await controller.attempt(answer)
        return Score(controller)

    def batch(self, problems: Iterable[Any], answers: Iterable[Any]) -> list[Score]:
        """A score for each pair. Verifiers that wait on a process run `jobs` at a time."""
        pairs = list(zip(problems, answers, strict=True))
        scores = [self._score_inline(*pair) for pair in pairs]
        left = [pair for pair, score in zip(pairs, scores, strict=True) if score is None]
        late = iter(block_on(partial(self.batch_async, *zip(*left, strict=True))) if left else ())
        return [next(late) if score is None else score for score in scores]

    async def batch_async(self, problems: Iterable[Any], answers: Iterable[Any]) -> list[Score]:
        waiting = enumerate(list(zip(problems, answers, strict=True)))
        scores: dict[int, Score] = {}

        async def work() -> None:
            for index, pair in waiting:
                scores[index] = await self.score_async(*pair)

        try:
            async with anyio.create_task_group() as group:
                for _ in range(self._setup.settings.jobs or CORES):
                    group.start_soon(work)
        except BaseExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return [scores[index] for index in range(len(scores))]

    def _score_inline(self, problem: Any, answer: Any) -> Score | None:
        """With no event loop or thread, which cost far more than most verifiers. `None` if the
        domain turns out to need them."""
        if not self._inline or not self._verifier:
            return None
        controller = self._setup.controller(problem, _InlineController)

        async def work() -> None:
            await controller.prepare(self._verifier)
            await controller.attempt(answer)

        try:
            call_within(self._verifier.timeout, partial(next, work().__await__(), None))
        except _NeedsLoop:
            return None
        except Overdue:
            controller.conclusion = Conclusion(None, gate.timed_out(self._verifier.timeout))
        return Score(controller)


class _NeedsLoop(BaseException):
    """Not an `Exception`, so that a domain's handlers let it through."""


class _InlineController(Controller[Any]):
    """Runs the same steps, none of which may wait."""

    async def interruptible(
        self, function: Callable[..., Any], *arguments: Any, clock_runs: bool = True
    ) -> Any:
        return _at_once(function(*arguments))

    async def run_gate(self, *evidence: Any, root: Path) -> Verdict:
        return gate.examine_here(*evidence, root=root, resolve=_at_once)

    async def search_alone(self) -> Conclusion:
        raise _NeedsLoop

    async def compare_with_best(self, candidate: Candidate) -> None:
        raise _NeedsLoop

    async def blames_the_problem(self, error: InputError) -> bool:
        raise _NeedsLoop


def _at_once(value: Any) -> Any:
    if isawaitable(value):
        with suppress(AttributeError):
            value.close()  # type: ignore[attr-defined]
        raise _NeedsLoop
    return value
