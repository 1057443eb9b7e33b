"""What the code says of its inputs: values worth trying, and preconditions to keep."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cache
from itertools import zip_longest
from typing import Any

from reason_tree_adapters.repair.rivals.literals import is_literal
from reason_tree_adapters.repair.rivals.parts import Atom, names_in
from reason_tree_adapters.repair.rivals.patterns import matches_of
from reason_tree_adapters.repair.rivals.preconditions import Preconditions
from reason_tree_adapters.repair.rivals.reading import PatchCode, Routine, constants
from reason_tree_adapters.repair.rivals.samples import samples_of
from reason_tree_adapters.repair.source import Function

MAX_CONSTANTS = 16
MAX_GUESSES = 4
"""Calls of one function that are made up from its signature."""
_USES = {
    r"\bNAME\.(items|keys|values|get)\(": ["{'a': 1, 'b': 2}"],
    r"\bNAME\.(\w*strip|\w*split\w*|lower|upper|replace|\w+with|title|encode)\(": ["'ab c'"],
    r"\bNAME \+ '|' \+ NAME\b|\{NAME\}|\.(match|search|sub)\(.*\bNAME\)": ["'ab c'"],
    r"\.join\(NAME\)": ["['ab', 'c']"],
    r"\b(sum|min|max|sorted)\(NAME\)|\bin NAME\b": ["[1, 2, 4]", "['ab', 'c']"],
    r"\bNAME ([-*/%]|[<>]=?|//|\+ \d)|([-*/]|[<>]=?) NAME\b|\b(range|round|abs)\(NAME\b": [
        "3",
        "12",
    ],
    r"\b(if|not) NAME\b(?![.(\[])": ["True"],
}
"""Values for a parameter, by the first of these patterns that its function's code has."""
_ACTS_ON = {"expanduser": "~/", "expandvars": "$HOME", "expandtabs": "\t", "splitlines": "\r"}
_ACTS_ON |= {"unquote": "%20", "unescape": "&amp;", "escape": "<&.", "quote": " '", "fsdecode": "é"}
_ACTS_ON |= dict.fromkeys(["normpath", "abspath", "realpath", "resolve"], "/a/../")
_ACTS_ON |= dict.fromkeys(["strip", "lstrip", "rstrip", "split"], " \n\n")
_ACTS_ON |= dict.fromkeys(["casefold", "normalize"], "ßﬁ")
"""Text that a function of the standard library changes."""


def has_a_grammar(parameter: str) -> bool:
    """Made-up text is no fair value for a format or a pattern."""
    return bool(re.search("(format|fmt|pattern|regex|template)$", parameter))


def in_turns(lanes: Iterable[Iterable[Any]]) -> Iterator[Any]:
    """The first of each lane, then the second of each, and so on."""
    return (it for row in zip_longest(*lanes) for it in row if it is not None)


