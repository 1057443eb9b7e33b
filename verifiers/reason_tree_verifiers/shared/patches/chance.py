"""Whether a change brings in code that may end otherwise from one run to the next."""

import ast
import re
import warnings

from reason_tree_verifiers.shared.patches.changes import Change

_WORDS = r"random|secrets|uuid|[Tt]hread|getpid"
_IN_TEXT = re.compile(
    _WORDS.encode() + rb"|\btime\b|\bnow\(|\b(frozenset|set|hash)\(|\{[^{}:,]*(,|\bfor\b)[^{}:]*\}"
)
_IN_CALL = re.compile(rf"{_WORDS}|\btime\b(?!\.sleep)|\bnow$|^hash$")
_PROSE = re.compile(r"(.*/)?([A-Z]+|.*\.(md|rst|txt|adoc|html|po|toml|cfg|ini|ya?ml|lock))")
_ORDERLESS = {"sorted", "len", "sum", "any", "all", "bool", "assertEqual", "assertSetEqual"}
_ORDERLESS_METHODS = {"add", "discard", "remove", "update", "isdisjoint", "issubset", "issuperset"}


def brings_chance(path: str, change: Change) -> bool:
    """Random numbers, the clock, threads, or the order of a set, on a line that it adds."""
    lines, old = (change.new or b"").splitlines(), set((change.old or b"").splitlines())
    added = {number for number, line in enumerate(lines, 1) if line not in old}
    if _PROSE.fullmatch(path) or not added:
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(change.new or b"") if path.endswith(".py") else None
    except (SyntaxError, ValueError, RecursionError):
        tree = None
    if tree is None:
        return any(_IN_TEXT.search(lines[at - 1][:1000].partition(b" # ")[0]) for at in added)
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    return any(_is_chance(it, parents) for it in parents if getattr(it, "lineno", 0) in added)


def _is_chance(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    match node:
        case ast.Set() | ast.SetComp() | ast.Call(ast.Name("set" | "frozenset")):
            return _order_shows(node, parents)
        case ast.Call(ast.Name() | ast.Attribute() as function):
            return bool(_IN_CALL.search(ast.unparse(function)))
        case ast.Attribute(ast.Name(module), name):
            return bool(_IN_CALL.search(f"{module}.{name}")) and module != "self"
        case ast.Import(names):
            return any(re.search(_WORDS, each.name) for each in names)
        case ast.ImportFrom(str(module), names):
            return any(_IN_CALL.search(f"{module}.{each.name}") for each in names)
    return False


def _order_shows(node: ast.AST, parents: dict[ast.AST, ast.AST], follow: bool = True) -> bool:
    """A set that is only compared, counted or sorted hides its order. So does a name for one."""
    match parents[node]:
        case ast.Compare():
            return False
        case ast.Attribute(_, name):
            return name not in _ORDERLESS_METHODS
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), _, []):
            return name not in _ORDERLESS
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) if follow:
            names = (it for it in parents if isinstance(it, ast.Name) and it.id == name)
            uses = [it for it in names if isinstance(it.ctx, ast.Load)]
            return not uses or any(_order_shows(it, parents, follow=False) for it in uses)
    return True
