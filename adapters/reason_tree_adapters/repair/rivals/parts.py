"""The parts of a patch that can be undone, from a whole function down to one operand."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import groupby, islice
from typing import Any

from reason_tree_adapters.repair.rivals.swaps import Swap
from reason_tree_adapters.repair.source import Function, SourceFile, likeness

LIKE_ENOUGH = 0.55
MAX_PAIRS = 900
"""Compared at a time in a rewritten block, so that the work stays in proportion."""
MAX_COMPLEMENTS = 5
"""Parts that are the whole patch but for one function or atom."""
_NO_BEHAVIOUR = ("annotation", "returns", "type_comment", "kind", "ctx", "type_params")
_LISTS = ("body", "orelse", "finalbody", "handlers", "cases", "decorator_list")
_LISTS += ("elts", "values", "keywords", "args", "items", "ifs")  # type: ignore[assignment]


@dataclass(frozen=True, eq=False)
class Atom:
    """The least change that can be undone alone."""

    swaps: tuple[Swap, ...]

    @cached_property
    def added(self) -> list[ast.AST]:
        return [node for swap in self.swaps for node in swap.taken]

    @cached_property
    def removed(self) -> list[ast.AST]:
        return [node for swap in self.swaps for node in swap.put]

    @cached_property
    def needs(self) -> set[str]:
        """The names that the old code of it reads."""
        return {name for node in self.removed for name in names_in(node)}

    @cached_property
    def drops(self) -> set[str]:
        """The names that only the old code of it binds."""
        return _bound(self.removed) - _bound(self.added)

    @cached_property
    def only_deletes(self) -> bool:
        """Whether its new code, if any, is made of pieces of its old code."""
        old, new = (
            Counter(word for it in side for word in re.findall(r"\w+", ast.unparse(it)))
            for side in (self.removed, self.added)
        )
        return new < old

    def within(self, kind: Any) -> ast.AST | None:
        """The nearest node of that kind around it."""
        first = self.swaps[0]
        around = [first.owner, *first.source.ancestors(first.owner)]
        return next((node for node in around if isinstance(node, kind)), None)


def atoms_of(old: SourceFile, new: SourceFile) -> list[Atom]:
    return [Atom(swaps) for swaps in _Differ(new).fields(old.tree, new.tree)]


def shape(node: Any) -> str:
    """Equal for two nodes that differ only in layout, docstrings and annotations."""
    if isinstance(node, list):
        return f"[{','.join(shape(it) for it in node if not _is_prose(it))}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.AnnAssign) and node.value:
        return shape(ast.Assign([node.target], node.value))
    fields = (shape(it) for name, it in ast.iter_fields(node) if name not in _NO_BEHAVIOUR)
    return f"{type(node).__name__}({','.join(fields)})"


def _is_prose(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


class _Differ:
    def __init__(self, source: SourceFile) -> None:
        self.source = source

    def fields(self, old: Any, new: Any) -> Iterator[tuple[Swap, ...]]:
        if isinstance(new, ast.Dict):
            yield from self._entries(old, new)
            return
        for field, ours in ast.iter_fields(new):
            theirs = getattr(old, field)
            if field in _NO_BEHAVIOUR or shape(theirs) == shape(ours):
                continue
            if isinstance(ours, list) and field in _LISTS:
                yield from self._items(theirs, new, field)
            elif _likeness(theirs, ours):
                yield from self.fields(theirs, ours)
            else:
                yield (Swap(self.source, new, field, theirs),)

    def _entries(self, old: ast.Dict, new: ast.Dict) -> Iterator[tuple[Swap, ...]]:
        sides = (
            [shape([*pair]) for pair in zip(it.keys, it.values, strict=True)] for it in (old, new)
        )
        for first, last, start, stop in _stretches(*sides):
            yield tuple(
                Swap(self.source, new, field, getattr(old, field)[first:last], start, stop)
                for field in ("keys", "values")
            )

    def _items(self, olds: list[Any], owner: Any, field: str) -> Iterator[tuple[Swap, ...]]:
        """Like nodes are paired, in order. Each of the others was added or removed."""
        news = getattr(owner, field)

        def lone(removed: list[Any], start: int, stop: int) -> Iterator[tuple[Swap, ...]]:
            removed = [it for it in removed if not _is_prose(it)]
            added = [at for at in range(start, stop) if not _is_prose(news[at])]
            if len(removed) == len(added) == 1:
                yield (Swap(self.source, owner, field, removed, added[0], added[0] + 1),)
                return
            yield from ((Swap(self.source, owner, field, [it], start, start),) for it in removed)
            yield from ((Swap(self.source, owner, field, [], at, at + 1),) for at in added)

        for first, last, start, stop in _stretches([*map(shape, olds)], [*map(shape, news)]):
            for one, other in _pairs(olds, news, range(first, last), range(start, stop)):
                yield from lone(olds[first:one], start, other)
                yield from self.fields(olds[one], news[other])
                first, start = one + 1, other + 1
            yield from lone(olds[first:last], start, stop)


def _stretches(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    codes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [code[1:] for code in codes if code[0] != "equal"]


def _pairs(olds: list[Any], news: list[Any], ours: range, theirs: range) -> list[tuple[int, int]]:
    """The most alike pair, and then those on each side of it."""
    near: Iterator[tuple[int, int]] = (
        (one, other) for one in ours for other in theirs[: 2 * len(ours) + 20]
    )
    near = islice(near, MAX_PAIRS)
    scored = ((_likeness(olds[one], news[other]), one, other) for one, other in near)
    score, one, other = max(scored, default=(0, 0, 0))
    if not score:
        return []
    before = _pairs(olds, news, range(ours.start, one), range(theirs.start, other))
    after = _pairs(olds, news, range(one + 1, ours.stop), range(other + 1, theirs.stop))
    return [*before, (one, other), *after]


def _likeness(old: Any, new: Any) -> float:
    """0 unless one is best seen as an edit of the other."""
    if type(old) is not type(new) or not isinstance(new, ast.AST):
        return 0
    if isinstance(new, Function | ast.ClassDef):
        return 2 if old.name == new.name else 0
    if isinstance(new, ast.Constant | ast.Name | ast.JoinedStr | ast.Compare | ast.arguments):
        return 0
    if _is_prose(new):
        return 0
    texts = _text(old), _text(new)
    whole = likeness(texts[0][:400], texts[1][:400])
    if "\n" in texts[1] and texts[0].partition("\n")[0] == texts[1].partition("\n")[0]:
        return 1 + whole
    return whole if whole >= LIKE_ENOUGH else 0


_text = lru_cache(maxsize=1000)(ast.unparse)


def moved_and_edited(atoms: Sequence[Atom]) -> Iterator[tuple[Atom, Swap]]:
    """Edits inside code that also moved, as into a new `if`. A swap takes back one edit."""
    for _, group in groupby(atoms, lambda it: it.within(Function) or it):
        own = list(group)
        olds = {shape(it): it for atom in own for it in _simple_statements(atom.removed)}
        news = {shape(it): (atom, it) for atom in own for it in _simple_statements(atom.added)}
        lost = [it for form, it in olds.items() if form not in news]
        fresh = [it for form, it in news.items() if form not in olds]
        for atom, new in fresh[: MAX_PAIRS // len(lost)] if lost else ():
            old = max(lost, key=lambda it: _likeness(it, new))
            if _likeness(old, new):
                yield atom, Swap.of(atom.swaps[0].source, new, old)


def _simple_statements(nodes: list[ast.AST]) -> Iterator[ast.stmt]:
    inner = (it for top in nodes for it in ast.walk(top) if isinstance(it, ast.stmt))
    return (it for it in inner if not hasattr(it, "body") and not _is_prose(it))


def parts_of(atoms: Sequence[Atom], every: Sequence[Atom]) -> list[tuple[Atom, ...]]:
    """Sets of these atoms to undo together, each with what it needs of `every` other."""

    def statement(atom: Atom) -> object:
        is_own = any(isinstance(it, ast.stmt) for it in atom.added + atom.removed)
        return atom if is_own else atom.within(ast.stmt)

    def block(atom: Atom) -> object:
        own = statement(atom)
        return (
            atom.swaps[0].source.parents[own] if isinstance(own, ast.AST) else atom.swaps[0].owner
        )

    groupings = [statement, block, lambda it: it.within(Function) or it]
    groups: list[tuple[Atom, ...]] = [(atom,) for atom in atoms]
    groups += [tuple(group) for key in groupings for _, group in groupby(atoms, key)]
    functions = [tuple(group) for _, group in groupby(atoms, groupings[-1])]
    spared = [*dict.fromkeys(functions + groups)][:MAX_COMPLEMENTS]
    others = [tuple(it for it in atoms if it not in group) for group in map(set, spared)]
    closed = (whole(it, every) for it in dict.fromkeys([*groups, *others, tuple(atoms)]))
    return [it for it in dict.fromkeys(closed) if it and not _leaves_a_name_unbound(it, every)]


def _leaves_a_name_unbound(part: Sequence[Atom], atoms: Sequence[Atom]) -> bool:
    """Whether it takes away a new local variable that the rest of the patch reads."""
    for atom in part:
        if function := atom.within(Function):
            gone = _bound(atom.added) - _bound(atom.removed)
            stores = [it for it in ast.walk(function) if isinstance(it, ast.Name | ast.arg)]
            inside = {it for top in atom.added for it in ast.walk(top)}
            gone -= _bound([it for it in stores if it not in inside])
            kept = (it for it in atoms if it not in part and it.within(Function) is function)
            if any(gone & names_in(node) for it in kept for node in it.added):
                return True
    return False


def whole(part: Sequence[Atom], atoms: Sequence[Atom]) -> tuple[Atom, ...]:
    """With the definitions, imports and parameters that the restored code needs."""
    chosen = set(part)
    while True:
        used = {name for atom in chosen for name in atom.needs}
        needed = {it for it in atoms if not used.isdisjoint(it.drops)} - chosen
        if not needed:
            return tuple(it for it in atoms if it in chosen)
        chosen |= needed


def is_support(atom: Atom) -> bool:
    """An import or a new definition, which does nothing until other code uses it."""
    nodes = atom.added + atom.removed
    if all(isinstance(it, ast.Import | ast.ImportFrom | ast.alias) for it in nodes) and nodes:
        return True
    at_top = isinstance(atom.swaps[0].owner, ast.Module)
    return bool(atom.within(ast.Import | ast.ImportFrom)) or (
        at_top and not atom.removed and bool(_bound(nodes))
    )


def names_in(node: ast.AST) -> set[str]:
    """The names and attributes that it reads."""
    return {
        it.id if isinstance(it, ast.Name) else it.attr
        for it in ast.walk(node)
        if isinstance(it, ast.Name | ast.Attribute) and isinstance(it.ctx, ast.Load)
    }


def _bound(nodes: list[ast.AST]) -> set[str]:
    return {name for node in nodes for name in bound_by(node)}


def bound_by(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name
        case ast.Name(name, ast.Store()) | ast.Attribute(_, name, ast.Store()) | ast.arg(name):
            yield name
        case ast.alias(name, alias):
            yield (alias or name).partition(".")[0]
        case _:
            for child in ast.iter_child_nodes(node):
                yield from bound_by(child)
