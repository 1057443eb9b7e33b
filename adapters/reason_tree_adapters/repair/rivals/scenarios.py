"""A scenario is the body of a test with its assertions taken out: what it does, to be looked at."""

import ast
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import indent
from typing import Any

from reason_tree_adapters.repair.source import Function, SourceFile
from reason_tree_verifiers.shared.calls.probes import TEST_NAME, Probe

UNROLLED = 4
"""The turns of a loop over a literal that become steps of their own."""
UNWRITABLE = (SyntaxError, ValueError, RecursionError, OverflowError)
"""What parsing or writing odd code may raise. That costs an attack, and never the verdict."""
_OUR_IMPORTS = {"suppress": "from contextlib import suppress", "mock": "from unittest import mock"}
_OUR_IMPORTS |= {name: f"import {name}" for name in ("linecache", "sys")}
_TOLERANT = "suppress(Exception)"
_EXPECTS_ERROR = re.compile(r"raises|assertRaises\w*|RaisesGroup")
_ONLY_ASSERTS = re.compile(r"assert\w+|warns|deprecated_call|subTest")
_WITH = ast.With | ast.AsyncWith


@dataclass(frozen=True, eq=False)
class Setting:
    """The test in whose place a scenario runs, with that test's fixtures and decorators."""

    test: str
    source: SourceFile
    function: Function
    given: Mapping[str, str]
    """Its parameters, as expressions."""
    shared: bool
    """Whether several classes inherit the function."""


