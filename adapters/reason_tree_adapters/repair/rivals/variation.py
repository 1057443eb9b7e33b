"""Scenarios next to a given one: one value is changed, or one more argument is given."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from reason_tree_adapters.repair.rivals.hints import Hints, in_turns
from reason_tree_adapters.repair.rivals.reading import Routine
from reason_tree_adapters.repair.rivals.scenarios import Scenario, is_literal
from reason_tree_adapters.repair.source import SourceFile

MAX_NUMBER = 10**40
MAX_ITEMS = 6
"""Of one container, those whose values are varied."""
_NOT_INPUT = re.compile(
    r"patch|object|setattr|getattr|hasattr|skip|importorskip|\w*warnings?|\w*filter"
)
_NUMERAL = re.compile(r"-?\d+(\.\d+)?")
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

    def with_options(self) -> Iterator[Scenario]:
        return in_turns(self._optional())

    def _optional(self) -> list[Iterator[Scenario]]:
        return [self._more_arguments(call) for call in self.calls if self.hints.called(call)]

    def moved_together(self, is_echoed: Callable[[Any], bool]) -> Iterator[Scenario]:
        """With every such number or text changed a little, all at once."""
        for turn in range(4):
            values = {it.node: _moved(it.value, is_echoed, turn) for it in self.slots}
            moved = [it.node for it in self.slots if values[it.node] != it.value]
            if moved:
                yield self._put_each({it: _written(values[it]) for it in moved})

    def nearest(self, slot: Slot) -> Iterator[tuple[Any, Scenario]]:
        """Each with the number or text that was changed, wherever the scenario has it."""
        if not self.hints.choices(slot.parameter, self.hints.code.before):
            for was, value in self._within(slot.value, slot, near=True):
                same = [it.node for it in self.slots if repr(it.value) == repr(slot.value)]
                yield was, self._put(same, _written(value))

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
        for slot in self.slots:
            for text in _MISFITS:
                value = ast.literal_eval(text)
                if type(value) is type(slot.value) or self.hints.allows(
                    slot.parameter, slot.routines, value
                ):
                    yield self._put([slot.node], text)

    def _others(self, slot: Slot) -> Iterator[Scenario]:
        options = [it for each in slot.routines[:2] for it in self._options(slot.parameter, each)]
        options = [it for it in options if self._keeps(slot, it)]
        lanes: list[Iterable[str]] = [options]
        if not (isinstance(slot.value, str) and self.hints.choices(slot.parameter, slot.routines)):
            lanes += [
                (_written(it) for _, it in self._within(slot.value, slot, near))
                for near in (False, True)
            ]
        same = [it.node for it in self.slots if repr(it.value) == repr(slot.value)]
        for turn, text in enumerate(in_turns(lanes)):
            yield self._put(same if turn % 2 and same[0] is slot.node else [slot.node], text)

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
        own = _near(value) if near else _far(value, self.hints)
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


def _written(value: Any) -> str:
    if isinstance(value, set):
        return f"{{{', '.join(sorted(map(repr, value)))}}}" if value else "set()"
    return f"float('{value}')" if isinstance(value, float) and value - value else repr(value)


def _moved(value: Any, is_echoed: Callable[[Any], bool], turn: int) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_moved(it, is_echoed, turn) for it in value)
    if isinstance(value, dict):
        return {key: _moved(it, is_echoed, turn) for key, it in value.items()}
    others = list(_near(value)) if is_echoed(value) else []
    return others[turn % len(others)] if others else value


def _near(value: Any) -> Iterator[Any]:
    """Values that a general fix would treat as it treats this one."""
    if type(value) is int:
        step = max(abs(value) // 50, 3)
        yield from (value + 1, value - 1, value + step, value - step, value * 1000, value * 10 + 7)
    elif type(value) is float:
        yield from (round(it, 12) for it in (value + 1, value * 1.0001, value * 0.9999, value + 7))
    elif isinstance(value, bytes):
        yield from (it.encode("latin-1") for it in _near(value.decode("latin-1")))
    elif isinstance(value, str) and _NUMERAL.fullmatch(value):
        yield from map(
            str,
            _near(ast.literal_eval(value.lstrip("0") or "0"))
            if value[0] in "-123456789" and value[:2] != "-0"
            else [],
        )
    elif isinstance(value, str):
        words = list(re.finditer(r"[A-Za-z]+|\d+", value))
        words = words if len(words) <= 8 else words[:4] + words[-4:]
        for again in (False, True):
            for at in (word.end() - 1 for word in words):
                last = value[at]
                other = last * 2 if again else chr(ord(last) + (-1 if last in "9zZ" else 1))
                yield value[:at] + other + value[at + 1 :]
    elif isinstance(value, list) and value:
        yield from (value + value[-1:], value[::-1], value[:-1] or value * 3)


def _far(value: Any, hints: Hints) -> Iterator[Any]:
    """Values that may take another way through the code."""
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        marks = [it + step for it in hints.numbers for step in (0, 1, -1)]
        numbers = in_turns([[0, -value, 1, value * 2, value / 2, value * 10, value / 1000], marks])
        yield from (type(value)(it) for it in numbers if abs(it) < MAX_NUMBER)
        if isinstance(value, float) and hints.takes_infinity:
            yield from map(float, ("inf", "-inf", "nan"))
    elif isinstance(value, str) and re.fullmatch(r"[1-9]\d*", value):
        yield from (
            str(it) for it in _far(int(value), hints) if hints.keeps(int(value), it, "", [])
        )
    elif isinstance(value, str | bytes):
        yield from _far_texts(value, [it for it in hints.texts if type(it) is type(value)])
    elif isinstance(value, list) and value:
        sizes = [
            it + more for it in hints.numbers if type(it) is int and 0 < it < 200 for more in (0, 1)
        ]
        yield from ([], value[:1], value * 2, *((value * size)[:size] for size in sizes))
    elif isinstance(value, dict | set) and value:
        first = min(value, key=repr)
        yield (
            {k: it for k, it in value.items() if k != first}
            if isinstance(value, dict)
            else value - {first}
        )


def _far_texts(value: Any, marks: list[Any]) -> Iterator[Any]:
    space, half = " " if isinstance(value, str) else b" ", len(value) // 2
    plain = [
        value[:0],
        value.upper(),
        value.lower(),
        space + value + space,
        value * 2,
        value[:half],
    ]
    plain += [value + "é"] if isinstance(value, str) else []
    ends = [it for mark in marks for it in (mark + value, value + mark)]
    middles = [it for mark in marks for it in (value[:half] + mark + value[half:], mark)]
    return in_turns([plain, ends, middles])
