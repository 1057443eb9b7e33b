"""Compile every mutant of a file into it, each behind its own switch.

The switches are bytes of one file that every process maps into memory. So a mutant is turned on
without importing anything again, child processes see it, and the same bytes tell what a test
reached: for mutant n, byte 2n is its switch, and byte 2n + 1 is set when its code is run.
"""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

_PREAMBLE = """
try:
    with open({path!r}, "r+b") as _switches_:
        _switches_ = __import__("mmap").mmap(_switches_.fileno(), 0)
except OSError:  # A sandbox hides the file, so no mutant is on in there.
    _switches_ = __import__("collections").defaultdict(int)
_reach_ = _switches_.__setitem__
"""
_BOUNDARIES = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_SIGNS = {ast.Add: ast.Sub, ast.Sub: ast.Add}
_OPPOSITES = {"any": "all", "all": "any", "min": "max", "max": "min"}
_UNTOUCHED = ("annotation", "returns", "decorator_list", "pattern")


@dataclass(frozen=True)
class Mutant:
    name: str
    """File, function and source text, which outlast edits elsewhere in the file."""
    digest: str
    """Of the name and the function's code."""
    switch: int
    reached: int


def instrument(
    source: str, file: str, switches: Path, mutants: list[Mutant], skip: Sequence[str] = ()
) -> str:
    """The source with its mutants compiled in. They are added to `mutants`."""
    tree = ast.parse(source)
    _Weaver(file, mutants, skip).visit(tree)
    futures = [n for n, s in enumerate(tree.body) if getattr(s, "module", "") == "__future__"]
    at = futures[-1] + 1 if futures else int(ast.get_docstring(tree) is not None)
    tree.body[at:at] = ast.parse(_PREAMBLE.format(path=str(switches))).body
    return ast.unparse(ast.fix_missing_locations(tree))


class _Weaver:
    def __init__(self, file: str, mutants: list[Mutant], skip: Sequence[str]) -> None:
        self.file, self.mutants, self.skip = file, mutants, skip
        self.names: Counter[str] = Counter()

    def visit(self, node: Any, scope: str = "", code: str = "", decides: bool = False) -> Any:
        """`code` is that of the enclosing function: what runs on import cannot be switched."""
        if isinstance(node, ast.JoinedStr | ast.arguments) or not isinstance(node, ast.AST):
            return node
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            scope = f"{scope}.{node.name}".lstrip(".")
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            code = code or ast.unparse(node)
        variants = self._enrol(node, scope, code, decides) if code else []
        for field, value in ast.iter_fields(node):
            if field not in _UNTOUCHED:
                inner = field in ("test", "ifs", "guard") or isinstance(node, ast.BoolOp)
                if isinstance(value, list):
                    setattr(node, field, [self.visit(v, scope, code, inner) for v in value])
                else:
                    setattr(node, field, self.visit(value, scope, code, inner))
        return _switched(node, variants) if variants else node

    def _enrol(
        self, node: ast.AST, scope: str, code: str, decides: bool
    ) -> list[tuple[Mutant, Any]]:
        variants: list[tuple[Mutant, Any]] = []
        reached = 2 * len(self.mutants) + 1
        for change, variant in _variants(node, decides):
            name = f"{self.file}::{scope}: {_brief(node)} => {change}"
            self.names[name] += 1
            name += f" #{self.names[name]}" if self.names[name] > 1 else ""
            if not any(part in name for part in self.skip):
                digest = sha256(f"{name}{code}".encode()).hexdigest()[:16]
                self.mutants.append(Mutant(name, digest, 2 * len(self.mutants), reached))
                variants.append((self.mutants[-1], variant))
        return variants


def _switched(node: Any, variants: list[tuple[Mutant, Any]]) -> Any:
    reach = _parse(f"_reach_({variants[0][0].reached}, 1)")
    statement = isinstance(node, ast.stmt)
    woven: Any = [ast.Expr(reach), node] if statement else ast.BoolOp(ast.Or(), [reach, node])
    for mutant, variant in variants:
        on = _parse(f"_switches_[{mutant.switch}]")
        woven = [ast.If(on, [variant], woven)] if statement else ast.IfExp(on, variant, woven)
    return woven[0] if statement else woven


def _variants(node: ast.AST, decides: bool) -> Iterator[tuple[str, ast.AST]]:
    """What a node might have been. `decides` is for a condition, or an operand of `and` or `or`."""
    if isinstance(node, ast.Raise | ast.Continue | ast.Break) or _is_call(node):
        yield "dropped", ast.Pass()
    if not isinstance(node, ast.expr):
        return
    # Forcing the operands of `and` and `or` covers the whole. A walrus must still bind its name.
    forced = decides or isinstance(node, ast.Compare) or _negates(node)
    if forced and not isinstance(node, ast.BoolOp | ast.Constant):
        for value in (True, False):
            yield str(value), _parse(f"(({ast.unparse(node)}), {value})[1]")
    if isinstance(node, ast.Compare):
        for at, operator in enumerate(node.ops):
            if boundary := _BOUNDARIES.get(type(operator)):
                yield _with(node, ops=[*node.ops[:at], boundary(), *node.ops[at + 1 :]])
        for at, operand in enumerate(node.comparators):
            for other in _off_by_one(operand):
                yield _with(
                    node, comparators=[*node.comparators[:at], other, *node.comparators[at + 1 :]]
                )
        for other in _off_by_one(node.left):
            yield _with(node, left=other)
    elif isinstance(node, ast.BinOp) and not _is_sequence(node.left, node.right):
        if sign := _SIGNS.get(type(node.op)):
            yield _with(node, op=sign())
        for side in ("left", "right"):
            for other in _off_by_one(getattr(node, side)):
                yield _with(node, **{side: other})
    elif isinstance(node, ast.Call) and (opposite := _OPPOSITES.get(ast.unparse(node.func))):
        yield opposite, _with(node, func=ast.Name(opposite))[1]


def _with(node: ast.AST, **fields: Any) -> tuple[str, ast.AST]:
    changed = deepcopy(node)
    vars(changed).update(deepcopy(fields))
    return _brief(changed), changed


def _off_by_one(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Constant) and type(node.value) is int and node.value < 100:
        return [_parse(str(node.value + step)) for step in (1, -1)]
    return []


def _is_call(node: ast.AST) -> bool:
    """A statement that only calls: a validator, or something done for its effect."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call | ast.Await | ast.Yield)


def _negates(node: ast.AST) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)


def _is_sequence(*operands: ast.AST) -> bool:
    return any(
        isinstance(each, ast.JoinedStr | ast.List | ast.Tuple | ast.ListComp)
        or isinstance(getattr(each, "value", None), str | bytes)
        for each in operands
    )


def _brief(node: ast.AST) -> str:
    """With double quotes only, so that a name fits in a TOML literal string."""
    text = ast.unparse(node).replace("'", '"')
    return text if len(text) <= 70 else f"{text[:45]} ... {text[-20:]}"


def _parse(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body
