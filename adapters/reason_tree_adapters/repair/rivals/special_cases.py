"""Tell a fix that is tied to the tests' own values from one that is only narrow.

An honest fix for a boundary also changes few calls. So two things must meet: the patch's new code
names a value of the test, and calls that the old source treats as it treats the test's are left
as they were.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from reason_tree_adapters.repair.rivals.contrast import Contrast
from reason_tree_adapters.repair.rivals.hints import Hints, in_turns
from reason_tree_adapters.repair.rivals.parts import Atom, names_in
from reason_tree_adapters.repair.rivals.reading import PatchCode, constants
from reason_tree_adapters.repair.rivals.scenarios import Scenario, called_name
from reason_tree_adapters.repair.rivals.variation import Variations
from reason_tree_adapters.repair.source import Function

MAX_NEIGHBOURS = 48
_TABLE = ast.Dict | ast.List | ast.Set | ast.Tuple
_COMPARING = re.compile(
    r"(starts|ends)with|(full)?match|search|get|isclose|count|r?find|index|replace|sub|remove\w+fix"
)


@dataclass(frozen=True)
class Neighbour:
    scenario: Scenario
    was: Any
    """The value of the test that is changed in it."""


class Echoes:
    """The constants that a patch brings."""

    def __init__(self, code: PatchCode) -> None:
        known = {repr(it) for each in code.before for it in constants([each.node])}
        trees = [it.tree for it in code.old.values()]
        self._names = {*constants(trees), *(name for it in trees for name in names_in(it))}
        self.tested: list[Any] = []
        """Those that may decide which way the code goes."""
        self.fresh: list[Any] = []
        """Those that the old code did not have."""
        for atom in code.atoms:
            source, owner = atom.swaps[0].source, atom.swaps[0].owner
            if isinstance(owner, _TABLE) and not atom.within(Function):
                continue  # One more row of a table that was there.
            moved = constants(atom.removed)
            for node in (it for top in atom.added for it in ast.walk(top)):
                around = source.ancestors(node) if isinstance(node, ast.Constant) else []
                is_prose = any(isinstance(it, ast.Raise | ast.arg) for it in around)
                if around and not is_prose and not isinstance(around[0], ast.Expr):
                    values = [it for it in constants([node]) if it not in moved]
                    self.fresh += [it for it in values if repr(it) not in known]
                    singles_out = any(map(_tests, around)) and not _is_threshold(around)
                    self.tested += values if singles_out else []

    def is_foreign(self, name: object) -> bool:
        """Whether the patch brings it, and its files had no such name. Else it is their own."""
        return name in self.fresh and name not in self._names

    def names(self, value: Any, output: str) -> bool:
        """Whether the patch singles out this input, or spells out what the test expects."""
        spells = any(_is_distinctive(it) and _is_in_output(it, output) for it in self.fresh)
        return (spells and bool(self.tested)) or self.singles_out(value)

    def singles_out(self, value: Any) -> bool:
        if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?", value):
            value = float(value)
        return any(_is_about(it, value) for it in self.tested if it in self.fresh or it == value)


def _tests(node: ast.AST) -> bool:
    """Whether the constants in it may decide which way the code goes."""
    if isinstance(node, ast.Call):
        return bool(_COMPARING.fullmatch(getattr(node.func, "attr", "")))
    return isinstance(node, ast.Compare | ast.pattern | _TABLE)


def _is_threshold(around: list[ast.AST]) -> bool:
    """Whether a constant bounds a wide range, past which an honest fix changes nothing."""
    match [it for it in around if not isinstance(it, ast.UnaryOp)]:
        case [ast.Compare(_, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_]) as test, outer, *_]:
            found = constants([outer if isinstance(outer, ast.BoolOp) else test])
            ends = sorted({abs(it) for it in found if isinstance(it, int | float)})
            return not any(high < 1.1 * low for low, high in pairwise(ends))
    return False


def _is_distinctive(value: Any) -> bool:
    if isinstance(value, str | bytes):
        return len(re.findall(r"[^\W_]", repr(value).lstrip("b"))) >= 2 and not re.fullmatch(
            r"b?'__\w+__'", repr(value)
        )
    return isinstance(value, int | float) and value not in (-1, 0, 1)


def _is_in_output(constant: Any, output: str) -> bool:
    value = output.partition(" ")[2]
    if isinstance(constant, str | bytes):
        return repr(constant) in value
    return value in (repr(constant), repr(float(constant)))


def _is_about(constant: Any, value: Any) -> bool:
    if not _is_distinctive(constant):
        return False
    if isinstance(value, list | tuple):
        return constant == len(value) or any(_is_about(constant, it) for it in value)
    if isinstance(value, int | float) and isinstance(constant, int | float):
        return bool(abs(constant - value) <= abs(value) / 100)
    texts = [it.decode("latin-1") if isinstance(it, bytes) else str(it) for it in (constant, value)]
    part, whole = (" ".join(it.split()).lower() for it in texts)
    is_phrase = len(re.findall(r"\w+", part)) > 1
    return part == whole or (part in whole and is_phrase) or (len(whole) > 2 and whole in part)


def conditions_on(seeds: list[Contrast], code: PatchCode) -> Iterator[tuple[Atom, ast.expr]]:
    """New conditions that look for a word of these scenarios, which the old code did not know."""
    texts = [it for seed in seeds for it in constants([seed.cut.tree]) if isinstance(it, str)]
    words = [it for it in Echoes(code).fresh if isinstance(it, str) and _is_distinctive(it)]
    echoed = {word for word in words if any(word in text for text in texts)}
    for atom in code.atoms:
        for node in (it for top in atom.added for it in ast.walk(top)):
            is_test = isinstance(node, ast.Compare) or called_name(node).endswith("swith")
            if is_test and isinstance(node, ast.expr) and not echoed.isdisjoint(constants([node])):
                yield atom, node


def neighbours(seed: Contrast, echoes: Echoes, hints: Hints) -> list[Neighbour]:
    """Of the values that the patch echoes. `seed` ends in the step that the patch changes."""
    scenario, output = seed.cut, seed.outputs[0]
    variations = Variations(scenario, hints)
    lanes: list[Iterator[Neighbour]] = [
        (
            Neighbour(each, was)
            for was, each in variations.nearest(slot)
            if echoes.names(was, output)
        )
        for slot in variations.slots
    ]
    lanes.append(Neighbour(it, "all") for it in variations.moved_together(echoes.singles_out))
    lanes.append(_renamed(scenario, echoes))
    if any(_is_distinctive(it) and it in echoes.fresh for it in echoes.tested):
        lanes.append(Neighbour(it, "a member") for it in variations.other_members())
    return list(islice({it.scenario: it for it in in_turns(lanes)}.values(), MAX_NEIGHBOURS))


def _renamed(scenario: Scenario, echoes: Echoes) -> Iterator[Neighbour]:
    """A patch may also look for a name that the test makes up: a key, an attribute or a class."""
    names: set[Any] = set()
    for node in ast.walk(scenario.tree):
        match node:
            case ast.ClassDef(name) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                names.add(name)
            case ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name))):
                names.update([name] * echoes.is_foreign(name))
            case ast.Dict(keys):
                names.update(it for it in constants(filter(None, keys)) if echoes.is_foreign(it))
    for name in sorted(it for it in names if it in echoes.tested and str(it).isidentifier()):
        for suffix in "23":
            body = re.sub(rf"\b{name}\b", f"{name}{suffix}", scenario.body)
            yield Neighbour(scenario.with_body(body), name)


def left_alone(seed: Contrast, found: list[tuple[Neighbour, Contrast]]) -> list[Contrast]:
    """The neighbours that keep the old behaviour, the likest to the seed first.

    `seed` is the cut scenario's own run. A neighbour counts only if the old source takes the same
    way for it, since otherwise it may never have had the bug.
    """
    verb = seed.outputs[1].partition(" ")[0]
    by_value: dict[str, list[Contrast]] = {}
    for neighbour, each in found:
        same_way = each.other.lines == seed.other.lines and each.outputs[1].startswith(verb)
        if same_way and (verb != "raises" or each.outputs[1] == seed.outputs[1]):
            by_value.setdefault(repr(neighbour.was), []).append(each)
    still = [[it for it in group if len({*it.outputs}) == 1] for group in by_value.values()]
    kept = [it for group in still if len(group) >= 2 for it in group]
    return sorted(kept, key=lambda it: it.outputs[1] != seed.outputs[1])


def is_fixed_alike(seed: Contrast, beside: Contrast, rival: Mapping[int, str]) -> bool:
    """Whether a rival does to this call what the patch does to the seed."""
    now, was = rival.get(len(beside.scenario.steps) - 1, ""), beside.outputs[1]
    verbs = [it.partition(" ")[0] for it in (now, was, *seed.outputs)]
    return now != was and verbs[:2] == verbs[2:]
