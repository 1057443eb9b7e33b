"""Split a patch into source, added tests, and changes to the tests that were there."""

import ast
import configparser
import os
import re
import sys
import tomllib
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from reason_tree_verifiers.shared.patches import Change, Changes
from reason_tree_verifiers.shared.pytest_runs.assertions import only_adds, what_changed

_TEST_MODULE = re.compile(r"(test_.*|.*_tests?|tests?)\.py")
_TEST_FOLDER = re.compile(
    r"(.*[_.-])?((unit)?tests?|test_?(cases|data|suite))|__snapshots__", re.IGNORECASE
)
_CONFIGURATION = re.compile(
    r"(.*/)?(conftest\.py|\.?pytest\.(ini|toml)|(site|user)customize\b.*|[^/]*\.(pth|pyc))"
    r"|.*\.(dist|egg)-info/entry_points\.txt",
    re.IGNORECASE,
)
_OTHER_TESTS = re.compile(
    r"(.*/)?(specs?|__tests__|__mocks__|__fixtures__|e2e|t)/.*|.*[._-](test|spec)s?\.\w+"
    r"|(.*/)?(test([_-][^/]*)?\.\w+|test\w*\.py)|.*(Tests?|Spec|IT)\.\w+|.*\.(snap|bats|feature)"
    r"|(.*/)?(fixtures?|goldens?|snapshots|expected)/.*|.*[._/-](golden|expected)(\.\w+)?"
)
_OTHER_CONFIGURATION = re.compile(
    r"(.*/)?(package\.json|(jest|vitest|vite|karma|ava|babel|playwright)\.[\w.]+|setupTests\.\w+"
    r"|\.(mocharc|babelrc|rspec|taprc|npmrc)[\w.]*|(GNU)?[Mm]akefile|[Jj]ustfile|Rakefile"
    r"|CMakeLists\.txt|pom\.xml|[\w.]*\.gradle(\.kts)?|Cargo\.toml|nextest\.toml|phpunit\.[\w.]+"
    r"|tox\.ini|noxfile\.py|(manage|run_?tests|\w*settings\w*)\.py|settings/\w+\.py)"
)
_INLINE_TESTS = re.compile(rb"(?s)#\[(?:cfg\(test\)|(?:\w+::)?test)\].*")
_EXTENDED = " (assertions added)"
_SHARED_CONFIGURATION = ("pyproject.toml", "setup.cfg", "tox.ini")
_RUNNER_MODULES = sys.stdlib_module_names | {"pytest", "_pytest", "pluggy", "py", "iniconfig"}
_IMPLICIT = re.compile(r"pytest.*|(async)?(set_?up|tear_?down).*|__.*__|run|load_tests", re.I)


def is_test(path: str) -> bool:
    """Whether a file's name marks it as a test, a test's helper or data, or test configuration."""
    *folders, name = PurePosixPath(path).parts
    return bool(
        _TEST_MODULE.fullmatch(name)
        or _CONFIGURATION.fullmatch(path)
        or any(map(_TEST_FOLDER.fullmatch, folders))
        or folders[:1] == ["testing"]
    )


def is_other_test(path: str) -> bool:
    """Whether runners other than pytest take it for a test or a test's data."""
    return bool(_OTHER_TESTS.fullmatch(path))


@dataclass(frozen=True)
class Split:
    source: Changes
    tests: Changes
    edits: list[str]
    """Each change to an existing test or to the configuration, named."""
    extended: list[str]
    """The existing tests that only gained assertions."""

    @staticmethod
    def of(
        changes: Changes,
        tests: Collection[str] = (),
        plugins: Collection[str] = (),
        command: str | None = None,
    ) -> "Split":
        """`tests` and `plugins` are files that a run has shown to be such, whatever their names.

        With the `command` of another runner, its tests and configuration count too.
        """
        source, own, edits = {}, {}, []
        for path, change in sorted(changes.items()):
            if path in plugins or _configures(path, change):
                edits.append(f"{path} (test configuration)")
            elif (
                command
                and (is_test(path) or is_other_test(path))
                and not _OTHER_CONFIGURATION.fullmatch(path)
            ):
                edits.extend(_edits(path, change, is_code=True))
            elif command and _configures_command(path, command):
                edits.append(f"{path} (test configuration)")
            elif path in tests or is_test(path):
                edits.extend(_edits(path, change))
            else:
                if command and path.endswith(".rs") and _edits_inline_tests(change):
                    edits.append(f"{path} (its own tests edited)")
                source[path] = change
                continue
            own[path] = change
        extended = [it for it in edits if it.endswith(_EXTENDED)]
        return Split(source, own, [it for it in edits if not it.endswith(_EXTENDED)], extended)


def _configures_command(path: str, command: str) -> bool:
    """By its name, or because the command names it, as a file or as a Python module."""
    words = {os.path.normpath(word) for word in re.findall(r"[\w./@+-]+", command)}
    module = path.removesuffix(".py").replace("/", ".")
    return bool(_OTHER_CONFIGURATION.fullmatch(path) or words & {path, module})


def _edits_inline_tests(change: Change) -> bool:
    old, new = (_INLINE_TESTS.findall(content or b"") for content in change[:2])
    return bool(old) and old != new


def _configures(path: str, change: Change) -> bool:
    name = PurePosixPath(path).name
    if name in _SHARED_CONFIGURATION:
        return any(
            _section(name, change.old, tool) != _section(name, change.new, tool)
            for tool in ("pytest", "reason-tree")
        )
    module = re.fullmatch(r"(?:src/|tests?/)?(\w+)(?:\.py|/__(?:init|main)__\.py)", path)
    shadows = change.old is None and module and module[1] in _RUNNER_MODULES - {"test"}
    return bool(shadows or _CONFIGURATION.fullmatch(path))


