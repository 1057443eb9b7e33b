"""Which functions and names of a Python file a change touches."""

import ast
import warnings
from collections.abc import Iterator

from reason_tree_verifiers.shared.patches.changes import Change


class Footprint:
    """What a change does to a file's code. Comments, docstrings and layout do not count."""

    def __init__(self, change: Change) -> None:
        self.functions: list[range] = []
        """The lines of each function that is new or changed."""
        self.names: set[str] = set()
        """The other names that it binds anew, or deletes."""
        self.whole = False
        """Whether it may affect anything in the file."""
        try:
            with warnings.catch_warnings(action="ignore"):
                old, new = (dict(_definitions(ast.parse(it or b""))) for it in change[:2])
        except (SyntaxError, ValueError, RecursionError):
            self.whole = True
            return
        kept = {getattr(node, "name", None) for node in new.values()}
        for key in old.keys() ^ new.keys():
            node = new.get(key) or old[key]
            if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                self.names |= (bound := set(_bound_names(node)))
                self.whole |= not bound
            elif key in new:
                first = min(each.lineno for each in [node, *node.decorator_list])
                self.functions.append(range(first, (node.end_lineno or first) + 1))
            elif node.name not in kept:
                self.names.add(node.name)

    def covers(self, line: int) -> bool:
        """Line 0 stands for a data file that was read, or a script's own statements."""
        return self.whole or any(line in each for each in self.functions) or not line


def _definitions(
    scope: ast.Module | ast.ClassDef, owner: str = ""
) -> Iterator[tuple[str, ast.stmt]]:
    """The statements of a module and its classes, each under a key that changes with its code."""
    for node in scope.body[bool(ast.get_docstring(scope)) :]:
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node, f"{owner}{node.name}.")
            node.body = []
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            del node.body[: bool(ast.get_docstring(node))]
        yield owner + ast.dump(node), node


def _bound_names(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Store()) | ast.ClassDef(name) | ast.FunctionDef(name):
                yield name
            case ast.alias(name, alias):
                yield (alias or name).partition(".")[0]
