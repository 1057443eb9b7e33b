"""Extras that only the strategies `restarts` and `solver` read."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

S_contra = TypeVar("S_contra", contravariant=True)
A_co = TypeVar("A_co", covariant=True)


class RestartExtras(Protocol[S_contra, A_co]):
    """For a problem made of variables that can be decided in any order. It needs all three.

    Variables are numbered from 0. `restarts` picks the next one, in place of calling `actions`.
    """

    def breadths(self, state: S_contra, /) -> Sequence[float]:
        """How many ways each variable can still go. Infinity where there is nothing to decide."""

    def branches(self, state: S_contra, variable: int, guide: S_contra | None, /) -> Iterable[A_co]:
        """Actions that decide the variable, and between them leave no solution out.

        `guide` is the best state of the attempt before. What agrees with it should come first.
        The verifier `replay` knows only `actions`, so to use it, list each of these there too.
        """

    def culprits(self, state: S_contra, /) -> Iterable[int]:
        """The variables that a dead end is blamed on."""


class SolverExtras(Protocol[S_contra, A_co]):
    """For a domain in which an outside solver can propose a whole answer."""

    async def ask_solver(self, state: S_contra, nodes: int, /) -> tuple[A_co | None, int]:
        """One action from the first state to a goal, or `None`; and the work done, in nodes.

        `nodes` is what is left of the budget. Count work and not time, so that a run repeats.
        """
