"""Scenarios next to a given one: one value is changed, or one more argument is given."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product
from textwrap import indent
from typing import Any

from reason_tree_adapters.repair.rivals.hints import Hints, has_a_grammar, in_turns
from reason_tree_adapters.repair.rivals.literals import is_literal
from reason_tree_adapters.repair.rivals.other_values import (
    as_code,
    far_values,
    grafted,
    near_values,
    nudged,
    replaced,
)
from reason_tree_adapters.repair.rivals.reading import Routine
from reason_tree_adapters.repair.rivals.scenarios import Scenario
from reason_tree_adapters.repair.source import SourceFile

MAX_ITEMS = 6
"""Of one container, those whose values are varied."""
MAX_AIMED, MAX_CROSSED = 6, 40
_NOT_INPUT = re.compile(
    r"patch|object|setattr|getattr|hasattr|skip|importorskip|\w*warnings?|\w*filter"
)
_CONVERTED = {
    ("int", int): ("str", "'{}'"),
    ("float", int): ("str", "'{}'"),
    ("float", float): ("str", "'{}'"),
    ("str", str): ("int", "7"),
    ("list", list): ("Iterable", "iter({})"),
}
"""By a conversion that a patch drops and a value's type: the type and form of one that needs it."""
_MISFITS = ["'?'", "None", "''", "-1", "0", "[]", "{}"]


@dataclass(frozen=True)
class Slot:
    """A literal of a scenario, and where it is known, the parameter that it is given for."""

    node: ast.expr
    value: Any
    parameter: str
    routines: list[Routine]


