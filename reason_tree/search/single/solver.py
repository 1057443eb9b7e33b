"""One step that an outside solver chooses. It may find a goal, but never shows there is none."""

from typing import TypeVar

from reason_tree.contract import InputError, SolverExtras, Stop
from reason_tree.search.search import Search
from reason_tree.search.single.expansion import Traversal

S = TypeVar("S")
A = TypeVar("A")


async def solver(search: Search[S, A], parameter: int | None = None) -> None:
    root, meter, traversal = search.root, search.meter, Traversal(search)
    if not hasattr(search.rules.adapter, "ask_solver"):
        message = "no outside solver takes this kind of problem. Choose another strategy"
        raise InputError(message, field="strategy")
    adapter: SolverExtras[S, A] = search.rules.adapter
    if not await traversal.start():
        return
    await meter.count()
    action, spent = await adapter.ask_solver(root.state, meter.limit - meter.nodes)
    meter.nodes = min(meter.nodes + spent, meter.limit)
    if action is None:
        await meter.pause()  # Which says so, if it is the budget that ran out.
        return
    root.children.insert(0, child := await search.rules.child(root, action))
    meter.depth = max(meter.depth, child.depth)
    if child.stop is Stop.SUBMIT:
        await traversal.offer(child)