@dataclass(frozen=True)
class Scenario:
    body: str
    setting: Setting | None = None
    imports: Mapping[str, str] = field(default_factory=dict, compare=False)
    """By name, for any that the body may use."""

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.body)

    @cached_property
    def steps(self) -> list[ast.stmt]:
        return [block[at] for block, at in _steps(self.tree.body)]

    def with_body(self, body: str) -> "Scenario":
        return replace(self, body=body)

    @property
    def gist(self) -> str:
        """Its last step that makes a call."""
        calling = [it for it in self.steps if any(isinstance(n, ast.Call) for n in ast.walk(it))]
        return ast.unparse((calling or self.steps)[-1])

    @cached_property
    def watched(self) -> str:
        return self.code(False)

    def code(self, last_only: bool) -> str:
        """As the host runs it: each step is watched, or only the last."""
        tree = ast.parse(self.body)
        for number, (block, at) in enumerate(list(_steps(tree.body))):
            if not last_only or number == len(self.steps) - 1:
                step = block[at]
                if isinstance(step, ast.Expr):
                    step.value = ast.Call(ast.Name("_see_"), [step.value], [])
                watch: Any = ast.parse(f"with _step_({number}) as _see_: pass").body[0]
                block[at], watch.body = watch, [step]
        names = [it.arg for it in _parameters(self.setting.function)] if self.setting else []
        head = f"{self._def} scenario({', '.join(['_step_', *names, '**_'])}):\n"
        return head + indent("\n".join([*self._imports, ast.unparse(tree)]), "    ")

    @property
    def _def(self) -> str:
        is_async = self.setting and isinstance(self.setting.function, ast.AsyncFunctionDef)
        return "async def" if is_async else "def"

    @property
    def _imports(self) -> list[str]:
        names = [it for it in ast.walk(self.tree) if isinstance(it, ast.Name)]
        own = {it.id for it in names if isinstance(it.ctx, ast.Store)}
        own |= {it.arg for it in _parameters(self.setting.function)} if self.setting else set()
        known = {**_OUR_IMPORTS, **self.imports}
        return sorted({known[it.id] for it in names if it.id in known and it.id not in own})

    def up_to(self, number: int) -> "Scenario":
        """Ending in that step, whose error is then no longer expected."""
        tree = ast.parse(self.body)
        target = [block[at] for block, at in _steps(tree.body)][number]

        def cut(block: list[ast.stmt]) -> list[ast.stmt]:
            at = next(at for at, it in enumerate(block) if target in ast.walk(it))
            last = block[at]
            if isinstance(last, _WITH):
                last.body = cut(last.body)
                if ast.unparse(last.items[0]) == _TOLERANT:
                    return block[:at] + last.body
            return block[: at + 1]

        return self.with_body(_text(cut(tree.body)))

    def after(self, code: str, number: int) -> "Scenario":
        """With this code just before that step."""
        tree = ast.parse(self.body)
        block, at = list(_steps(tree.body))[number]
        block[at:at] = ast.parse(code).body
        return self.with_body(ast.unparse(tree))

    def under(self, manager: str, number: int) -> "Scenario":
        """With that step and the rest of its block in a `with` statement."""
        tree = ast.parse(self.body)
        block, at = list(_steps(tree.body))[number]
        around: Any = ast.parse(f"with {manager}: pass").body[0]
        block[at:], around.body = [around], block[at:]
        return self.with_body(ast.unparse(tree))

    def shorter(self) -> Iterator["Scenario"]:
        """Without its setting; or without one statement before the last step, the latest first."""
        if self.setting and "await " not in self.body:
            yield replace(self, setting=None)
        for number in reversed(range(len(list(_statements(self.tree.body))) - 1)):
            tree = ast.parse(self.body)
            block, at = list(_statements(tree.body))[number]
            gone = block[at]
            block[at : at + 1] = gone.body if isinstance(gone, _WITH) else []
            if block:
                yield self.with_body(ast.unparse(tree))
        match self.tree.body:
            case [*before, ast.Assign([ast.Name(made)], value), ast.Expr(ast.Name(seen))] if (
                made == seen
            ):
                yield self.with_body(_text([*before, ast.Expr(value)]))
        if (inlined := _text(_inlined(ast.parse(self.body).body))) not in (self.body, ""):
            yield self.with_body(inlined)

    def probe(self, blank: str) -> Probe:
        """The test that ends in the last step. With no setting, it goes in the file `blank`."""
        tree, setting = ast.parse(self.body), self.setting
        *_, (block, at) = _steps(tree.body)
        call, block[at] = ast.unparse(block[at]), ast.Pass()
        *before, last = ast.unparse(tree).splitlines()
        head, guard = self._head(setting) if setting else (f"def {TEST_NAME}():", [])
        outer = setting.source.indent(setting.function) if setting else ""
        body = indent("".join(f"{it}\n" for it in [*guard, *self._imports, *before]), "    ")
        return Probe(
            file=setting.source.path if setting else blank,
            line=setting.function.end_lineno or 0 if setting else 0,
            setup=indent(f"{head}\n{body}", outer),
            margin=f"{outer}    {last.removesuffix('pass')}",
            call=call,
        )

    def _head(self, setting: Setting) -> tuple[str, list[str]]:
        """The decorators and the `def`, and what confines the test to its one case."""
        function, given = deepcopy(setting.function), set(setting.given)
        marks = {it: _parametrized(it) for it in function.decorator_list}
        gone = {name for names in marks.values() if names <= given for name in names}
        function.decorator_list = [it for it, names in marks.items() if not names or names - gone]
        function.args.args = [it for it in function.args.args if it.arg not in gone]
        function.name, function.body, function.returns = TEST_NAME, [ast.Pass()], None
        *owners, name = setting.test.partition("[")[0].split("::")
        case = setting.test.partition(name + "[")[2]
        marks_left = [f"::{owners[-1]}::"] * setting.shared
        marks_left += [f"[{case}"] * bool(case and not gone)
        guard = [
            f"if {mark!r} not in os.environ['PYTEST_CURRENT_TEST']:\n    pytest.skip('other case')"
            for mark in marks_left
        ]
        head = ast.unparse(function).strip().rpartition("\n")[0]
        return head, ["import os", "import pytest", *guard] if guard else []


def _parameters(function: Function) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]


def _parametrized(decorator: ast.expr) -> set[str]:
    if isinstance(decorator, ast.Call) and _called(decorator) == "parametrize" and decorator.args:
        return set(re.findall(r"\w+", ast.unparse(decorator.args[0])))
    return set()


def _statements(block: list[ast.stmt]) -> Iterator[tuple[list[ast.stmt], int]]:
    for at, statement in enumerate(block):
        yield block, at
        if isinstance(statement, _WITH):
            yield from _statements(statement.body)


def _steps(block: list[ast.stmt]) -> Iterator[tuple[list[ast.stmt], int]]:
    """A loop or a branch is one step, since what happens inside could not be asserted alone."""
    idle = _WITH | Function | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Pass
    return ((own, at) for own, at in _statements(block) if not isinstance(own[at], idle))


def _text(block: list[ast.stmt]) -> str:
    return ast.unparse(ast.fix_missing_locations(ast.Module(block, [])))


def _called(node: ast.AST) -> str:
    function = getattr(node, "func", None)
    return getattr(function, "attr", None) or getattr(function, "id", "")


def is_literal(node: ast.AST) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError, SyntaxError, MemoryError):
        return False
    return True


