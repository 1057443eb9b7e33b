"""Beam search: level by level, keeping the best few. Complete only if nothing is dropped."""

from typing import TypeVar

from reason_tree.contract import Node, Stop
from reason_tree.search.search import Search
from reason_tree.search.single.expansion import Expansion, Traversal, merit

S = TypeVar("S")
A = TypeVar("A")

DEFAULT_WIDTH = 64


async def beam(search: Search[S, A], parameter: int | None = None) -> None:
    width = parameter or DEFAULT_WIDTH
    traversal = Traversal(search)
    level = [search.root] if await traversal.start() and traversal.is_new(search.root) else []
    while level:
        children: list[Node[S, A]] = []
        for node in level:
            expansion = Expansion(traversal, node)
            while not expansion.done:
                children += (c for c in await expansion.more() if c.stop is Stop.EXPAND)
        level = []
        for child in sorted(children, key=merit, reverse=True):
            if len(level) == width:
                traversal.omit(child, f"outside the beam of {width}")
            elif traversal.is_new(child):
                level.append(child)
    if not traversal.omissions:
        await search.exhausted()
