"""Rivals of a patch: it with a part undone, its new code gutted, or one small edit."""

import ast
import builtins
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from reason_tree_adapters.repair.rivals.guards import Guard
from reason_tree_adapters.repair.rivals.literals import is_literal
from reason_tree_adapters.repair.rivals.parts import (
    Atom,
    is_support,
    moved_and_edited,
    names_in,
    parts_of,
    shape,
)
from reason_tree_adapters.repair.rivals.reading import PatchCode, Routine, constants, places
from reason_tree_adapters.repair.rivals.swaps import Swap, swapped
from reason_tree_adapters.repair.source import Function, SourceFile

MAX_ITEMS = 4
_ASKING = ("startswith", "endswith", "join", "format", "find", "index", "count", "split")
_ADJUSTING = ("abs", "int", "round", "sorted", "reversed", "set", "max", "min", "float", "bool")
_NEAR_SIGNS: dict[type, type] = {
    ast.Lt: ast.LtE,
    ast.Gt: ast.GtE,
    ast.Add: ast.Sub,
    ast.And: ast.Or,
}
_NEAR_SIGNS |= {other: sign for sign, other in _NEAR_SIGNS.items()}


@dataclass(frozen=True, eq=False)
class Rival:
    kind: Literal["undo", "gut", "stored answer", "general", "narrow", "mutant"]
    name: str
    swaps: Sequence[Swap] = ()
    atoms: tuple[Atom, ...] = ()
    is_trim: bool = False
    """Whether it takes out only a piece of its one atom."""
    files: Mapping[str, bytes | None] | None = None
    """For a file that is not Python, which is only undone whole."""

    @cached_property
    def contents(self) -> Mapping[str, bytes | None]:
        return self.files or swapped(self.swaps)

    @property
    def only_restores(self) -> bool:
        """Whether the part that it undoes only deletes code."""
        return bool(self.atoms) and all(it.only_deletes for it in self.atoms)

    @property
    def is_in_bodies(self) -> bool:
        return bool(self.swaps) and all(it.is_in_body for it in self.swaps)


def _where(swap: Swap) -> str:
    return f"{swap.source.path}:{swap.line}"


def _brief(nodes: Sequence[ast.AST]) -> str:
    text = ast.unparse(nodes[0]).partition("\n")[0] if nodes else ""
    return f"`{text[:60]}{'…' * (len(text) > 60)}`"


def undoing(atoms: tuple[Atom, ...]) -> Rival:
    first = next((it for it in atoms if not is_support(it)), atoms[0])
    added = [it if ast.unparse(it) else first.swaps[0].owner for it in first.added]  # A sign.
    what = f"undo {_brief(added)}" if added else f"restore {_brief(first.removed)}"
    more = f" and {len(atoms) - 1} more" * (len(atoms) > 1)
    swaps = [swap for atom in atoms for swap in atom.swaps]
    return Rival("undo", f"{_where(first.swaps[0])} {what}{more}", swaps, atoms)


def undone_parts(code: PatchCode, everything: bool) -> Iterator[Rival]:
    """`everything` is whether the whole patch may be undone too. A fix's tests rule that out."""
    atoms = [it for it in code.atoms if not is_support(it)]
    for part in parts_of(atoms, code.atoms):
        if everything or code.unread_code or not set(atoms) <= set(part):
            yield undoing(part)
    for path in code.unread_code:
        if code.old_version[path] is not None:
            yield Rival("undo", f"undo {path}", files={path: code.old_version[path]})


def trimmed(code: PatchCode) -> Iterator[Rival]:
    """Without one piece of the new code. A bad part may sit in the very expression that fixes."""
    for atom, swap in moved_and_edited(code.atoms):
        yield Rival("undo", f"{_where(swap)} undo {_brief(swap.taken)}", [swap], (atom,), True)
    for atom in code.atoms:
        source = atom.swaps[0].source
        for node in (it for top in atom.added for it in ast.walk(top)):
            if any(
                isinstance(it, ast.Raise | ast.JoinedStr | ast.arg) for it in source.ancestors(node)
            ):
                continue
            for piece, swaps in _trims(source, node, node in atom.added):
                yield Rival(
                    "undo", f"{_where(swaps[0])} leave out {_brief([piece])}", swaps, (atom,), True
                )


def _trims(source: SourceFile, node: ast.AST, is_top: bool) -> Iterator[tuple[ast.AST, list[Swap]]]:
    match node:
        case ast.If() | ast.Expr(ast.Call()) | ast.AugAssign() if not is_top:
            yield node, [Swap.of(source, node, None)]
        case ast.Assign([ast.Name(name)], value) if not is_top and name in names_in(value):
            yield node, [Swap.of(source, node, None)]
        case ast.IfExp(_, one, other) | ast.BinOp(one, _, other):
            yield other, [Swap.of(source, node, one)]
            yield one, [Swap.of(source, node, other)]
        case ast.Call(ast.Attribute(inner, name)) if hasattr(str, name) and name not in _ASKING:
            yield node, [Swap.of(source, node, inner)]
        case ast.Call(ast.Name(name), [inner, *_]) if name in _ADJUSTING:
            yield node, [Swap.of(source, node, inner)]
        case ast.List(ctx=ast.Store() | ast.Del()) | ast.Tuple(ctx=ast.Store() | ast.Del()):
            pass
        case ast.BoolOp(_, items) | ast.List(items) | ast.Set(items) | ast.Tuple(items):
            for item in items[::-1][:MAX_ITEMS] if len(items) > 1 else ():
                yield item, [Swap.of(source, item, None)]
        case ast.Dict(keys) if len(keys) > 1:
            for at in range(len(keys))[::-1][:MAX_ITEMS]:
                swaps = [Swap(source, node, it, [], at, at + 1) for it in ("keys", "values")]
                yield keys[at] or node, swaps


