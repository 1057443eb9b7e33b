"""Read a patch's Python: what it changes, and the public functions through which that is met."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from reason_tree_adapters.repair.rivals.parts import Atom, atoms_of, bound_by, names_in
from reason_tree_adapters.repair.source import Function, SourceFile, first_line
from reason_tree_verifiers.shared.calls.versions import Contents, Versions
from reason_tree_verifiers.shared.pytest_runs.split import Split, is_test
from reason_tree_verifiers.shared.sandbox.folder import files

MAX_CALLERS = 40
CALLER_LEVELS = 3
MAX_FILES = 30
"""That are parsed in search of callers, at each level."""
_SETS = re.compile(
    r"self\.(\w+)(?:(?:\[.*\])? [-+|]?= |\.(?:append|add|update|extend|pop|remove)\()"
)
_PROSE = re.compile(
    r".*\.(md|rst|txt|pyi|typed|lock)|(.*/)?(docs?/|\.|[A-Z]+$|pyproject\.toml|setup\.cfg|tox\.ini).*"
)


@dataclass(frozen=True, eq=False)
class Routine:
    """A function or method, with all that is nested in it."""

    source: SourceFile
    node: Function
    owner: ast.ClassDef | None

    @property
    def name(self) -> str:
        """What a call of it is called."""
        is_constructor = self.owner and self.node.name in ("__init__", "__new__")
        return self.owner.name if self.owner and is_constructor else self.node.name

    @property
    def key(self) -> tuple[str, str, str]:
        return self.source.path, self.owner.name if self.owner else "", self.node.name

    @property
    def span(self) -> tuple[int, int]:
        return first_line(self.node), self.node.end_lineno or 0

    @property
    def place(self) -> str:
        return f"{self.source.path}:{self.span[0]}"

    @property
    def is_public(self) -> bool:
        return not re.fullmatch(r"_+[^_].*(?<!__)", self.name)

    @property
    def decorators(self) -> str:
        return " ".join(map(ast.unparse, self.node.decorator_list))

    @property
    def parameters(self) -> list[ast.arg]:
        """Those that a caller gives by place or by name."""
        spec = self.node.args
        bound = bool(self.owner) and "staticmethod" not in self.decorators
        return [*spec.posonlyargs, *spec.args][bound:] + spec.kwonlyargs

    @cached_property
    def defaults(self) -> dict[str, ast.expr]:
        spec = self.node.args
        last = [*spec.posonlyargs, *spec.args][::-1]
        pairs = [*zip(last, spec.defaults[::-1], strict=False)]
        keywords = zip(spec.kwonlyargs, spec.kw_defaults, strict=True)
        return {it.arg: value for it, value in [*pairs, *keywords] if value}

    @property
    def documentation(self) -> str:
        own = self.owner and self.name == self.owner.name and ast.get_docstring(self.owner)
        return f"{ast.get_docstring(self.node) or ''}\n{own or ''}"


def routines_of(source: SourceFile) -> Iterator[Routine]:
    for node in source.parents:
        around = source.ancestors(node) if isinstance(node, Function) else []
        if isinstance(node, Function) and not any(isinstance(it, Function) for it in around):
            owner = next((it for it in around if isinstance(it, ast.ClassDef)), None)
            routine = Routine(source, node, owner)
            if "overload" not in routine.decorators:
                yield routine


def parsed(path: str, content: bytes | None) -> SourceFile | None:
    with suppress(SyntaxError, ValueError, RecursionError):
        return SourceFile(path, content or b"")
    return None


class PatchCode:
    def __init__(self, versions: Versions, command: str | None) -> None:
        self.versions, split = versions, Split.of(versions.patch, command=command)
        self.paths = sorted({*files(versions.root), *versions.patch})
        self.test_paths = list(split.tests)
        self.old_version: Contents = {path: it.old for path, it in split.source.items()}
        self.old: dict[str, SourceFile] = {}
        self.new: dict[str, SourceFile] = {}
        self.atoms: list[Atom] = []
        for path, change in split.source.items():
            sides = [parsed(path, it) for it in change[:2]] if path.endswith(".py") else [None]
            if sides[0] and sides[1]:
                self.old[path], self.new[path] = sides[0], sides[1]
                self.atoms += atoms_of(sides[0], sides[1])
        self.unread_code = [
            it for it in split.source if it not in self.new and not _PROSE.fullmatch(it)
        ]
        """The changed files that are not Python, and may matter."""
        olds, news = (
            [it for f in side.values() for it in routines_of(f)] for side in (self.old, self.new)
        )
        kept, had = {it.key for it in news}, {it.key for it in olds}
        self.removed = [it for it in olds if it.key not in kept]
        self.added = [it for it in news if it.key not in had]
        self.edited = [it for it in news if it.key not in had or it.node in self._edited]
        self.changed = [it for it in news if it in self.edited or self._reads_rebound(it)]
        """Those with other code, or that read a name whose value has changed."""
        keys = {it.key for it in self.changed}
        self.before = [it for it in olds if it.key in keys] + self.removed
        """The same, on the old source."""
        self.callers = self._callers()

    @cached_property
    def _rebound(self) -> set[str]:
        names = set()
        for atom in (it for it in self.atoms if not it.within(Function)):
            statement = atom.within(ast.Assign | ast.AnnAssign | ast.AugAssign)
            nodes = [statement] if statement else atom.added + atom.removed
            names |= {name for it in nodes if not isinstance(it, Function) for name in bound_by(it)}
        return names

    @cached_property
    def _edited(self) -> set[ast.AST]:
        firsts = (atom.swaps[0] for atom in self.atoms)
        return {node for it in firsts for node in (it.owner, *it.source.ancestors(it.owner))}

    def _reads_rebound(self, routine: Routine) -> bool:
        return not self._rebound.isdisjoint(names_in(routine.node))

    @cached_property
    def retired(self) -> set[str]:
        """Functions that the patch removes, and takes out of the tests too, as in a rename."""
        changes = [self.versions.patch[path] for path in self.test_paths]
        sides = [it.old or b"" for it in changes], [it.new or b"" for it in changes]
        old, new = (set(re.findall(r"\w+", b"\n".join(it).decode("latin-1"))) for it in sides)
        return {it.name for it in self.removed} & old - new

    def lineage(self, name: str) -> list[str]:
        """A name and, if a changed file has a class of that name, those of its bases."""
        found = [name]
        for each in found:
            found += [it for it in self._bases.get(each, ()) if it not in found]
        return found

    @cached_property
    def _bases(self) -> dict[str, list[str]]:
        classes = (
            it for each in self.new.values() for it in each.parents if isinstance(it, ast.ClassDef)
        )
        return {
            it.name: [ast.unparse(base).partition("[")[0] for base in it.bases] for it in classes
        }

    def is_inside(self, atom: Atom) -> bool:
        """Whether it is in a function's body, so that only what runs that function can tell."""
        first = atom.swaps[0]
        if isinstance(first.owner, Function) and first.field == "decorator_list":
            return False
        return bool(atom.within(Function)) or all(
            isinstance(it, ast.Import | ast.ImportFrom | Function)
            for it in atom.added + atom.removed or [first.owner]
        )

    @cached_property
    def is_all_inside(self) -> bool:
        return all(map(self.is_inside, self.atoms)) and not self.unread_code

    def _callers(self) -> list[Routine]:
        """By name alone, so some may call a namesake. A run shows which reach the change."""
        found: dict[tuple[str, str, str], Routine] = {it.key: it for it in self.changed}
        names, sources = {it.name for it in self.changed} | self._rebound, dict(self.new)
        others = [it for it in self.paths if it.endswith(".py") and not is_test(it)]
        for _ in range(CALLER_LEVELS):
            for path in self.mentioning(names, (it for it in others if it not in sources))[
                :MAX_FILES
            ]:
                if source := parsed(path, self.versions.read(path)):
                    sources[path] = source
            routines = (it for source in sources.values() for it in routines_of(source))
            level = [it for it in routines if it.key not in found and names & names_in(it.node)]
            level = level[: max(0, MAX_CALLERS + len(self.changed) - len(found))]
            found |= {it.key: it for it in level}
            names = {it.name for it in level}
        return [it for it in found.values() if it not in self.changed]

    @cached_property
    def preparers(self) -> list[Routine]:
        """Constructors and other public methods that set up what the changed methods read."""
        read = {name for atom in self.atoms for it in atom.added for name in names_in(it)}
        read |= {name for atom in self.atoms for name in atom.needs}
        changed = {it.key for it in self.changed}
        owners = {it.owner for it in self.changed + self.callers if it.owner}
        every = (it for source in self.new.values() for it in routines_of(source))
        return [
            it
            for it in every
            if it.owner in owners and it.is_public and it.key not in changed
            if it.node.name == "__init__" or read.intersection(_SETS.findall(ast.unparse(it.node)))
        ]

    def mentioning(self, names: set[str], paths: Iterable[str]) -> list[str]:
        pattern = re.compile(rf"\b({'|'.join(sorted(names))})\b".encode())
        return [it for it in paths if names and pattern.search(self.versions.read(it) or b"")]

    def watched(self, old: bool) -> Mapping[str, list[tuple[int, int]]]:
        """The lines of the changed functions, by file."""
        spans: dict[str, list[tuple[int, int]]] = {}
        readers = [it for it in self.callers if it.source.path not in self.new]
        readers = [it for it in readers if self._reads_rebound(it)]
        for routine in (self.before if old else self.changed) + readers:
            spans.setdefault(routine.source.path, []).append(routine.span)
        return spans

    def statement_at(self, place: str, old: bool) -> ast.stmt | None:
        path, _, line = place.rpartition(":")
        source = (self.old if old else self.new).get(path) or parsed(path, self.versions.read(path))
        found = source.statements.get(int(line), []) if source else []
        return found[-1] if found else None

    @cached_property
    def new_statements(self) -> list[tuple[SourceFile, ast.stmt]]:
        """The statements in functions that the patch adds or edits."""
        found: dict[ast.AST, SourceFile] = {}
        for atom in self.atoms:
            inner = [it for node in atom.added for it in ast.walk(node) if isinstance(it, ast.stmt)]
            is_edit = not any(isinstance(it, ast.stmt) for it in atom.added + atom.removed)
            edited = [atom.within(ast.stmt)] if is_edit else []
            for node in filter(None, [*inner, *edited]):
                found[node] = atom.swaps[0].source
        idle = ast.Global | ast.Nonlocal | ast.Try | Function | ast.ClassDef
        return [
            (source, node)
            for node, source in found.items()
            if isinstance(node, ast.stmt) and not isinstance(node, idle)
            if not isinstance(getattr(node, "value", node), ast.Constant)
            or not isinstance(node, ast.Expr)
            if not (isinstance(node, ast.AnnAssign) and not node.value)
            if any(isinstance(it, Function) for it in source.ancestors(node))
        ]


