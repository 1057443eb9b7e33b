"""Error handlers that a patch adds or removes, and ways to make the code under one fail."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from reason_tree_adapters.repair.rivals.parts import Atom, bound_by
from reason_tree_adapters.repair.rivals.reading import PatchCode, places
from reason_tree_adapters.repair.rivals.scenarios import Scenario
from reason_tree_adapters.repair.source import SourceFile

MAX_FAULTY_CALLS = 3
MAX_FAULTY_STEPS = 6
_BROAD = ("Exception", "BaseException")
_PROFILER = """\
def make_{name}_fail(frame, event, _):
    caller = frame.f_back if event == 'call' else frame
    path = caller.f_code.co_filename
    if 'call' in event and path.endswith({path!r}):
        if {call!r} in linecache.getline(path, caller.f_lineno):
            raise {error}
sys.setprofile(make_{name}_fail)
"""
"""Makes a call fail that `mock.patch` cannot name, such as one of a parameter."""


@dataclass(frozen=True)
class Guard:
    """Code whose errors are caught, and not always raised again."""

    source: SourceFile
    body: list[ast.stmt]
    catcher: ast.ExceptHandler | ast.withitem
    kinds: ast.expr | None

    @cached_property
    def places(self) -> set[str]:
        return {place for node in self.body for place in places(self.source, node)}

    @property
    def _names(self) -> list[str]:
        nodes = ast.walk(self.kinds) if self.kinds else ()
        return [it.id for it in nodes if isinstance(it, ast.Name)]

    @property
    def is_broad(self) -> bool:
        return not self.kinds or any(it in _BROAD for it in self._names)

    @property
    def error(self) -> str | None:
        """One that it catches, and that a test can name with no import."""
        built_in = (it for it in self._names if hasattr(builtins, it))
        return "RuntimeError" if self.is_broad else next(built_in, None)

    def errors_in(self, faults: Mapping[str, list[str]]) -> list[str]:
        """Of the errors that were seen at each place, those of this code."""
        return sorted({name for place in self.places for name in faults.get(place, ())})

    def failing(self, scenario: Scenario, modules: Mapping[str, str]) -> Iterator[Scenario]:
        """The scenario while a call of the guarded code fails: from the start, or from a step."""
        calls = (it for top in self.body for it in ast.walk(top) if isinstance(it, ast.Call))
        called = {self.source.of(it.func): self.source.of(it) for it in calls if self.error}
        module, path = modules.get(self.source.path), self.source.path
        later = range(1, len(scenario.steps))[::-1][:MAX_FAULTY_STEPS]
        for number, name in product([0, *later], [*called][:MAX_FAULTY_CALLS]):
            word = re.findall(r"\w+", f"it {name}")[-1].strip("_")
            call = f"{name.splitlines()[-1]}("
            if module and self._is_global(name):
                create = ", create=True" * hasattr(builtins, name)
                mock = f"mock.patch('{module}.{name}', side_effect={self.error}{create})"
                yield scenario.under(mock, number)
                # The mock fails its other calls too, which may be unguarded.
                call = called[name].splitlines()[0]
            code = _PROFILER.format(name=word, path=path, call=call.strip(), error=self.error)
            yield scenario.after(code, number)

    def _is_global(self, name: str) -> bool:
        if not re.fullmatch(r"\w+(\.\w+)?", name):
            return False
        first = name.partition(".")[0]
        return hasattr(builtins, name) or first in bound_by(self.source.tree)


def new_guards(code: PatchCode) -> Iterator[Guard]:
    """Those that the patch adds, widens, or puts more code under."""
    for source in code.new.values():
        atoms = [it for it in code.atoms if it.swaps[0].source is source]
        new = {node for atom in atoms for top in atom.added for node in ast.walk(top)}
        new |= {it.within(ast.ExceptHandler | ast.withitem) or source.tree for it in atoms}
        yield from _guards(source, (it for it in source.parents if it in new))


def lost_guards(code: PatchCode, atoms: Iterable[Atom]) -> Iterator[Guard]:
    """Those of the old source that these parts of the patch remove."""
    for atom in atoms:
        gone = (node for top in atom.removed for node in ast.walk(top))
        yield from _guards(code.old[atom.swaps[0].source.path], gone)


def _guards(source: SourceFile, nodes: Iterable[ast.AST]) -> Iterator[Guard]:
    for node in nodes:
        owner: Any = source.parents.get(node)
        match node:
            case ast.ExceptHandler(kinds, _, [*_, last]) if not isinstance(last, ast.Raise):
                yield Guard(source, owner.body, node, kinds)
            case ast.withitem(ast.Call(name, given)) if "suppress" in ast.unparse(name):
                yield Guard(source, owner.body, node, ast.Tuple(given, ast.Load()))
