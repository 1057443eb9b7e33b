"""A suspect statement, and what is in scope there: names, their types, and nearby expressions."""

import ast
import builtins
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reason_tree_adapters.repair.source import Edit, Function, SourceFile, first_line
from reason_tree_adapters.repair.templates.code import ATOM, Code, binding_of, needed

NUMBERS = ("int", "float", "Decimal", "Fraction")
SEQUENCES = ("list", "str", "tuple", "bytes")
COLLECTIONS = (*SEQUENCES, "set", "frozenset", "dict", "deque", "defaultdict", "Counter")
MAX_NEARBY = 24

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_LITERALS = {ast.List: "list", ast.ListComp: "list", ast.Tuple: "tuple", ast.JoinedStr: "str"}
_LITERALS |= {ast.Set: "set", ast.SetComp: "set", ast.Dict: "dict", ast.DictComp: "dict"}
_RESULTS = {"len": "int", "sum": "int", "ord": "int", "sorted": "list", "range": "range"}
_RESULTS |= {"any": "bool", "all": "bool", "isinstance": "bool", "enumerate": "iterator"}


@dataclass
class Observed:
    """What the failing tests showed of the program's values."""

    types: Mapping[str, Mapping[str, str]]
    """By `path:first line` of a function, the type of each of its names."""
    attributes: Mapping[str, Sequence[str]]
    """By type."""
    constants: Sequence[Any]
    """Numbers and short strings that the failing tests mention."""


