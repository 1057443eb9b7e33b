"""The scenarios to start from: the tests, their calls, docstring examples, and signatures."""

import ast
import doctest
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from reason_tree_adapters.repair.rivals.bodies import body_of
from reason_tree_adapters.repair.rivals.hints import Hints, in_turns
from reason_tree_adapters.repair.rivals.reading import PatchCode, Routine, parsed, routines_of
from reason_tree_adapters.repair.rivals.samples import SAMPLE_IMPORTS
from reason_tree_adapters.repair.rivals.scenarios import UNWRITABLE, Scenario, Setting
from reason_tree_adapters.repair.source import Function, first_line

MAX_TESTS = 80
MAX_CALLS = 120
MAX_PRIVATE = 2

Report = dict[str, Any]


class Seeds:
    def __init__(
        self, code: PatchCode, hints: Hints, reports: list[Report], modules: Mapping[str, str]
    ) -> None:
        """`reports` are those of the tests that reach the change, the most telling first."""
        self.code, self.hints, self.modules = code, hints, modules
        self._source = cache(lambda path: parsed(path, code.versions.read(path)))
        self._reports = reports
        self._settings = {it["test"]: self._setting(it) for it in reports}
        self.tests = _distinct(self._from_tests(), MAX_TESTS)
        self._recorded = self._from_calls()
        public = (calls for routine, calls in self._recorded.items() if routine.is_public)
        self.calls = _distinct(in_turns(public), MAX_CALLS)
        self.examples = _distinct(self._from_docstrings(), MAX_CALLS)
        for each in self.tests + self.calls + self.examples:
            hints.learn(each.tree)
        self.guesses = _distinct(self._from_signatures(), MAX_CALLS)

    def private_calls(self, functions: Collection[ast.AST | None]) -> list[Scenario]:
        """Recorded calls of those of these functions that are private."""
        own = (it for it in self._recorded if it.node in functions and not it.is_public)
        return _distinct(in_turns(self._recorded[it] for it in own), MAX_PRIVATE)

    def _setting(self, report: Report) -> Setting | None:
        path, line = report.get("place", ("", 0))
        source = self._source(path) if path else None
        nodes = (it for it in (source.parents if source else ()) if isinstance(it, Function))
        function = next((it for it in nodes if first_line(it) == line), None)
        if not (source and function):
            return None
        owner = getattr(source.parents[function], "name", None)
        shared = bool(owner) and f"::{owner}::" not in report["test"]
        return Setting(report["test"], source, function, report["given"], shared)

    def _imports(self, report: Report) -> dict[str, str]:
        setting = self._settings[report["test"]]
        taken = set(re.findall(r"\w+", setting.source.text)) if setting else set()
        return {
            **{k: it for k, it in SAMPLE_IMPORTS.items() if k not in taken},
            **report["imports"],
        }

    def _from_tests(self) -> Iterator[Scenario]:
        for report in self._reports:
            if setting := self._settings[report["test"]]:
                with suppress(*UNWRITABLE):
                    yield Scenario(body_of(setting), setting, self._imports(report))

    def _from_calls(self) -> dict[Routine, list[Scenario]]:
        routines = {it.place: it for it in self.code.changed + self.code.callers}
        found: dict[Routine, list[Scenario]] = {}
        for report in self._reports:
            for call in report["calls"]:
                routine = routines[call["place"]]
                if len(found.setdefault(routine, [])) < MAX_CALLS:
                    with suppress(LookupError):
                        body = _call(routine, call["arguments"], self._owner(routine, call))
                        imports = self._imports(report) | self._names(routine)
                        found[routine].append(
                            Scenario(body, self._settings[report["test"]], imports)
                        )
        return found

    def _owner(self, routine: Routine, call: Report) -> str | None:
        spec = routine.node.args
        return next((call["arguments"][it.arg] for it in [*spec.posonlyargs, *spec.args]), None)

    def _names(self, routine: Routine) -> dict[str, str]:
        module, name = self._module(routine), routine.owner.name if routine.owner else routine.name
        return {name: f"from {module} import {name}"}

    def _module(self, routine: Routine) -> str:
        path = routine.source.path
        dotted = re.sub(r"^(src|lib)/|(/__init__)?\.py$", "", path).replace("/", ".")
        return self.modules.get(path, dotted)

    def _from_docstrings(self) -> Iterator[Scenario]:
        for routine in [*self.code.before, *self.code.changed, *self.code.callers]:
            with suppress(ValueError, SyntaxError):
                examples = doctest.DocTestParser().get_examples(
                    routine.documentation.replace("```", "\n")
                )
                block = [it for each in examples for it in ast.parse(_unprinted(each.source)).body]
                imports, module = dict(SAMPLE_IMPORTS), self._module(routine)
                for node in routine.source.tree.body:
                    imports |= _importable(node, module)
                imports[module.partition(".")[0]] = f"import {module}"
                imports |= self._names(routine)
                setup = [it for it in block if not isinstance(it, ast.Expr)]
                lone = (
                    [*(s for s in setup if block.index(s) < at), it]
                    for at, it in enumerate(block)
                    if it not in setup
                )
                for each in [*lone, block] if block else ():
                    yield Scenario("\n".join(map(ast.unparse, each)), None, imports)

    def _from_signatures(self) -> Iterator[Scenario]:
        """Public functions are called as their siblings are, or as their annotations allow."""
        code = self.code
        public = [it for it in [*code.before, *code.changed, *code.callers] if it.is_public]
        oldest = {it.key: it for it in reversed(public)}
        for routine in (it for it in public if it is oldest[it.key]):
            for arguments in self.hints.guesses(routine):
                if routine.owner and routine.name != routine.owner.name and not _is_static(routine):
                    yield from self._on_objects(routine, arguments)
                elif routine in self.code.removed and not routine.owner:
                    module = self._module(routine)
                    imports = SAMPLE_IMPORTS | {module.partition(".")[0]: f"import {module}"}
                    yield Scenario(f"{module}.{_call(routine, arguments, None)}", None, imports)
                else:
                    yield Scenario(
                        _call(routine, arguments, None), None, SAMPLE_IMPORTS | self._names(routine)
                    )

    def _on_objects(
        self, routine: Routine, arguments: Mapping[str, str | None]
    ) -> Iterator[Scenario]:
        """At the end of tests that make such an object, or on one that is made for it."""
        assert routine.owner
        objects = {it["test"]: it.get("objects", {}) for it in self._reports}
        found = (
            seed.with_body(f"{seed.body}\n{_call(routine, arguments, name)}")
            for seed in self.tests
            for name, classes in objects[seed.setting.test if seed.setting else ""].items()
            if routine.owner.name in classes and re.search(rf"\b{name}\b", seed.body)
        )
        yield from _distinct(found, 2)
        own = (it for it in routines_of(routine.source) if it.owner is routine.owner)
        makers = [it for it in own if it.node.name == "__init__"]
        calls = (_call(it, each, None) for it in makers for each in self.hints.guesses(it))
        made = next(calls, f"{routine.owner.name}()")
        body = f"it = {made}\n{_call(routine, arguments, 'it')}"
        yield Scenario(body, None, SAMPLE_IMPORTS | self._names(routine))


