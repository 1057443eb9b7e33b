"""Templates that delete, insert, move or recast a whole statement."""

import ast
import sys
from collections.abc import Iterator
from itertools import permutations

from reason_tree_adapters.repair.source import Edit, Function
from reason_tree_adapters.repair.templates.expressions import edge_conditions
from reason_tree_adapters.repair.templates.site import NUMBERS, Site

_Simple = ast.Assign | ast.AugAssign | ast.Expr
_Exit = ast.Return | ast.Raise | ast.Break | ast.Continue
_STANDARD = sys.stdlib_module_names
_ADDERS = {"list": "append", "deque": "append", "set": "add"}
_UPDATES = {
    "int": ["{} += 1", "{} -= 1", "{} = 0", "{} = 1"],
    "bool": ["{} = True", "{} = False"],
    "list": ["{}.pop()", "{} = []", "{}.sort()", "{}.reverse()"],
    "str": ['{} = ""'],
}


def _block(site: Site, statement: ast.AST) -> list[ast.stmt]:
    fields = (value for _, value in ast.iter_fields(site.parent(statement)))
    return next(value for value in fields if isinstance(value, list) and statement in value)


def _stands_alone(site: Site) -> bool:
    """Whether the statement is in a function, starts its line, and is no `elif` or docstring."""
    statement, source = site.statement, site.source
    starts = len(source.indent(statement)) == statement.col_offset
    docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    plain = not docstring and not source.lines[statement.lineno - 1].lstrip().startswith("elif")
    return bool(site.functions) and starts and plain


def _insert(site: Site, at: int, lines: list[str], cost: float, indent: str = "") -> Edit:
    source, indent = site.source, indent or site.source.indent(site.statement)
    text = "".join(f"{indent}{line}{source.newline}" for line in lines)
    if at and source.text[at - 1] != "\n":  # The file's last line has no line end.
        text = source.newline + text.removesuffix(source.newline)
    return Edit(cost, at, at, text)


def _lines(site: Site, statement: ast.stmt) -> list[str]:
    """A statement's lines, without its indentation."""
    indent = site.source.indent(statement)
    rows = site.source.text[slice(*site.source.rows(statement))]
    return [line.removeprefix(indent) for line in rows.splitlines()]


def _indent_unit(site: Site) -> str:
    function = site.functions[0]
    return site.source.indent(function.body[0]).removeprefix(site.source.indent(function)) or "    "


def deleting(site: Site) -> Iterator[Edit]:
    statement = site.statement
    if _stands_alone(site) and not isinstance(statement, Function | ast.ClassDef | ast.Pass):
        cost = 3.9 if isinstance(statement, _Simple | _Exit) else 5
        if len(_block(site, statement)) > 1:
            yield Edit(cost, *site.source.rows(statement), "")
        else:
            yield Edit(cost + 1, *site.source.span(statement), "pass")


def moving(site: Site) -> Iterator[Edit]:
    """Swap with a neighbour, or move into or out of a block."""
    if not _stands_alone(site):
        return
    statement, source, parent = site.statement, site.source, site.around[0]
    block, lines = _block(site, statement), _lines(site, statement)
    index, (start, end) = block.index(statement), source.rows(statement)

    def moved(to: int, indent: str, cost: float) -> Edit:
        text = _insert(site, to, lines, 0, indent).text
        if to <= start:
            return Edit(cost, to, end, text + source.text[to:start])
        return Edit(cost, start, to, source.text[end:to] + text)

    for distance, other in enumerate(block[index + 1 : index + 3]):
        yield moved(source.rows(other)[1], source.indent(statement), 3.8 + distance)
    if index > 1:
        yield moved(source.rows(block[index - 2])[0], source.indent(statement), 4.8)
    if len(block) > 1 and isinstance(parent, ast.For | ast.While | ast.If | ast.With):
        (top, bottom), indent = source.rows(parent), source.indent(parent)
        yield moved(bottom, indent, 3 if end == bottom else 5)
        yield moved(top, indent, 4.2 if index == 0 else 5.4)
    if index and isinstance(above := block[index - 1], ast.For | ast.While | ast.If | ast.With):
        yield moved(source.rows(above.body[-1])[1], source.indent(above.body[0]), 3.8)
    for below in block[index + 1 : index + 2]:
        if isinstance(below, ast.For | ast.While):
            yield moved(source.rows(below.body[0])[0], source.indent(below.body[0]), 4.2)


