"""A scenario is the body of a test with its assertions taken out: what it does, to be looked at."""

import ast
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from textwrap import indent
from typing import Any

from reason_tree_adapters.repair.rivals.literals import inlined
from reason_tree_adapters.repair.source import Function, SourceFile
from reason_tree_verifiers.shared.calls.probes import TEST_NAME, Probe

UNWRITABLE = (SyntaxError, ValueError, RecursionError, OverflowError)
"""What parsing or writing odd code may raise. That costs an attack, and never the verdict."""
_OUR_IMPORTS = {"suppress": "from contextlib import suppress", "mock": "from unittest import mock"}
_OUR_IMPORTS |= {"OrderedDict": "from collections import OrderedDict"}
_OUR_IMPORTS |= {name: f"import {name}" for name in ("linecache", "sys")}
TOLERANT = "suppress(Exception)"
_OF_THE_PROCESS = re.compile(r"(gc\.\w+|sys\.get(refcount|sizeof)|id|hash)\(")
"""What such a call gives is no behaviour of the project."""
_CATCHING = """\
message = None
try: pass
except Exception as error: message = f'{type(error).__name__}: {error}'
message
"""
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

    @property
    def called(self) -> set[str]:
        return set(map(called_name, ast.walk(self.tree))) - {""}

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
                if isinstance(step, ast.Expr) and not _OF_THE_PROCESS.match(ast.unparse(step)):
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
                if ast.unparse(last.items[0]) == TOLERANT:
                    return block[:at] + last.body
            return block[: at + 1]

        return self.with_body(text_of(cut(tree.body)))

    def catching(self, number: int) -> "Scenario":
        """Ending in the error of that step, as text."""
        tree = ast.parse(self.up_to(number).body)
        *_, (block, at) = _steps(tree.body)
        caught: Any = ast.parse(_CATCHING).body
        caught[1].body = [block[at]]
        block[at:] = caught
        return self.with_body(ast.unparse(tree))

    @property
    def shows_an_error(self) -> bool:
        return "message = f'{type(error)" in self.body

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
                yield self.with_body(text_of([*before, ast.Expr(value)]))
        if (shorter := text_of(inlined(ast.parse(self.body).body))) not in (self.body, ""):
            yield self.with_body(shorter)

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
    match decorator:
        case ast.Call(_, [names, *_]) if called_name(decorator) == "parametrize":
            return set(re.findall(r"\w+", ast.unparse(names)))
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


def text_of(block: list[ast.stmt]) -> str:
    return ast.unparse(ast.fix_missing_locations(ast.Module(block, [])))


def called_name(node: ast.AST) -> str:
    function = getattr(node, "func", None)
    return getattr(function, "attr", None) or getattr(function, "id", "")