def body_of(setting: Setting) -> str:
    """The test's own scenario. It ends by looking at the objects that it has made."""
    given: list[ast.stmt] = [*ast.parse("\n".join(map(" = ".join, setting.given.items()))).body]
    block = _inlined(given + _without_assertions(deepcopy(setting.function.body)))
    made = [it.targets[0] for it in block if isinstance(it, ast.Assign)]
    seen = {ast.unparse(it) for it in block}
    names = [it.id for it in made if isinstance(it, ast.Name) and it.id not in seen]
    return "\n".join([_text(block), *[*dict.fromkeys(names)][:4]])


def _without_assertions(block: list[ast.stmt]) -> list[ast.stmt]:
    return [each for statement in block for each in _doing(statement)]


def _doing(statement: ast.stmt) -> list[ast.stmt]:
    match statement:
        case ast.Assert(test):
            return _looks(test)
        case ast.Expr(ast.Constant()) | ast.Return():
            return []
        case ast.Expr(ast.Call(_, [_, function, *given], named) as call) if (
            _EXPECTS_ERROR.fullmatch(_called(call))
        ):
            function, *given = given if "Regex" in _called(call) and given else [function, *given]
            return [_tolerant([ast.Expr(ast.Call(function, given, named))])]
        case ast.Expr(ast.Call(_, given) as call) if re.match(r"_?assert", _called(call)):
            if _called(call) in ("assertIn", "assertNotIn") and given[1:]:
                return _looks(ast.Compare(given[0], [ast.In()], [given[1]]))
            return [it for each in given[:2] for it in _looks(each)]
        case ast.With(items, body):
            kinds = [_called(it.context_expr) for it in items]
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
            return [it for turn in turns for it in _inlined(_without_assertions(turn))]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [statement]
    for node in [statement, *getattr(statement, "handlers", ())]:
        for name in ("body", "orelse", "finalbody"):
            if getattr(node, name, None):
                setattr(node, name, _without_assertions(getattr(node, name)) or [ast.Pass()])
    return [statement]


def _tolerant(block: list[ast.stmt]) -> ast.stmt:
    statement: Any = ast.parse(f"with {_TOLERANT}: pass").body[0]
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
    return [] if is_literal(test) or _called(test) == "approx" else [ast.Expr(test)]


def _inlined(block: list[ast.stmt]) -> list[ast.stmt]:
    """Put a literal where its name is used once. One that is only compared with is dropped."""
    for statement in list(block):
        match statement:
            case ast.Assign([ast.Name(name)], value) if is_literal(value):
                nodes = [it for each in block for it in ast.walk(each)]
                uses = [it for it in nodes if isinstance(it, ast.Name) and it.id == name]
                looks = [it for it in nodes if isinstance(it, ast.Expr) and it.value in uses]
                reads = [it for it in uses[1:] if it not in [each.value for each in looks]]
                is_fixed = isinstance(value, ast.Constant | ast.UnaryOp)
                starred = [it.value for it in nodes if isinstance(it, ast.Starred | ast.keyword)]
                is_spent = not reads[1:] and (not looks or set(reads) <= set(starred))
                texts = (it for it in nodes if isinstance(it, ast.JoinedStr))
                if any(it in uses for text in texts for it in ast.walk(text)):
                    continue  # Before Python 3.12, not every literal can stand in an f-string.
                if all(isinstance(it.ctx, ast.Load) for it in uses[1:]) and (
                    (is_fixed and not reads[1:]) or is_spent or not reads
                ):
                    rest = (_Inline(name, value).visit(it) for it in block if it is not statement)
                    block = [it for it in rest if it]
    return block


class _Inline(ast.NodeTransformer):
    def __init__(self, name: str, value: ast.expr) -> None:
        self.name, self.value = name, value

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.value if node.id == self.name else node

    def visit_Expr(self, node: ast.Expr) -> Any:
        return None if getattr(node.value, "id", "") == self.name else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.Call:
        """Spread `*[...]` and `**{...}`, so that each argument is known by its place or name."""
        self.generic_visit(node)
        spread = (
            getattr(it.value, "elts", [it]) if isinstance(it, ast.Starred) else [it]
            for it in node.args
        )
        node.args = [it for each in spread for it in each]
        for it in [it for it in node.keywords if not it.arg and it.value is self.value]:
            if isinstance(it.value, ast.Dict):
                node.keywords.remove(it)
                names = map(str, ast.literal_eval(it.value))
                node.keywords += map(ast.keyword, names, it.value.values)
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[attr-defined]
        return node