def _is_static(routine: Routine) -> bool:
    return bool(re.search("staticmethod|classmethod", routine.decorators))


def _call(routine: Routine, arguments: Mapping[str, str | None], owner: str | None) -> str:
    """Raises `LookupError` if a value that is needed could not be written."""
    spec, given, by_place = routine.node.args, [], True
    extra = {it.arg: arguments.get(it.arg, "()") for it in (spec.vararg, spec.kwarg) if it}
    spread = spec.vararg and extra[spec.vararg.arg] != "()"
    for it in routine.parameters:
        text, default = arguments.get(it.arg), routine.defaults.get(it.arg)
        if default and text in (None, ast.unparse(default)) and not spread:
            by_place = False
        elif text is None:
            raise LookupError(it.arg)
        else:
            placed = (
                by_place
                and it not in spec.kwonlyargs
                and (spread or not default or it in spec.posonlyargs)
            )
            given.append(text if placed else f"{it.arg}={text}")
    if None in extra.values():
        raise LookupError
    stars = ((spec.vararg, "*"), (spec.kwarg, "**"))
    given += [
        f"{star}{extra[it.arg]}" for it, star in stars if it and extra[it.arg] not in ("()", "{}")
    ]
    if not routine.owner or routine.name == routine.owner.name:
        return f"{routine.name}({', '.join(given)})"
    if (owner := routine.owner.name if _is_static(routine) else owner) is None:
        raise LookupError("self")
    if ".setter" in routine.decorators and given:
        return f"setattr({owner}, {routine.name!r}, {given[0]})"
    return f"{owner}.{routine.name}" + f"({', '.join(given)})" * (
        "property" not in routine.decorators
    )


def _unprinted(example: str) -> str:
    return re.sub(r"(?s)^print\(([^,]*|\w[\w.]*\(.*\))\)\s*$", r"\1", example)


def _importable(node: ast.stmt, module: str) -> dict[str, str]:
    """The names that a module's docstring examples can use, as doctest runs them."""
    if isinstance(node, ast.Import):
        return {
            (it.asname or it.name).partition(".")[0]: f"import {ast.unparse(it)}"
            for it in node.names
        }
    names = [it.asname or it.name for it in node.names] if isinstance(node, ast.ImportFrom) else []
    names += [node.name] if isinstance(node, Function | ast.ClassDef) else []
    return {name: f"from {module} import {name}" for name in names}


def _distinct(scenarios: Iterator[Scenario], most: int) -> list[Scenario]:
    """Those that parse and do something. A body comes in at most two settings."""
    found: dict[Scenario, None] = {}
    times: Counter[str] = Counter()
    for each in scenarios:
        with suppress(SyntaxError, ValueError):
            if times[each.body] < 2 and each not in found and each.steps:
                times[each.body] += 1
                found[each] = None
        if len(found) == most:
            break
    return list(found)