class Site:
    def __init__(self, source: SourceFile, statement: ast.stmt, observed: Observed) -> None:
        self.source, self.statement, self.observed = source, statement, observed
        self.around = source.ancestors(statement)
        self.functions = [each for each in self.around if isinstance(each, Function)]
        """The nearest first."""
        self.loops = [each for each in self.around if isinstance(each, ast.For | ast.While)]
        self.scope = self.functions[-1] if self.functions else self.around[0]
        self.types: dict[str, str] = {}
        for function in reversed(self.functions):
            self.types |= observed.types.get(f"{source.path}:{first_line(function)}", {})

    @cached_property
    def expressions(self) -> list[ast.expr]:
        """The expressions that the statement reads, not counting those in its body."""
        own = self._own(self.statement)
        return [each for each in own if type(getattr(each, "ctx", ast.Load())) is ast.Load]

    @cached_property
    def targets(self) -> list[ast.expr]:
        """What the statement assigns to."""
        own = self._own(self.statement)
        return [each for each in own if type(getattr(each, "ctx", None)) is ast.Store]

    def _own(self, node: ast.AST) -> Iterator[ast.expr]:
        docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        hints = getattr(node, "annotation", None), getattr(node, "returns", None)
        spec = getattr(node, "format_spec", None)
        for child in () if docstring else ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt) or child in hints:
                continue
            # Before Python 3.12, positions inside an f-string over several lines are wrong.
            if isinstance(node, ast.JoinedStr) and node.lineno != node.end_lineno:
                continue
            part = isinstance(child, ast.Slice | ast.Starred) or isinstance(node, ast.JoinedStr)
            if isinstance(child, ast.expr) and not part and child is not spec:
                yield child
            yield from self._own(child)

    def parent(self, node: ast.AST) -> ast.AST:
        return self.source.parents[node]

    def code(self, node: ast.AST) -> Code:
        text = self.source.of(node)
        return Code(text, binding_of(node, text))

    def put(self, node: ast.AST, code: Code, cost: float) -> Edit:
        start, end = self.source.span(node)
        text, parent = self.source.text, self.parent(node)
        bracketed = text[start - 1 : start] == "(" and text[end : end + 1] == ")"
        in_call = isinstance(parent, ast.Call)
        if in_call and isinstance(node, ast.GeneratorExp) and self.source.span(parent)[1] == end:
            return Edit(cost, start, end, f"({code.text})")  # Its brackets are also the call's.
        if bracketed and (not in_call or self.is_called(node)):
            return Edit(cost, start, end, code.text)
        return Edit(cost, start, end, code.at(needed(parent, node)))

    def swap(self, first: ast.AST, second: ast.AST, cost: float) -> Edit:
        left, right = self.put(first, self.code(second), 0), self.put(second, self.code(first), 0)
        between = self.source.text[left.end : right.start]
        return Edit(cost, left.start, right.end, left.text + between + right.text)

    def between(self, left: ast.AST, right: ast.AST, old: str, new: str, cost: float) -> Edit:
        """Replace the operator that stands between two nodes."""
        start, end = self.source.span(left)[1], self.source.span(right)[0]
        pattern = re.escape(old).replace(r"\ ", r"\s+")
        return Edit(cost, start, end, re.sub(pattern, new, self.source.text[start:end], count=1))

    def is_called(self, node: ast.AST) -> bool:
        return getattr(self.parent(node), "func", None) is node

    def is_condition(self, node: ast.AST) -> bool:
        parent = self.parent(node)
        if isinstance(parent, ast.BoolOp | ast.Return):
            return isinstance(parent, ast.BoolOp) or self.kind(node) == "bool"
        return getattr(parent, "test", None) is node or node in getattr(parent, "ifs", ())

    def is_value(self, node: ast.AST) -> bool:
        """Whether the node is used as data: not called, discarded, raised, `self` or `cls`."""
        unused = isinstance(self.parent(node), ast.Expr) or isinstance(self.statement, ast.Raise)
        return not (unused or self.is_called(node) or self.source.of(node) in ("self", "cls"))

    @cached_property
    def variables(self) -> list[str]:
        """The variables in scope, those mentioned nearest first."""
        bound: list[Any] = []
        for function in self.functions:
            bound += [each for each in ast.walk(function.args) if isinstance(each, ast.arg)]
        for scope in (*self.functions[:-1], self.scope):
            bound += self._bound_in(scope)
        reach = (self.loops[-1].end_lineno or 0) + 1 if self.loops else self.statement.lineno
        inner = len(self.functions) > 1
        names = {getattr(n, "arg", None) or n.id for n in bound if n.lineno < reach or inner}
        fields = {name for name in self.types if name.startswith("self.")}
        return self._nearest((names - {"self", "cls", "_"}) | fields)

    def _bound_in(self, node: ast.AST) -> Iterator[ast.Name]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
                yield child
            elif not isinstance(child, Function | ast.ClassDef | _Comprehension):
                yield from self._bound_in(child)

    def _nearest(self, names: set[str]) -> list[str]:
        distance = dict.fromkeys(sorted(names), 10_000)
        for node in self._neighbours:
            if (text := self.source.of(node)) in distance:
                distance[text] = min(distance[text], abs(node.lineno - self.statement.lineno))
        return sorted(distance, key=distance.__getitem__)[:MAX_NEARBY]

    def names_at(self, node: ast.AST) -> list[str]:
        """The variables in scope at a node, those of comprehensions and lambdas included."""
        own = []
        for outer in self.source.ancestors(node):
            for loop in getattr(outer, "generators", ()):
                own += [each.id for each in ast.walk(loop.target) if isinstance(each, ast.Name)]
            if isinstance(outer, ast.Lambda):
                own += [each.arg for each in outer.args.args]
        return list(dict.fromkeys(own + self.variables))

    @cached_property
    def globals(self) -> list[str]:
        """What the module and the functions around this statement define or import."""
        names = [each.id for each in self._bound_in(self.source.tree)]
        for body in [self.source.tree.body, *(each.body for each in self.functions)]:
            for node in body:
                if isinstance(node, Function | ast.ClassDef):
                    names.append(node.name)
                elif isinstance(node, ast.Import | ast.ImportFrom):
                    names += [(each.asname or each.name).partition(".")[0] for each in node.names]
        return sorted(set(names))

    def is_known(self, node: ast.Name) -> bool:
        local = any(each.id == node.id for each in self._bound_in(self.scope))
        known = {*self.names_at(node), *self.globals, *self.types, "self", "cls"}
        return local or node.id in known or hasattr(builtins, node.id)

    @cached_property
    def _neighbours(self) -> list[ast.expr]:
        line = self.statement.lineno
        found = (each for each in ast.walk(self.scope) if isinstance(each, ast.expr))
        near = (each for each in found if abs(each.lineno - line) < 40)
        return sorted(near, key=lambda it: (abs(it.lineno - line), it.lineno, it.col_offset))

    @cached_property
    def nearby(self) -> list[ast.expr]:
        """Short expressions close by, other than names and constants."""
        kinds = ast.Call | ast.Subscript | ast.Attribute | ast.BinOp | ast.Compare | ast.UnaryOp
        found: dict[str, ast.expr] = {}
        for node in self._neighbours:
            if isinstance(node, kinds) and node.lineno == node.end_lineno:
                used = not self.is_called(node) and not isinstance(self.parent(node), ast.Expr)
                if used and len(text := self.source.of(node)) <= 60:
                    found.setdefault(text, node)
        return list(found.values())[:MAX_NEARBY]

    @cached_property
    def constants(self) -> list[Any]:
        """Numbers and short strings close by."""
        values = [n.value for n in self._neighbours if isinstance(n, ast.Constant)]
        short = [v for v in values if type(v) in (int, float) or (type(v) is str and len(v) < 30)]
        return list(dict.fromkeys(short))[:MAX_NEARBY]

    def kind(self, node: ast.AST | str) -> str | None:
        """The name of a value's type, where a run or the syntax shows it."""
        match node:
            case str():
                return self.types.get(node)
            case ast.Constant(value):
                return type(value).__name__
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return "bool"
            case ast.BinOp(left, _, right):
                kinds = [self.kind(left), self.kind(right)]
                return next((each for each in kinds if each in SEQUENCES), kinds[0] or kinds[1])
            case ast.UnaryOp(_, inner) | ast.BoolOp(_, [inner, *_]):
                return self.kind(inner)
            case ast.Subscript(inner, index):
                item = f"{self.source.of(inner)}[]"
                return self.kind(inner if isinstance(index, ast.Slice) else item)
            case ast.Call(ast.Name("abs" | "min" | "max" | "round"), [first, *rest]):
                return self.kind(first) if rest or self.kind(first) in NUMBERS else None
            case ast.Call(ast.Name(name)):
                return name if name in (*NUMBERS, *COLLECTIONS, "bool") else _RESULTS.get(name)
        return _LITERALS.get(type(node)) or self.types.get(self.source.of(node))

    def misfit(self, node: ast.AST | str, *kinds: str | None) -> float:
        """The extra cost of using a value where one of these types would do."""
        kind = self.kind(node)
        if kind in (None, "NoneType") or None in kinds or "NoneType" in kinds:
            return 1
        if kind in kinds:
            return 0
        if kind in NUMBERS and set(kinds) & set(NUMBERS):
            return 0.5
        return 2 if kind in COLLECTIONS and set(kinds) & set(COLLECTIONS) else 5

    def atom(self, node: ast.AST) -> str:
        return self.code(node).at(ATOM)
