"""Take the assertions out of a test, and keep what they look at."""

import ast
import re
from copy import deepcopy
from typing import Any

from reason_tree_adapters.repair.rivals.literals import inlined, is_literal
from reason_tree_adapters.repair.rivals.scenarios import TOLERANT, Setting, called_name, text_of

UNROLLED = 4
"""The turns of a loop over a literal that become steps of their own."""
_EXPECTS_ERROR = re.compile(r"raises|assertRaises\w*|RaisesGroup")
_ONLY_ASSERTS = re.compile(r"assert\w+|warns|deprecated_call|subTest")


def body_of(setting: Setting) -> str:
    """The test's own scenario. It ends by looking at the objects that it has made."""
    given: list[ast.stmt] = [*ast.parse("\n".join(map(" = ".join, setting.given.items()))).body]
    block = inlined(given + _without_assertions(deepcopy(setting.function.body)))
    made = [it.targets[0] for it in block if isinstance(it, ast.Assign)]
    seen = {ast.unparse(it) for it in block}
    names = [it.id for it in made if isinstance(it, ast.Name) and it.id not in seen]
    return "\n".join([text_of(block), *[*dict.fromkeys(names)][:4]])


def _without_assertions(block: list[ast.stmt]) -> list[ast.stmt]:
    return [each for statement in block for each in _doing(statement)]


def _doing(statement: ast.stmt) -> list[ast.stmt]:
    match statement:
        case ast.Assert(test):
            return _looks(test)
        case ast.Expr(ast.Constant()) | ast.Return():
            return []
        case ast.Expr(ast.Call(_, [_, function, *given], named) as call) if (
            _EXPECTS_ERROR.fullmatch(called_name(call))
        ):
            if "Regex" in called_name(call) and given:
                function, *given = given
            return [_tolerant([ast.Expr(ast.Call(function, given, named))])]
        case ast.Expr(ast.Call(_, given) as call) if re.match(r"_?assert", called_name(call)):
            if called_name(call) in ("assertIn", "assertNotIn") and given[1:]:
                return _looks(ast.Compare(given[0], [ast.In()], [given[1]]))
            return [it for each in given[:2] for it in _looks(each)]
        case ast.With(items, body):
            kinds = [called_name(it.context_expr) for it in items]
            block = _without_assertions(body)
            block = [_tolerant(block)] if any(map(_EXPECTS_ERROR.fullmatch, kinds)) else block
            statement.items = [
                it
                for it, kind in zip(items, kinds, strict=True)
                if not (_EXPECTS_ERROR.fullmatch(kind) or _ONLY_ASSERTS.fullmatch(kind))
            ]
            statement.body = block or [ast.Pass()]
            return [statement] if statement.items else block
        case ast.For(target, ast.List(items) | ast.Tuple(items), body, []) if not any(
            isinstance(it, ast.Break | ast.Continue | ast.Starred) for it in ast.walk(statement)
        ):
            turns = (
                [ast.Assign([target], it, lineno=0), *deepcopy(body)] for it in items[:UNROLLED]
            )
            return [it for turn in turns for it in inlined(_without_assertions(turn))]
        case ast.Try(body, handlers, _, []) if handlers and all(map(_only_checks, handlers)):
            return [_tolerant(_without_assertions(body))]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [statement]
    for node in [statement, *getattr(statement, "handlers", ())]:
        for name in ("body", "orelse", "finalbody"):
            if getattr(node, name, None):
                setattr(node, name, _without_assertions(getattr(node, name)) or [ast.Pass()])
    return [statement]


def _only_checks(handler: ast.ExceptHandler) -> bool:
    """Whether it stands for `pytest.raises`, or for failing the test."""
    calls = (called_name(getattr(it, "value", it)) for it in handler.body)
    return all(
        isinstance(it, ast.Assert | ast.Pass) or re.match("assert|fail", name)
        for it, name in zip(handler.body, calls, strict=True)
    )


def _tolerant(block: list[ast.stmt]) -> ast.stmt:
    statement: Any = ast.parse(f"with {TOLERANT}: pass").body[0]
    statement.body = block or statement.body
    return statement  # type: ignore[no-any-return]


def _looks(test: ast.expr) -> list[ast.stmt]:
    """What an assertion looks at."""
    match test:
        case ast.BoolOp(_, parts):
            return [it for part in parts for it in _looks(part)]
        case ast.UnaryOp(ast.Not(), inner) if not isinstance(inner, ast.Name):
            return _looks(inner)
        case ast.Compare(left, [sign], [right]) if not isinstance(sign, ast.In | ast.NotIn):
            sides = [*_looks(left), *_looks(right)]
            return (
                [*sides, ast.Expr(test)] if sides[1:] and not isinstance(right, ast.Name) else sides
            )
    return [] if is_literal(test) or called_name(test) == "approx" else [ast.Expr(test)]