def gutted(code: PatchCode) -> Iterator[Rival]:
    """With the new functions empty and the rest undone; and with all that it touches empty."""
    kept = [it for it in code.atoms if not is_support(it) and it.within(Function)]
    undone = [swap for atom in kept for swap in atom.swaps]
    added, changed = (
        [it for it in each if not _is_empty(it.node)] for each in (code.added, code.edited)
    )
    for routines, others in [(added, undone), (changed, [])]:
        if routines:
            names = ", ".join(it.node.name for it in routines[:3]) + ", …" * (len(routines) > 3)
            yield Rival("gut", f"gut {names}", [*map(_emptied, routines), *others])


def _is_empty(function: Function) -> bool:
    body = function.body[bool(ast.get_docstring(function)) :]
    return all(ast.unparse(it) in ("pass", "...", "return", "return None") for it in body)


def _emptied(routine: Routine) -> Swap:
    node, nothing = routine.node, ast.parse("return None").body
    return Swap(
        routine.source, node, "body", nothing, bool(ast.get_docstring(node)), len(node.body)
    )


def unconditional(code: PatchCode, run: set[str]) -> Iterator[Rival]:
    """A new function that answers the tests from constants, so that none runs the rest of it."""
    for routine in code.added:
        statements = routine.node.body
        ran = [it for it in statements if places(routine.source, it) & run]
        if ran and ran[-1] is not statements[-1] and all(map(_is_stored_answer, ran)):
            last = ran[-1]
            assert isinstance(last, ast.If)
            swap = Swap.of(routine.source, last.test, ast.Constant(True))
            yield Rival("stored answer", f"{_where(swap)} leave out {_brief([last.test])}", [swap])


def _is_stored_answer(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(test, [ast.Return(ast.expr() as value)]):
            return bool(constants([test])) and is_literal(value)
    return False


def generalised(atom: Atom, condition: ast.expr) -> Iterator[Rival]:
    """With a condition that always holds, or never does, so that the fix applies to every value."""
    for value in (True, False):
        swap = Swap.of(atom.swaps[0].source, condition, ast.Constant(value))
        yield Rival("general", f"{_where(swap)} `{value}` for {_brief([condition])}", [swap])


def narrowed(guard: Guard, faults: Mapping[str, list[str]]) -> Rival | None:
    """It catches only what the tests raise there."""
    source, catcher = guard.source, guard.catcher
    known = [it for it in guard.errors_in(faults) if hasattr(builtins, it) or it in source.text]
    others = (it for it in getattr(source.parents[catcher], "handlers", ()) if it is not catcher)
    taken = {name for it in others if it.type for name in names_in(it.type)}
    known = [it for it in known if it not in taken]
    kinds: Any = ast.parse(f"({', '.join(known)})", mode="eval").body
    if isinstance(catcher, ast.withitem):
        swap = Swap(source, catcher.context_expr, "args", [kinds], 0, 99)
    else:
        swap = Swap(source, catcher, "type", kinds)
    if shape(kinds) == shape(guard.kinds):
        return None
    return Rival("narrow", f"{_where(swap)} catch {' and '.join(known) or 'nothing'}", [swap])


def mutants(code: PatchCode) -> Iterator[Rival]:
    """Of the new statements. One that survives is a hint, and no more."""
    for source, statement in code.new_statements:
        own = (it for it in ast.iter_child_nodes(statement) if isinstance(it, ast.expr))
        for node in (it for top in own for it in ast.walk(top)):
            if not isinstance(statement, ast.Raise) and (other := _mutated(node)):
                swap = Swap.of(source, node, other)
                yield Rival(
                    "mutant", f"{_where(swap)} {_brief([other])} for {_brief([node])}", [swap]
                )


def _mutated(node: ast.AST) -> ast.AST | None:
    twin: Any = copy(node)
    match node:
        case ast.Compare(_, [sign]) if type(sign) in _NEAR_SIGNS:
            twin.ops = [_NEAR_SIGNS[type(sign)]()]
        case ast.BinOp(op=sign) | ast.BoolOp(op=sign) if type(sign) in _NEAR_SIGNS:
            twin.op = _NEAR_SIGNS[type(sign)]()
        case ast.Constant(bool(value)):
            twin.value = not value
        case ast.Constant(int(value)):
            twin.value = value + 1
        case _:
            return None
    return twin  # type: ignore[no-any-return]