class Variations:
    def __init__(self, scenario: Scenario, hints: Hints) -> None:
        self.scenario, self.hints = scenario, hints
        self.source = SourceFile("", scenario.body.encode())
        self.calls = [it for it in self.source.parents if isinstance(it, ast.Call)][::-1]
        self.slots = sorted(self._slots(self.source.tree), key=lambda it: -it.node.lineno)

    def _slots(self, node: ast.AST) -> Iterator[Slot]:
        called = getattr(node, "func", None)
        if isinstance(node, ast.JoinedStr) or (
            called and _NOT_INPUT.fullmatch(ast.unparse(called).rpartition(".")[2])
        ):
            return
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr) and is_literal(child):
                call = self.source.parents[node] if isinstance(node, ast.keyword) else node
                given = self.hints.arguments(call) if isinstance(call, ast.Call) else {}
                name = next((name for name, it in given.items() if it is child), "")
                routines = self.hints.called(call) if isinstance(call, ast.Call) else []
                yield Slot(child, ast.literal_eval(child), name, routines)
            else:
                yield from self._slots(child)

    def all(self) -> Iterator[Scenario]:
        """Each kind of change to each value takes its turn, so that any prefix is a fair sample."""
        lanes = self._optional()
        lanes += [self._others(slot) for slot in self.slots]
        lanes += [self._fewer_arguments(call) for call in self.calls]
        return in_turns(
            [self._in_other_surroundings(), self._prepared(), *lanes, self.other_members()]
        )

    def aimed(self) -> Iterator[Scenario]:
        """In the surroundings that the old code looked for, or with a word that only it has."""
        lanes = [self._with_lost_words(slot) for slot in self.slots]
        lanes += [self._with_matches(it) for it in self.slots if not has_a_grammar(it.parameter)]
        return islice(in_turns([self._in_other_surroundings(), *lanes]), MAX_AIMED)

    def _with_lost_words(self, slot: Slot) -> Iterator[Scenario]:
        """Each in place of one that the code treats alike, as `center` for `left`."""
        for lost, kept in product(self.hints.lost_words, self.hints.kept_words):
            if (other := replaced(slot.value, kept, lost)) != slot.value:
                yield self._put([slot.node], as_code(other))

    def _with_matches(self, slot: Slot) -> Iterator[Scenario]:
        return (self._put([slot.node], repr(it)) for it in grafted(slot.value, self.hints.matches))

    def crossed(self) -> Iterator[Scenario]:
        """With each value that other tests give the same parameter."""

        def lane(slot: Slot) -> Iterator[Scenario]:
            seen = list(self.hints.seen.get(slot.parameter, ()))
            for text in seen[:: len(seen) // MAX_CROSSED + 1]:
                if type(ast.literal_eval(text)) is type(slot.value):
                    yield self._put([slot.node], text)

        return in_turns(map(lane, self.slots))

    def with_options(self) -> Iterator[Scenario]:
        return in_turns(self._optional())

    def _optional(self) -> list[Iterator[Scenario]]:
        return [self._more_arguments(call) for call in self.calls if self.hints.called(call)]

    def moved_together(self, is_echoed: Callable[[Any], bool]) -> Iterator[Scenario]:
        """With every such number or text changed a little, all at once."""
        for turn in range(4):
            values = {it.node: nudged(it.value, is_echoed, turn) for it in self.slots}
            moved = [it.node for it in self.slots if values[it.node] != it.value]
            if moved:
                yield self._put_each({it: as_code(values[it]) for it in moved})

    def nearest(self, slot: Slot) -> Iterator[tuple[Any, Scenario]]:
        """Each with the number or text that was changed, wherever the scenario has it."""
        if not self.hints.choices(slot.parameter, self.hints.code.before):
            for was, value in self._within(slot.value, slot, near=True):
                same = [it.node for it in self.slots if repr(it.value) == repr(slot.value)]
                yield was, self._put(same, as_code(value))

    def all_nearest(self) -> Iterator[Scenario]:
        return (it for _, it in in_turns(map(self.nearest, self.slots)))

    def _in_other_surroundings(self) -> Iterator[Scenario]:
        for manager in self.hints.surroundings:
            yield self.scenario.with_body(f"with {manager}:\n{indent(self.scenario.body, '    ')}")

    def _prepared(self) -> Iterator[Scenario]:
        """With a method that sets the object up, before the last call on that object."""
        known = (it for it in self.calls if self.hints.called(it))
        methods = [it for it in known if isinstance(getattr(it.func, "value", None), ast.Name)]
        if call := max(methods, key=lambda it: it.lineno, default=None):
            step = next(it for it in self.source.ancestors(call) if isinstance(it, ast.stmt))
            at, owner = self.source.rows(step)[0], ast.unparse(call.func).partition(".")[0]
            for routine in (it for it in self.hints.code.preparers if it.name == it.node.name):
                for given in self.hints.guesses(routine):
                    line = f"{owner}.{routine.name}({', '.join(given.values())})\n"
                    text = self.source.text
                    yield self.scenario.with_body(
                        text[:at] + self.source.indent(step) + line + text[at:]
                    )

    def other_members(self) -> Iterator[Scenario]:
        """For what looks like a member of an enumeration. If it is none, both sides refuse."""
        for node in self.source.parents:
            is_argument = isinstance(self.source.parents[node], ast.Call | ast.keyword | ast.Assign)
            if isinstance(node, ast.Attribute) and node.attr.isupper() and is_argument:
                kind = self.source.of(node.value)
                yield from (self._put([node], f"list({kind})[{at}]") for at in (-1, 0, 1, -2))

    def misfits(self) -> Iterator[Scenario]:
        """Values that the code should refuse. No parameter gets one against its annotation."""
        for text, slot in product(_MISFITS, self.slots):
            value = ast.literal_eval(text)
            fits = self.hints.allows(slot.parameter, slot.routines, type(value).__name__)
            if fits or type(value) is type(slot.value):
                yield self._put([slot.node], text)

    def _others(self, slot: Slot) -> Iterator[Scenario]:
        options = [it for each in slot.routines[:2] for it in self._options(slot.parameter, each)]
        options = [it for it in options if self._keeps(slot, it)]
        lanes: list[Iterable[str]] = [options]
        is_set = has_a_grammar(slot.parameter) or self.hints.choices(slot.parameter, slot.routines)
        if not (isinstance(slot.value, str) and is_set):
            lanes += [
                (as_code(it) for _, it in self._within(slot.value, slot, near))
                for near in (False, True)
            ]
        lanes.append(self._other_types(slot))
        same = [it.node for it in self.slots if repr(it.value) == repr(slot.value)]
        for turn, text in enumerate(in_turns(lanes)):
            yield self._put(same if turn % 2 and same[0] is slot.node else [slot.node], text)

    def _other_types(self, slot: Slot) -> Iterator[str]:
        """Those that stand for its own: a subclass, another sequence, or another key."""
        parent, value = self.source.parents[slot.node], slot.value
        if self.hints.tests_exact_type and type(value) in (int, float, str, list, tuple):
            yield f"type('Subclass', ({type(value).__name__},), {{}})({as_code(value)})"
        for (name, own), (kind, form) in _CONVERTED.items():
            is_lost = name in self.hints.lost_calls and type(value) is own and slot.routines
            if is_lost and self.hints.allows(slot.parameter, slot.routines, kind):
                yield form.format(as_code(value))
        if type(value) is dict:
            yield f"OrderedDict({as_code(value)})"
        elif type(value) is list and self.hints.takes_any_sequence(slot.parameter, slot.routines):
            yield as_code(tuple(value))
        elif type(value) is int and isinstance(getattr(parent, "ctx", None), ast.Store):
            yield repr(str(value))

    def _options(self, name: str, routine: Routine) -> list[str]:
        return self.hints.options(name, routine) if name else []

    def _keeps(self, slot: Slot, text: str) -> bool:
        node = ast.parse(text, mode="eval").body
        return not is_literal(node) or self.hints.keeps(
            slot.value, ast.literal_eval(node), slot.parameter, slot.routines
        )

    def _more_arguments(self, call: ast.Call) -> Iterator[Scenario]:
        routine, given = self.hints.called(call)[0], self.hints.arguments(call)
        names = [it.arg for it in routine.parameters if it.arg not in given]
        lanes = [[f"{name}={it}" for it in self._options(name, routine)] for name in names]
        if routine.node.args.kwarg:
            unused = [it for it in self.hints.keywords if it not in given]
            lanes += [[f"{name}={it}" for it in ("'ab'", "3", "True")] for name in unused]
        for name, node in given.items():
            if not is_literal(node):
                yield from (self._put([node], it) for it in self._options(name, routine)[:4])
        written = [*map(ast.unparse, call.args), *map(ast.unparse, call.keywords)]
        yield from (self._called_with(call, [*written, it]) for it in in_turns(lanes))

    def _fewer_arguments(self, call: ast.Call) -> Iterator[Scenario]:
        """Where one was needed, the old source refuses the call too."""
        written = [*map(ast.unparse, call.args), *map(ast.unparse, call.keywords)]
        known = self.hints.called(call)
        needed = len(known[0].parameters) - len(known[0].defaults) if known else 1
        if not _NOT_INPUT.fullmatch(ast.unparse(call.func).rpartition(".")[2]):
            for at in range(max(len(call.args) - 1, needed), len(written)):
                yield self._called_with(call, written[:at] + written[at + 1 :])

    def _called_with(self, call: ast.Call, arguments: list[str]) -> Scenario:
        return self._put([call], f"{self.source.of(call.func)}({', '.join(arguments)})")

    def _within(self, value: Any, slot: Slot, near: bool) -> Iterator[tuple[Any, Any]]:
        """Other values, each with the innermost part of this one that it replaces."""
        own = near_values(value) if near else far_values(value, self.hints)
        lanes: list[Iterator[tuple[Any, Any]]] = [((value, it) for it in own)]
        if isinstance(value, list | tuple | dict):
            keys = list(value if isinstance(value, dict) else range(len(value)))
            lanes += [self._inside(value, key, slot, near) for key in keys[:MAX_ITEMS]]
        for was, other in in_turns(lanes):
            if repr(other) != repr(value) and self.hints.keeps(
                value, other, slot.parameter, slot.routines
            ):
                yield was, other

    def _inside(self, whole: Any, key: Any, slot: Slot, near: bool) -> Iterator[tuple[Any, Any]]:
        for was, item in self._within(whole[key], slot, near):
            if isinstance(whole, dict):
                yield was, {**whole, key: item}
            else:
                yield was, type(whole)([*whole[:key], item, *whole[key + 1 :]])

    def _put(self, nodes: list[Any], text: str) -> Scenario:
        return self._put_each(dict.fromkeys(nodes, text))

    def _put_each(self, texts: Mapping[Any, str]) -> Scenario:
        body = self.source.text
        for node in sorted(texts, key=self.source.span, reverse=True):
            (start, end), text = self.source.span(node), texts[node]
            bare = not isinstance(self.source.parents[node], ast.Attribute | ast.BinOp)
            body = body[:start] + (text if bare else f"({text})") + body[end:]
        return self.scenario.with_body(body)
