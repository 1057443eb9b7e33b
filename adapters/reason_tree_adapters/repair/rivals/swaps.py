"""Replace pieces of a file's syntax tree, and keep the rest of its text as it is."""

import ast
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from textwrap import indent
from typing import Any

from reason_tree_adapters.repair.source import Function, SourceFile

_WRITTEN_ALONE = ast.stmt | ast.expr | ast.ExceptHandler


@dataclass(frozen=True, eq=False)
class Swap:
    """Put `value` in a field of a node; in a list, in place of `start:stop`."""

    source: SourceFile
    owner: Any
    field: str
    value: Any
    start: int | None = None
    stop: int | None = None

    @staticmethod
    def of(source: SourceFile, node: ast.AST, value: ast.AST | None) -> "Swap":
        """For one node. `None` takes it out of its list."""
        owner = source.parents[node]
        for field, held in ast.iter_fields(owner):
            if isinstance(held, list) and node in held:
                at = held.index(node)
                return Swap(source, owner, field, [value] if value else [], at, at + 1)
            if held is node:
                return Swap(source, owner, field, value)
        raise ValueError(node)

    @property
    def taken(self) -> list[ast.AST]:
        held = getattr(self.owner, self.field)
        return _nodes(held if self.start is None else held[self.start : self.stop])

    @property
    def put(self) -> list[ast.AST]:
        return _nodes(self.value)

    @property
    def is_in_body(self) -> bool:
        """Whether it is in the body of a function, and so changes nothing until that is called."""
        around = [self.owner, *self.source.ancestors(self.owner)]
        return (isinstance(self.owner, Function) and self.field == "body") or any(
            isinstance(outer, Function) and inner in outer.body for inner, outer in pairwise(around)
        )

    @property
    def line(self) -> int:
        before = getattr(self.owner, self.field)[: self.start][-1:] if self.start else []
        near = [*self.taken, *before, self.owner, *self.source.ancestors(self.owner)]
        return next((it.lineno for it in near if hasattr(it, "lineno")), 1)


def _nodes(value: Any) -> list[ast.AST]:
    return [it for it in (value if isinstance(value, list) else [value]) if isinstance(it, ast.AST)]


def swapped(swaps: Iterable[Swap]) -> dict[str, bytes]:
    """The new content of each file."""
    by_file: dict[SourceFile, list[Swap]] = {}
    for swap in swaps:
        by_file.setdefault(swap.source, []).append(swap)
    return {source.path: _Rewriter(source, own).content() for source, own in by_file.items()}


class _Rewriter:
    def __init__(self, source: SourceFile, swaps: list[Swap]) -> None:
        self.source, self.swaps = (
            source,
            sorted(swaps, key=lambda it: (it.start or 0, it.stop or 0)),
        )
        self.touched = {node for it in swaps for node in (it.owner, *source.ancestors(it.owner))}

    def content(self) -> bytes:
        """The narrowest edits that give the right tree. The widest loses the file's comments."""
        source, whole = self.source, ast.unparse(self._rebuilt(self.source.tree)) + "\n"
        for wide in (False, True):
            text = source.text
            for start, end, piece in sorted(self._edits(source.tree, wide), key=lambda it: it[:2])[
                ::-1
            ]:
                text = text[:start] + piece.replace("\n", source.newline) + text[end:]
            if _canonical(text) == _canonical(whole):
                return text.encode(source.encoding, "backslashreplace")
        return whole.encode()

    def _rebuilt(self, node: Any) -> Any:
        if node not in self.touched:
            return node
        twin = copy(node)
        for field, held in ast.iter_fields(node):
            value = [*map(self._rebuilt, held)] if isinstance(held, list) else self._rebuilt(held)
            for swap in reversed(self.swaps):
                if swap.owner is node and swap.field == field and swap.start is None:
                    value = swap.value
                elif swap.owner is node and swap.field == field:
                    value[swap.start : swap.stop] = swap.value
            setattr(twin, field, [ast.Pass()] if field == "body" and value == [] else value)
        return twin

    def _edits(self, node: Any, wide: bool) -> Iterator[tuple[int, int, str]]:
        own = [swap for swap in self.swaps if swap.owner is node]
        inner = [it for it in ast.iter_child_nodes(node) if it in self.touched]
        inner = [it for it in inner if not any(it in swap.taken for swap in own)]
        edits = [self._edit(swap) for swap in own]
        narrow = all(edits) and all(isinstance(it, _WRITTEN_ALONE) for it in inner)
        if isinstance(node, ast.Module) or (
            narrow and (not wide or isinstance(node, ast.ClassDef))
        ):
            yield from filter(None, edits)
            for child in inner:
                yield from self._edits(child, wide)
        elif isinstance(node, ast.stmt):
            chained = "el" * self.source.of(node).startswith("elif")
            code = indent(chained + ast.unparse(self._rebuilt(node)), self.source.indent(node))
            yield *self.source.rows(node), f"{code}\n"
        else:
            yield *self.source.span(node), _expression(self._rebuilt(node), node, self.source)

    def _edit(self, swap: Swap) -> tuple[int, int, str] | None:
        """`None` if the owner has to be written anew."""
        source, taken, put = self.source, swap.taken, swap.put
        if len(taken) == len(put) == 1 and isinstance(taken[0], ast.expr):
            return *source.span(taken[0]), _expression(put[0], taken[0], source)
        block = getattr(swap.owner, swap.field)
        if swap.start is None or not block or not isinstance(block[0], ast.stmt):
            return None
        if source.of(block[0]).startswith("elif") or (len(taken) == len(block) and not put):
            return None
        code = "".join(indent(f"{ast.unparse(it)}\n", source.indent(block[0])) for it in put)
        if taken:
            return (
                source.rows(block[swap.start])[0],
                source.rows(block[(swap.stop or 0) - 1])[1],
                code,
            )
        at = source.rows(block[swap.start - 1])[1] if swap.start else source.rows(block[0])[0]
        return at, at, code


def _expression(node: ast.AST, place: ast.AST, source: SourceFile) -> str:
    loose = isinstance(node, ast.BinOp | ast.BoolOp | ast.IfExp | ast.Compare | ast.Lambda)
    tight = isinstance(source.parents[place], ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.Attribute)
    return f"({ast.unparse(node)})" if loose and tight else ast.unparse(node)


def _canonical(text: str) -> str | None:
    try:
        return ast.dump(SourceFile("", text.encode()).tree)
    except (SyntaxError, ValueError):
        return None
