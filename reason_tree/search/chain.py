"""Strategies by name, and chains of them: `proof@10%,alphabeta`, `beam:5`."""

import gc
import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from importlib import import_module
from typing import Any, NamedTuple

from reason_tree.contract import TRY_ALL, InputError, did_you_mean
from reason_tree.contract.objective import Number, exact
from reason_tree.search.meter import OutOfBudget
from reason_tree.search.search import Search
from reason_tree.search.single.try_all import try_all

STRATEGIES = {
    "alphabeta": "games.alphabeta",
    "settle": "games.settle",
    "proof": "games.proof",
    "beam": "single.beam",
    "dfs": "single.dfs",
    "restarts": "single.restarts",
    "solver": "single.solver",
    "best-first": "single.best_first",
    "mcts": "mcts",
    "astar": "single.astar",
    "branch-and-bound": "single.branch_and_bound",
    "unique": "single.unique",
}
"""Each one's module, which has a function of the same name."""
WITH_COSTS = {"astar", "branch-and-bound", "unique"}
_WITHOUT_OPPONENT = {"alphabeta": "best-first", "settle": "best-first", "proof": "dfs"}
"""With no replies there is nothing to cut off, and one line is a proof."""

SOLVER_PERCENT = 75
"""A solver cannot prove that there is no goal, so it leaves something to the links after it."""
GC_THRESHOLD = 100_000

_LINK = re.compile(r"([a-z-]+)(?::(\d{1,9}|(?<=astar:)\d{1,9}\.\d{1,9}))?(?:@(100|[1-9]\d?)%)?")


class Link(NamedTuple):
    name: str
    parameter: Number | None
    percent: int
    """Its share of the nodes and seconds that are left when it starts."""


def parse_chain(text: str) -> list[Link]:
    links, parts = [], text.lower().replace("_", "-").split(",")
    for number, part in enumerate(parts, 1):
        match = _LINK.fullmatch(part.strip())
        if not match or match[1] not in STRATEGIES:
            raise InputError(
                f"unknown strategy {part!r}.{did_you_mean(part, STRATEGIES)} Write NAME[:N][@P%], "
                f"chained with commas, from: {', '.join(STRATEGIES)}",
                field="strategy",
            )
        parameter = None if match[2] is None else exact(Fraction(match[2]))
        usual = SOLVER_PERCENT if match[1] == "solver" and number < len(parts) else 100
        links.append(Link(match[1], parameter, int(match[3] or usual)))
    return links


def reads_costs(chain: str) -> bool:
    return chain != TRY_ALL and any(link.name in WITH_COSTS for link in parse_chain(chain))


async def run_chain(
    search: Search[Any, Any], chain: str, nodes: int | None = None, seconds: float | None = None
) -> str:
    """Run each strategy in turn, and say why the last one ended. `Settled` passes through."""
    meter = search.meter
    limit = meter.limit if nodes is None else min(meter.limit, meter.nodes + nodes)
    end = math.inf if seconds is None else time.monotonic() + seconds
    for link in [Link(TRY_ALL, None, 100)] if chain == TRY_ALL else parse_chain(chain):
        strategy = _strategy(link.name, search.rules.adversarial)
        share = (limit - meter.nodes) * link.percent // 100
        left = min(meter.seconds_left, end - time.monotonic())
        search.gave_up = "incomplete"
        try:
            with meter.allow(share, left * link.percent / 100), _seldom_collecting():
                await strategy(search, link.parameter)
        except OutOfBudget as out:
            search.gave_up = out.limit
    return search.gave_up


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """A search keeps most of what it makes, so frequent collections take a third of its time."""
    usual, *older = gc.get_threshold()
    if not 0 < usual < GC_THRESHOLD:
        yield
        return
    gc.set_threshold(GC_THRESHOLD, *older)
    try:
        yield
    finally:
        gc.set_threshold(usual, *older)


def _strategy(name: str, adversarial: bool) -> Any:
    if name == TRY_ALL:
        return try_all
    module = STRATEGIES[name if adversarial else _WITHOUT_OPPONENT.get(name, name)]
    return getattr(import_module(f"reason_tree.search.{module}"), module.rpartition(".")[2])
