"""Expressions as text that knows its precedence, so that it gets just the brackets it needs."""

import ast
from typing import Any, NamedTuple

LOOSEST, CHOICE, OR, AND, NOT, COMPARISON = range(6)
SUM, PRODUCT, SIGN, POWER, ATOM = 10, 11, 12, 13, 15

_LEVELS = {OR: "or", AND: "and", COMPARISON: "==,!=,<,<=,>,>=,is,is not,in,not in"}
_LEVELS |= {6: "|", 7: "^", 8: "&", 9: "<<,>>", SUM: "+,-", PRODUCT: "*,/,//,%,@", POWER: "**"}
BINDING = {operator: level for level, row in _LEVELS.items() for operator in row.split(",")}
_PARSED: dict[str, Any] = {it: ast.parse(f"a {it} b", mode="eval").body for it in BINDING}
_SYMBOLS = {type(getattr(node, "op", None) or node.ops[0]): it for it, node in _PARSED.items()}
PLAIN_VALUES: list[object] = [0, "", [], 1, -1, None, True, False]


class Code(NamedTuple):
    text: str
    binding: int = ATOM

    def at(self, binding: int) -> str:
        """The text, in brackets if its precedence is lower than the place needs."""
        return self.text if self.binding >= binding else f"({self.text})"


def literal(value: object) -> Code:
    text = repr(value)
    return Code(text, SIGN if text.startswith("-") else ATOM)


def join(left: Code, operator: str, right: Code) -> Code:
    binding = BINDING[operator]
    needs = _needs(binding, True), _needs(binding, False)
    return Code(f"{left.at(needs[0])} {operator} {right.at(needs[1])}", binding)


def negation(code: Code) -> Code:
    return Code(f"not {code.at(NOT)}", NOT)


def call(function: str, *arguments: Code) -> Code:
    return Code(f"{function}({', '.join(each.at(CHOICE) for each in arguments)})")


def symbol(operator: ast.AST) -> str:
    return _SYMBOLS[type(operator)]


def binding_of(node: ast.AST, text: str) -> int:
    match node:
        case ast.BinOp(op=operator) | ast.BoolOp(op=operator):
            return BINDING[symbol(operator)]
        case ast.Compare():
            return COMPARISON
        case ast.UnaryOp(op=operator):
            return NOT if isinstance(operator, ast.Not) else SIGN
        case ast.IfExp() | ast.Lambda():
            return CHOICE
        case ast.Await():
            return POWER + 1
        case ast.NamedExpr() | ast.Yield() | ast.YieldFrom():
            return LOOSEST
        case ast.Tuple() if not (text.startswith("(") and text.endswith(")")):
            return LOOSEST
    return ATOM


def needed(parent: ast.AST, child: ast.AST) -> int:
    """The least precedence that an expression needs in `child`'s place."""
    match parent:
        case ast.BinOp(left, operator):
            return _needs(BINDING[symbol(operator)], child is left)
        case ast.BoolOp() | ast.UnaryOp():
            return binding_of(parent, "")
        case ast.Compare() | ast.Starred():
            return COMPARISON + 1
        case ast.Attribute(value) | ast.Subscript(value) | ast.Call(value) | ast.Await(value):
            return ATOM if child is value else LOOSEST if type(parent) is ast.Subscript else CHOICE
        case ast.IfExp() | ast.comprehension():
            return OR
    return LOOSEST if isinstance(parent, ast.stmt) else CHOICE


def _needs(binding: int, on_left: bool) -> int:
    if binding in (OR, AND):
        return binding
    return binding + (binding == COMPARISON or on_left == (binding == POWER))