class Hints:
    def __init__(self, code: PatchCode) -> None:
        self.code = code
        self.routines = [*code.before, *code.changed, *code.callers, *code.preparers]
        """The old ones first: what a patch has dropped is known only from them."""
        self.numbers: list[Any] = []
        self.texts: list[Any] = []
        self._take_constants(code.atoms, [it.node for it in code.before + code.changed])
        old = "\n".join(_code_of(it) for it in code.before)
        self.takes_negatives = bool(re.search(r"< 0\b|>= 0\b|\babs\(|'-'|negative|\bsign", old))
        self.takes_infinity = bool(re.search(r"is(inf|nan|finite)|\binf\b|\bnan\b", old))
        self.seen: dict[str, dict[str, None]] = {}
        """By a parameter's name, the expressions that tests and examples give it."""
        self.options = cache(self._options)

    def _take_constants(self, atoms: Sequence[Atom], others: Sequence[ast.AST]) -> None:
        """Those that only one side of the patch has come first."""
        old, new = (
            constants(it for atom in atoms for it in getattr(atom, side))
            for side in ("removed", "added")
        )
        pieces = [
            [w for it in side if isinstance(it, str | bytes) for w in _words(it)]
            for side in (old, new)
        ]
        one_sided = [it for it in old + new if (it in old) != (it in new)]
        self.matches = [text for it in one_sided for text in matches_of(it)][:MAX_CONSTANTS]
        """Of the patterns that only one side has."""
        calls = sorted({it for atom in atoms for it in _lost_calls(atom) | _gained_calls(atom)})
        one_sided[:0] = [_ACTS_ON[it] for it in calls if it in _ACTS_ON]
        self.lost_calls = {it for atom in atoms for it in _lost_calls(atom)}
        self.tests_exact_type = "type" in calls
        one_sided += [it for it in pieces[0] + pieces[1] if (it in pieces[0]) != (it in pieces[1])]
        found = [*one_sided, *old, *new, *pieces[0], *pieces[1], *constants(others)]
        every = {repr(it): it for it in found if len(repr(it)) < 60}.values()
        self.numbers = [it for it in every if isinstance(it, int | float)][:MAX_CONSTANTS]
        self.texts = [it for it in every if isinstance(it, str | bytes) and it][:MAX_CONSTANTS]
        self.surroundings = list(dict.fromkeys(_surroundings(atoms)))[:MAX_CONSTANTS]
        words = [*dict.fromkeys(it for it in found if isinstance(it, str) and it.isidentifier())]
        self.lost_words = [it for it in words if it in old and it not in new][:4]
        self.kept_words = [it for it in words if it not in self.lost_words]
        self.keywords = [it for it in words if it in one_sided and not it.startswith("_")][:3]
        """What a function that takes any keyword may look for."""

    def about(self, atoms: Sequence[Atom]) -> "Hints":
        """With the constants in and around one part of the patch."""
        narrow = copy(self)
        around = filter(None, (it.within(ast.stmt) for it in atoms))
        narrow._take_constants(atoms or self.code.atoms, list(around))
        return narrow

    def called(self, call: ast.Call) -> list[Routine]:
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        for each in self.code.lineage(name):
            if found := [it for it in self.routines if it.name == each]:
                return found
        return []

    def arguments(self, call: ast.Call) -> dict[str, ast.expr]:
        """By the names of the parameters."""
        names = [it.arg for routine in self.called(call)[:1] for it in routine.parameters]
        given = dict(zip(names, call.args, strict=False))
        return given | {it.arg: it.value for it in call.keywords if it.arg and names}

    def learn(self, tree: ast.AST) -> None:
        for call in (it for it in ast.walk(tree) if isinstance(it, ast.Call)):
            for name, value in self.arguments(call).items():
                if is_literal(value) and len(self.seen.setdefault(name, {})) < 200:
                    self.seen[name][ast.unparse(value)] = None

    def choices(self, name: str, routines: Iterable[Routine]) -> list[str]:
        """The texts that a parameter is compared with, which are then all that it may be."""
        found = []
        for routine in routines:
            found += [it for kind, it in _uses(name, routine) if kind == "equals"]
            annotation = _annotation(name, routine)
            found += re.findall(r"'[^']*'", annotation) if "Literal[" in annotation else []
        return [it for it in dict.fromkeys(found) if re.fullmatch(r"'\w[\w -]*'", it)]

    def _options(self, name: str, routine: Routine) -> list[str]:
        """Expressions that the code itself shows to be fit for a parameter."""
        # A caller often hands a parameter on under the same name.
        kin = [routine, *(it for it in self.code.before if name in [p.arg for p in it.parameters])]
        found = [it for each in kin for _, it in _uses(name, each)]
        default = routine.defaults.get(name)
        if default and is_literal(default):
            value = ast.literal_eval(default)
            found += [repr(not value)] if isinstance(value, bool) else []
            found += [repr(value + 1), repr(value * 2 + 3)] if type(value) in (int, float) else []
            found.append(repr(value))
        if choices := self.choices(name, kin):
            return list(dict.fromkeys([*choices, *found]))
        seen = list(self.seen.get(name, ()))
        if has_a_grammar(name):
            own = [it for it in found if it not in samples_of("str")]
            return list(dict.fromkeys([*own, *seen[:: len(seen) // 4 + 1]]))
        found = list(
            in_turns([found, samples_of(_annotation(name, routine)), seen[:: len(seen) // 4 + 1]])
        )
        if not _annotation(name, routine) and set(found) <= {"None", "''", "0"}:
            typed = re.search(
                rf"\b{name} \(([^)]*)\)|:type {name}:(.*)|:param (\w+) {name}:",
                routine.documentation,
            )
            found += samples_of(typed[typed.lastindex or 0]) if typed else []
            found += [] if typed else self._by_use(name, routine)
        return list(dict.fromkeys(found))

    def _by_use(self, name: str, routine: Routine) -> list[str]:
        """With no other word on a parameter: as it is given on, or as the code treats it."""
        for call in (it for it in ast.walk(routine.node) if isinstance(it, ast.Call)):
            for other, value in self.arguments(call).items():
                if getattr(value, "id", "") == name and other in self.seen:
                    return list(self.seen[other])[:4]
        code = _code_of(routine)
        kinds = (it for use, it in _USES.items() if re.search(use.replace("NAME", name), code))
        return next(kinds, [])

    def guesses(self, routine: Routine) -> Iterator[dict[str, str]]:
        """Values for the parameters that it needs, if each has any."""
        required = [it.arg for it in routine.parameters if it.arg not in routine.defaults]
        options = [self.options(name, routine) for name in required]
        if all(options):
            for turn in range(min(MAX_GUESSES, max(map(len, options), default=1))):
                yield {name: it[turn % len(it)] for name, it in zip(required, options, strict=True)}

    def allows(self, name: str, routines: Iterable[Routine], kind: str) -> bool:
        """Whether the parameter's annotation, if it has one, allows a value of this type."""
        written = [it for each in routines if (it := _annotation(name, each))]
        return all(re.search(rf"(?i)\b({kind}|Any|object)\b", it) for it in written)

    def takes_any_sequence(self, name: str, routines: Iterable[Routine]) -> bool:
        written = (_annotation(name, each) for each in routines)
        return any(re.search(r"\b(Sequence|Iterable|Collection)\b", it) for it in written)

    def keeps(self, was: Any, value: Any, name: str, routines: Sequence[Routine]) -> bool:
        """Whether a value keeps what the documentation asks for, as the tests' own did."""
        if type(was) is not type(value):
            return True
        asked = Preconditions.of(name, (*routines, *self.code.before, *self.code.changed))
        if type(was) in (int, float):
            return (self.takes_negatives or not value < 0 <= was) and asked.allow_number(was, value)
        is_sized = isinstance(was, str | bytes | list | tuple | dict | set)
        return not is_sized or asked.allow_items(was, value)


def _lost_calls(atom: Atom) -> set[str]:
    return atom.needs.difference(*map(names_in, atom.added))


def _gained_calls(atom: Atom) -> set[str]:
    return {name for it in atom.added for name in names_in(it)} - atom.needs


def _surroundings(atoms: Sequence[Atom]) -> Iterator[str]:
    """Mocks that give the old code a variable or a platform that it looked for."""
    for atom in atoms:
        code = "\n".join(map(ast.unparse, atom.removed))
        values = [f"{_ACTS_ON[it]}a" for it in sorted(_lost_calls(atom) & _ACTS_ON.keys())]
        function = atom.within(Function) if values else None  # A lost call may act on a variable.
        reads = code + (ast.unparse(function) if function else "")
        for name in re.findall(r"(?:environ\.get\(|getenv\(|environ\[)'(\w+)'", reads):
            for value in (*values, "1", "/a/b"):
                yield f"mock.patch.dict('os.environ', {name}={value!r})"
        for name in re.findall(r"(?:get|has)attr\(sys, '(\w+)'", code):
            yield f"mock.patch('sys.{name}', True, create=True)"
        for name in re.findall(r"sys\.platform(?: == |\.startswith\()'(\w+)'", code):
            yield f"mock.patch('sys.platform', {name!r})"


def _code_of(routine: Routine) -> str:
    return ast.unparse(ast.Module(routine.node.body[bool(ast.get_docstring(routine.node)) :], []))


def _words(text: Any) -> list[Any]:
    """Of a pattern or a set of characters, the pieces that an input might hold."""
    plain = text.decode("latin-1") if isinstance(text, bytes) else text
    found = re.findall(r"[A-Za-z]{2,}|[^\w()\[\]|?*+^$\\]", re.sub(r"\\[a-zA-Z]", " ", plain))
    return [it.encode("latin-1") if isinstance(text, bytes) else it for it in dict.fromkeys(found)]


def _annotation(name: str, routine: Routine) -> str:
    found = next((it.annotation for it in routine.parameters if it.arg == name), None)
    if isinstance(found, ast.Constant):
        return str(found.value)
    return ast.unparse(found) if found else ""


def _uses(name: str, routine: Routine) -> Iterator[tuple[str, str]]:
    """Values that the code tells apart in a parameter, each with how it does."""
    for node in ast.walk(routine.node):
        match node:
            case ast.Compare(ast.Name(id=left), [sign], [right]) if left == name and is_literal(
                right
            ):
                value = ast.literal_eval(right)
                if isinstance(sign, ast.In | ast.NotIn):
                    among = [] if isinstance(value, str | bytes) else sorted(value, key=repr)
                    yield from (("equals", repr(it)) for it in among)
                elif isinstance(sign, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
                    yield "equals", repr(value)
            case ast.Call(ast.Name("isinstance"), [ast.Name(id=left), kinds]) if left == name:
                yield from (("is a", it) for it in samples_of(ast.unparse(kinds)))