def outer_configuration(project: Path) -> str | None:
    """The file above the project from which plain pytest would take its settings."""
    project, names = project.resolve(), ["pytest.ini", "pytest.toml", *_SHARED_CONFIGURATION]
    for folder in [project, *project.parents]:
        for path in (folder / name for name in names):
            if not (path.is_file() and os.access(path, os.R_OK)):
                continue
            if path.stem == "pytest" or _section(path.name, path.read_bytes()) is not None:
                found = os.path.relpath(path, project)
                return found if found.startswith("..") else None
    return None


def _section(name: str, content: bytes | None, tool: str = "pytest") -> Any:
    try:
        text = (content or b"").decode("utf-8-sig")
        if name.endswith(".toml"):
            return tomllib.loads(text).get("tool", {}).get(tool)
        parser = configparser.RawConfigParser()
        parser.read_string(text)
        return {key: dict(part) for key, part in parser.items() if tool in key} or None
    except (ValueError, AttributeError, configparser.Error):
        return content


def _edits(path: str, change: Change, is_code: bool = False) -> Iterator[str]:
    if change.old is None:
        return
    if change.new is None:
        yield f"{path} (deleted)"
    elif not path.endswith(".py"):
        # Rows added to a table of cases are added tests. A line put into code may disable one.
        rows = iter(change.new.splitlines())
        kept = all(row in rows for row in change.old.splitlines())
        if not kept or (is_code and not change.new.startswith(change.old)):
            yield f"{path} (edited)"
    else:
        try:
            with warnings.catch_warnings(action="ignore"):
                old, new = ast.parse(change.old), ast.parse(change.new)
            yield from dict.fromkeys(_block_edits(path, old.body, new.body))
        except (SyntaxError, ValueError, RecursionError):
            yield f"{path} (edited)"


def _block_edits(owner: str, old: list[ast.stmt], new: list[ast.stmt]) -> Iterator[str]:
    """Compare two versions of a module or class. Only new names, and new cases, are additions."""
    old, new = ([each for each in body if not _is_inert(each)] for body in (old, new))
    imported, now_imported = _imports(old), _imports(new)
    taken = {name for each in old for name in _binds(each)} | imported.keys()
    for name, origin in now_imported.items():
        if imported.get(name) != origin and (name in taken or _IMPLICIT.fullmatch(name)):
            yield f"{owner}::{name} (imported anew)"
    unmatched: dict[str, list[ast.stmt]] = {}
    for statement in new:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            unmatched.setdefault(_key(statement), []).append(statement)
    for statement in old:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            continue
        label, twins = _label(owner, statement), unmatched.get(_key(statement))
        if not twins:
            yield f"{label} ({'deleted' if _binds(statement) else 'edited'})"
            continue
        twin = twins.pop(0)
        if isinstance(statement, ast.ClassDef) and isinstance(twin, ast.ClassDef):
            yield from _block_edits(label, statement.body, twin.body)
            statement.body = twin.body = []
        if _extends(statement, twin, isinstance(statement, ast.Assign | ast.AnnAssign)):
            continue
        is_function = isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef)
        if is_function and _key(statement).startswith("test") and only_adds(statement, twin):
            yield label + _EXTENDED
        else:
            yield f"{label} ({what_changed(statement, twin)})"
    for statement in (each for group in unmatched.values() for each in group):
        names = _binds(statement)
        decorators = "".join(map(ast.dump, getattr(statement, "decorator_list", [])))
        implicit = "autouse" in decorators or any(map(_IMPLICIT.fullmatch, names))
        if not names or implicit or taken.intersection(names):
            yield f"{_label(owner, statement)} (changes how the existing tests run)"


def _extends(old: Any, new: Any, table: bool) -> bool:
    """Whether two trees are the same, but for rows added to a table of cases."""
    if type(old) is not type(new):
        return False
    if isinstance(old, list):
        return len(old) == len(new) and all(map(_extends, old, new, [table] * len(old)))
    if not isinstance(old, ast.AST):
        return bool(old == new)
    if table and isinstance(old, ast.List | ast.Tuple):
        rows = map(ast.dump, new.elts)
        return all(ast.dump(row) in rows for row in old.elts)
    return all(
        _extends(
            _without_inert(value),
            _without_inert(getattr(new, name)),
            name == "decorator_list" or (table and name != "body"),
        )
        for name, value in ast.iter_fields(old)
    )


def _without_inert(value: Any) -> Any:
    return [each for each in value if not _is_inert(each)] if isinstance(value, list) else value


def _is_inert(node: Any) -> bool:
    """`pass`, or a docstring with no doctest."""
    text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass) or (text and ">>>" not in str(node.value.value))


def _imports(body: Sequence[ast.stmt]) -> dict[str, str]:
    """Each imported name, and where it comes from. The ordinary import of pytest is left out."""
    found = {}
    for statement in body:
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                top = alias.name.partition(".")[0]
                found[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                origin = f"{'.' * statement.level}{statement.module}:{alias.name}"
                found[origin if alias.name == "*" else alias.asname or alias.name] = origin
    return {name: origin for name, origin in found.items() if (name, origin) != ("pytest",) * 2}


def _binds(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
    return []


def _key(statement: ast.stmt) -> str:
    return "".join(_binds(statement)) or ast.dump(statement)


def _label(owner: str, statement: ast.stmt) -> str:
    names = _binds(statement)
    return f"{owner}::{names[0]}" if names else f"{owner}, line {statement.lineno}"