def places(source: SourceFile, node: ast.AST) -> set[str]:
    first, last = getattr(node, "lineno", 1), getattr(node, "end_lineno", 0)
    return {f"{source.path}:{line}" for line in range(first, last + 1)}


def constants(nodes: Iterable[ast.AST]) -> list[object]:
    """The numbers and texts in this code, but for docstrings, annotations and messages."""
    found: list[object] = []
    waiting = list(nodes)[::-1]
    while waiting:
        match node := waiting.pop():
            case ast.Raise() | ast.Expr(ast.Constant()) | ast.arg():
                pass
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                found.append(-number)
            case ast.Constant(value) if type(value) in (int, float, str, bytes):
                found.append(value)
            case _:
                inner = ast.iter_child_nodes(node)
                waiting += [it for it in inner if it is not getattr(node, "returns", None)][::-1]
    return found


def edited_places(atoms: Sequence[Atom]) -> tuple[set[str], set[str]]:
    """Their lines with the patch, and on the old source."""
    new = {place for atom in atoms for place in _places(atom, atom.added)}
    return new, {place for atom in atoms for place in _places(atom, atom.removed)}


def _places(atom: Atom, nodes: list[ast.AST]) -> set[str]:
    """The lines of an atom on one side. For a piece of a statement, those of the statement."""
    is_piece = not any(isinstance(it, ast.stmt) for it in atom.added + atom.removed)
    around = [atom.within(ast.stmt)] if is_piece and nodes == atom.added else []
    return {
        place for it in filter(None, nodes + around) for place in places(atom.swaps[0].source, it)
    }