def recasting(site: Site) -> Iterator[Edit]:
    """Turn an in-place change into an assignment, or the reverse."""
    span, of = site.source.span(site.statement), site.source.of
    match site.statement:
        case ast.Expr(ast.Call(ast.Attribute(owner), given) as done):
            yield Edit(3.2, *span, f"{of(owner)} = {of(done)}")
            for value in given[:1]:
                yield Edit(4.2, *span, f"{of(owner)} = {of(value)}")
        case ast.Expr(ast.Call(_, [ast.Name(name), *_]) | ast.BinOp(ast.Name(name)) as done):
            yield Edit(3.2, *span, f"{name} = {of(done)}")
        case ast.Assign([target], value) | ast.AugAssign(target, _, value):
            if isinstance(value, ast.Call):
                yield Edit(3.8, *span, of(value))
            for method in ("append", "extend", "add", "update"):
                misfit = site.misfit(target, "list", "set", "dict")
                yield Edit(4.6 + misfit, *span, f"{of(target)}.{method}({of(value)})")
        case ast.Return(ast.Call(ast.Attribute(owner, "sort" | "reverse" as method)) as done):
            made = f"sorted({of(owner)})" if method == "sort" else f"{of(owner)}[::-1]"
            yield Edit(2, *site.source.span(done), made)
        case ast.Return(None):
            for name in site.variables:
                yield Edit(4, *span, f"return {name}")


def importing(site: Site) -> Iterator[Edit]:
    body = site.source.tree.body
    imports = [each for each in body if isinstance(each, ast.Import | ast.ImportFrom)]
    documented = ast.get_docstring(site.source.tree) is not None
    ahead = imports[-1:] or body[:documented]
    at = site.source.rows(ahead[0])[1] if ahead else site.source.rows(body[0])[0]
    for node in site.expressions:
        if isinstance(node, ast.Name) and node.id in _STANDARD and not site.is_known(node):
            yield Edit(0.5, at, at, f"import {node.id}{site.source.newline}")


def inserting(site: Site) -> Iterator[Edit]:
    if not _stands_alone(site):
        return
    statement = site.statement
    start, end = site.source.rows(statement)
    last = _block(site, statement)[-1] is statement and not isinstance(statement, _Exit)
    for line, cost in _likely_statements(site):
        yield _insert(site, start, [line], cost + 1.5 * line.startswith(("return", "break")))
        if last:
            yield _insert(site, end, [line], cost)


def _likely_statements(site: Site) -> Iterator[tuple[str, float]]:
    variables = site.variables[:12]
    for (near, first), (far, second) in permutations(enumerate(variables), 2):
        base = 4.2 + (near + far) / 20
        yield f"{first} = {second}", base + 0.4 + site.misfit(first, site.kind(second))
        if adder := _ADDERS.get(site.kind(first) or ""):
            misfit = site.misfit(second, site.kind(f"{first}[]"))
            yield f"{first}.{adder}({second})", base + misfit / 2
            yield f"{first}.remove({second})", base + 1.2 + misfit
        if site.kind(first) in (*NUMBERS, "str", "list"):
            yield f"{first} += {second}", base + 1 + site.misfit(second, site.kind(first))
    for rank, name in enumerate(variables):
        for index, step in enumerate(_UPDATES.get(site.kind(name) or "", ["{} = None"])):
            yield step.format(name), 4.3 + rank / 15 + index / 5
        yield f"return {name}", 4.2 + rank / 15
    for value in ("True", "False"):
        yield f"return {value}", 4.4
    if site.loops:
        yield from (("break", 3.8), ("continue", 5.5))
    for node in ast.walk(site.scope):
        if isinstance(node, _Simple) and node.lineno == node.end_lineno:
            distance = abs(node.lineno - site.statement.lineno)
            if distance < 30:
                yield site.source.of(node), 4.6 + distance / 20


def early_exits(site: Site) -> Iterator[Edit]:
    """Add a guard clause before a statement, or put the statement under an `if`."""
    if not _stands_alone(site):
        return
    statement, step = site.statement, _indent_unit(site)
    start, end = site.source.rows(statement)
    returns = [each for each in ast.walk(site.functions[0]) if isinstance(each, ast.Return)]
    exits = {site.source.of(each): 0.3 for each in returns[:4] if each.lineno == each.end_lineno}
    for value in ("0", "None", "False", "True", "[]", "1", '""', "-1", *site.variables[:3]):
        exits.setdefault(f"return {value}", 0.5)
    exits["raise ValueError"] = 1
    if site.loops:
        exits |= {"continue": 0, "break": 0.2}
    late = 0.5 * (site.around[0] is not site.functions[0])
    for edge, rest, cost in edge_conditions(site, statement):
        for text, extra in exits.items() if cost < 1.3 else ():
            yield _insert(site, start, [f"if {edge.text}:", step + text], 5.6 + late + cost + extra)
        if isinstance(statement, _Simple):
            for test, extra in ((rest, 0), (edge, 0.6)):
                lines = [f"if {test.text}:", *(step + each for each in _lines(site, statement))]
                yield _insert(site, start, lines, 5.2 + cost + extra)._replace(end=end)
