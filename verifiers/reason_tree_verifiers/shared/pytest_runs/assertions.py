"""Compare two versions of one test function: did it only gain checks, and if not, what changed?"""

import ast
import re
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

_ASSERTS = re.compile(r"(.*\.)?(_?assert\w*|raises|warns)")
_EXACT = re.compile(r"Eq|Is|assert(\w*(?<!Not)(?<!Almost)(?<!Greater)(?<!Less)Equal|Is)|raises")
_ESCAPES = (ast.Yield, ast.YieldFrom, ast.Global, ast.Nonlocal)
_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.NamedExpr)


def only_adds(old: ast.stmt, new: ast.stmt) -> bool:
    """Whether every old statement is kept, with checks between them and anything after them."""
    taken = {it.id for it in ast.walk(old) if isinstance(it, ast.Name)}
    taken |= {it.arg for it in ast.walk(old) if isinstance(it, ast.arg)}

    def is_check(node: ast.stmt) -> bool:
        match node:
            case _ if any(isinstance(it, _JUMPS + _ESCAPES) for it in ast.walk(node)):
                return False
            case ast.Assign([ast.Name(name)]):
                return name not in taken
            case ast.With([ast.withitem(ast.Call() as call)]):
                stored = (it for it in ast.walk(node) if isinstance(it, ast.Name))
                names = {it.id for it in stored if isinstance(it.ctx, ast.Store)}
                return _asserts(call) and taken.isdisjoint(names)
        return isinstance(node, ast.Assert) or (isinstance(node, ast.Expr) and _asserts(node.value))

    def keeps(before: ast.stmt, after: ast.stmt, outermost: bool = False) -> bool:
        if _header(before) != _header(after):
            return False
        waiting = list(getattr(before, "body", []))
        for node in getattr(after, "body", []):
            if waiting and keeps(waiting[0], node):
                waiting.pop(0)
            elif outermost and not waiting:
                if any(isinstance(it, _ESCAPES) for it in ast.walk(node)):
                    return False
            elif not is_check(node):
                return False
        return not waiting

    return keeps(old, new, outermost=True)


def _header(node: ast.stmt) -> str:
    bare = copy(node)
    vars(bare).pop("body", None)
    return ast.dump(bare)


def _asserts(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and bool(_ASSERTS.fullmatch(ast.unparse(node.func)))


class _Assertion(NamedTuple):
    subject: str
    exact: bool
    text: str


def _assertions(test: ast.stmt) -> Iterator[_Assertion]:
    for node in ast.walk(test):
        match node:
            case ast.Assert(ast.Compare(subject, [operator], [_])):
                kind = type(operator).__name__
            case ast.Assert(subject):
                kind = "true"
            case ast.Call(function, [subject, *_]) if _asserts(node):
                kind = ast.unparse(function).rpartition(".")[2]
            case _:
                continue
        text = ast.unparse(node.test if isinstance(node, ast.Assert) else node)
        exact = bool(_EXACT.fullmatch(kind)) and "approx(" not in text
        yield _Assertion(ast.dump(subject), exact, text)


def what_changed(old: ast.stmt, new: ast.stmt) -> str:
    """In a few words, for the person who decides whether to allow it."""
    before, came, gone = list(_assertions(old)), list(_assertions(new)), []
    for each in before:
        if each in came:
            came.remove(each)
        else:
            gone.append(each)
    kinds = set()
    for each in gone:
        twin = next((it for it in came if it.subject == each.subject), None)
        if twin and each.exact:
            kinds.add("expected value changed" if twin.exact else "assertion weakened")
        else:
            kinds.add("assertion changed" if twin or came else "assertion removed")
        if twin or came:
            came.remove(twin or came[0])
    return ", ".join(sorted(kinds)) or "edited"
