"""Compare two versions of one test function: did it only gain checks, and if not, what changed?"""

import ast
import re
from collections.abc import Iterator
from copy import copy
from typing import Any, NamedTuple

_ASSERTS = re.compile(r"(.*\.)?(_?assert\w*|raises|warns)")
_EXACT = re.compile(r"Eq|Is|assert(\w*(?<!Not)(?<!Almost)(?<!Greater)(?<!Less)Equal|Is)|raises")
_EXPECTED = re.compile(r"(?i)_?(expect|want)\w*")
_INERT_FIXTURES = {"capsys", "capfd", "caplog", "tmp_path", "monkeypatch"}
"""Asking for one of these changes nothing until the test uses it."""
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
        match before, after:
            case ast.Expr(), ast.Assign([ast.Name(name)], value) if name not in taken:
                after = ast.Expr(value)  # A result gets a name, so that it can be checked.
            case ast.Assert(ast.Compare(ast.Call() as was)), ast.Assert(ast.Compare() as now, why):
                if _feeds_more(was, now.left):  # The same is expected of a longer input.
                    after = ast.Assert(ast.Compare(was, now.ops, now.comparators), why)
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
    if isinstance(bare, ast.FunctionDef | ast.AsyncFunctionDef):
        bare.args, bare.returns = copy(bare.args), None
        names = (it.arg for it in bare.args.args if it.arg not in _INERT_FIXTURES)
        bare.args.args = list(map(ast.arg, names))
    return ast.dump(bare)


def _feeds_more(old: Any, new: Any) -> bool:
    """Whether two trees are the same, but for text that is put into their strings."""
    if type(old) is not type(new):
        return False
    if isinstance(old, list):
        return len(old) == len(new) and all(map(_feeds_more, old, new))
    if isinstance(old, ast.Constant) and isinstance(old.value, str) and isinstance(new.value, str):
        letters = iter(new.value)
        return all(letter in letters for letter in old.value)
    if isinstance(old, ast.AST):
        return all(_feeds_more(value, getattr(new, name)) for name, value in ast.iter_fields(old))
    return bool(old == new)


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


def _expected_values(test: ast.stmt) -> list[str]:
    """What it assigns to names such as `expected`."""
    return [
        ast.dump(node.value)
        for node in ast.walk(test)
        if isinstance(node, ast.Assign) and _EXPECTED.fullmatch(ast.unparse(node.targets[0]))
    ]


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
    was, now = _expected_values(old), _expected_values(new)
    if was != now and len(was) == len(now):
        kinds.add("expected value changed")
    kinds.update(_changed_cases(old, new))
    return ", ".join(sorted(kinds)) or "edited"


def _changed_cases(old: ast.stmt, new: ast.stmt) -> Iterator[str]:
    """A row that keeps all but its last value has another expected value."""
    before, after = list(_cases(old)), list(_cases(new))
    inputs = [row[:-1] for row in after if row not in before]
    for row in (it for it in before if it not in after):
        yield "expected value changed" if row[1:] and row[:-1] in inputs else "case removed"


def _cases(test: ast.stmt) -> Iterator[list[str]]:
    for decorator in getattr(test, "decorator_list", ()):
        match decorator:
            case ast.Call(ast.Attribute(_, "parametrize"), [_, ast.List(rows) | ast.Tuple(rows)]):
                for row in rows:
                    values = getattr(row, "elts", None) or getattr(row, "args", [row])
                    yield list(map(ast.dump, values if isinstance(values, list) else [row]))
