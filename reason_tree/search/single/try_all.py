"""Follow every branch to its end, level by level, and submit none of them alone."""

from collections.abc import AsyncIterable, AsyncIterator
from typing import TypeVar

from reason_tree.contract import Node, Status, Stop
from reason_tree.contract.rules import HOLD
from reason_tree.search.search import Search

S = TypeVar("S")
A = TypeVar("A")


async def try_all(search: Search[S, A], parameter: int | None = None) -> None:
    search.keeps_every_node = True
    level = [search.root]
    while level := [node for node in level if node.stop is Stop.EXPAND]:
        if level[0].depth >= search.max_depth:
            if search.depth_is_budget:
                search.gave_up = "depth"
                return
            break
        async for batch in _batches(search, level):
            await _take(search, batch)
        level = [child for node in level for child in node.children]
    await search.exhausted()


async def _batches(
    search: Search[S, A], level: list[Node[S, A]]
) -> AsyncIterator[list[tuple[Node[S, A], A]]]:
    """Actions are drawn as they are needed, since a later one may depend on an earlier result."""
    rules = search.rules
    batch = []
    for node in level:
        async for action in _actions(search, node.state):
            if action is not HOLD:
                batch.append((node, action))
            # Never more than the budget allows, so that no step is abandoned halfway.
            room = min(rules.batch, search.meter.limit - search.meter.nodes)
            if action is HOLD or len(batch) >= room:
                yield batch
                batch = []
    yield batch


async def _actions(search: Search[S, A], state: S) -> AsyncIterator[A]:
    held = search.rules.held_actions
    offered = held(state) if held else await search.rules.offer(state)
    if isinstance(offered, AsyncIterable):
        async for action in offered:
            yield action
    else:
        for action in offered:
            yield action


async def _take(search: Search[S, A], batch: list[tuple[Node[S, A], A]]) -> None:
    """Steps that finished are kept, in order, even if the budget ends before the others do."""
    meter = search.meter
    finished: dict[int, Node[S, A]] = {}
    try:
        await search.take(batch, finished)
    finally:
        for index, child in sorted(finished.items()):
            batch[index][0].children.append(child)
            meter.depth = max(meter.depth, child.depth)
            if child.stop is not Stop.EXPAND and child.check.status is Status.PASS:
                search.survivors.append(child)
