"""Templates that change one token: an operator, a constant, a name or an attribute."""

import ast
import builtins
import re
from collections.abc import Iterator
from itertools import pairwise

from reason_tree_adapters.repair.source import Edit, likeness
from reason_tree_adapters.repair.templates.code import (
    BINDING,
    PLAIN_VALUES,
    Code,
    join,
    literal,
    symbol,
)
from reason_tree_adapters.repair.templates.site import MAX_NEARBY, Site

# Each operator is listed with those that it is mistaken for, the likeliest first.
_CONFUSED = {
    "+": "-,*,/,//,%",
    "-": "+,*,/,//,%",
    "*": "+,/,**,//,-,%",
    "/": "//,*,%,-,+",
    "//": "/,%,*,-,+",
    "%": "//,/,*,-,+",
    "**": "*,+",
    "@": "*",
    "&": "|,^",
    "|": "&,^",
    "^": "&,|,**",
    "<<": ">>",
    ">>": "<<",
    "<": "<=,>,>=,!=,==",
    "<=": "<,>=,>,==,!=",
    ">": ">=,<,<=,!=,==",
    ">=": ">,<=,<,==,!=",
    "==": "!=,<=,>=,<,>,is,in",
    "!=": "==,<,>,<=,>=,is not,not in",
    "is": "is not,==",
    "is not": "is,!=",
    "in": "not in,==",
    "not in": "in,!=",
    "and": "or",
    "or": "and",
}
_FAMILIES = [
    "min max sum len",
    "any all",
    "floor ceil round trunc int",
    "int float str bool",
    "str repr",
    "list set tuple sorted reversed",
    "sin cos tan",
    "log log2 log10 exp sqrt",
    "ord chr",
    "append extend add update appendleft",
    "pop popleft",
    "remove discard pop",
    "sort reverse",
    "keys values items",
    "get pop setdefault",
    "copy deepcopy",
    "strip lstrip rstrip",
    "upper lower title capitalize casefold",
    "startswith endswith",
    "find rfind index rindex count",
    "split rsplit splitlines",
    "partition rpartition",
    "ljust rjust center zfill",
    "encode decode",
    "removeprefix removesuffix lstrip rstrip",
    "isdigit isalpha isalnum isspace isupper islower",
    "union intersection difference symmetric_difference",
    "issubset issuperset isdisjoint",
    "match search fullmatch",
    "heappush heappop heappushpop heapreplace",
    "nlargest nsmallest",
    "bisect_left bisect_right",
    "zip zip_longest",
    "permutations combinations product",
    "map filter",
    "takewhile dropwhile",
    "isinstance issubclass",
    "mean median",
    "left right",
    "start end stop",
    "seconds days total_seconds",
    "weekday isoweekday",
    "read readline readlines",
    "ValueError TypeError KeyError IndexError AttributeError ZeroDivisionError RuntimeError",
]


def siblings(name: str) -> list[str]:
    families = (each for each in map(str.split, _FAMILIES) if name in each)
    return [other for family in families for other in family if other != name]


def _confused(operator: ast.AST) -> Iterator[tuple[str, float]]:
    for rank, other in enumerate(_CONFUSED[symbol(operator)].split(",")):
        yield other, 1 + min(rank * 0.6, 2)


def operators(site: Site) -> Iterator[Edit]:
    for node in site.expressions:
        match node:
            case ast.BinOp(left, operator, right):
                old = symbol(operator)
                for new, cost in _confused(operator):
                    if BINDING[new] == BINDING[old]:
                        yield site.between(left, right, old, new, cost)
                    else:
                        yield site.put(node, join(site.code(left), new, site.code(right)), cost)
                        yield site.between(left, right, old, new, cost + 0.5)
            case ast.BoolOp(operator, values):
                for left, right in pairwise(values):
                    for new, cost in _confused(operator):
                        yield site.between(left, right, symbol(operator), new, cost)
            case ast.Compare(first, comparisons, rest):
                for each, (left, right) in zip(comparisons, pairwise([first, *rest]), strict=True):
                    for new, cost in _confused(each):
                        yield site.between(left, right, symbol(each), new, cost)
    match site.statement:
        case ast.AugAssign(target, operator, value):
            for new, cost in [*_confused(operator), ("", 2)]:
                yield site.between(target, value, f"{symbol(operator)}=", f"{new}=", cost)
        case ast.Assign([target], value) if site.functions:
            for new, cost in (("+=", 2.5), ("-=", 3.5), ("*=", 3.5), ("|=", 4)):
                yield site.between(target, value, "=", new, cost)


def boundaries(site: Site) -> Iterator[Edit]:
    """A comparison with a number, with both its operator and its number changed."""
    for node in site.expressions:
        match node:
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as old], [ast.Constant(int(number))]):
                for new in ("<=", ">=") if isinstance(old, ast.Eq) else (">", "<"):
                    for step in (1, -1):
                        yield site.put(node, join(site.code(left), new, literal(number + step)), 3)


def constants(site: Site) -> Iterator[Edit]:
    for node in site.expressions:
        if not isinstance(node, ast.Constant):
            continue
        value, costs = node.value, list[tuple[object, float]]()
        if isinstance(value, bool):
            costs = [(not value, 1.2), (None, 4)]
        elif isinstance(value, int | float):
            costs = [(value + 1, 1.6), (value - 1, 1.6), (0, 2.4), (1, 2.4), (-value, 2.6)]
            costs += [(2, 3), (-1, 3), (value + 2, 3.4), (value - 2, 3.4), (10, 4), (100, 4.5)]
            costs += [(value * 10, 4), (value * 2, 4), (type(value)(value / 10), 4), (None, 5)]
            if site.is_value(node) and not isinstance(site.parent(node), ast.BinOp | ast.Compare):
                for infinity in ("inf", "-inf"):
                    yield site.put(node, Code(f'float("{infinity}")'), 4.6)
        elif isinstance(value, str):
            near = [value.lower(), value.upper(), value.strip(), "", " ", f"{value} ", value[:-1]]
            costs = [(each, 4) for each in near]
        elif value is None:
            costs = [(each, 4) for each in PLAIN_VALUES]
        for pool, cost in ((site.constants, 3.2), (site.observed.constants, 5.5)):
            for other in pool:
                if type(other) is type(value):
                    alike = likeness(value, other) if isinstance(value, str) else 0
                    costs.append((other, cost - 1.5 * alike))
        for other, cost in costs:
            if other != value or type(other) is not type(value):
                yield site.put(node, _written_like(site.source.of(node), other), cost)


def _written_like(old: str, value: object) -> Code:
    """Keep the file's choice of quotes, and of hexadecimal."""
    if isinstance(value, str) and old.endswith('"') and not re.search("['\"]", value):
        return Code(f'"{repr(value)[1:-1]}"')
    if type(value) is int and value >= 0 and old.startswith("0x"):
        return Code(f"0x{value:X}" if old[2:].isupper() else hex(value))
    return literal(value)


def names(site: Site) -> Iterator[Edit]:
    for node in site.expressions + site.targets:
        if not isinstance(node, ast.Name) or node.id in ("self", "cls"):
            continue
        stored, kind = isinstance(node.ctx, ast.Store), site.kind(node)
        for other in siblings(node.id):
            if other in site.globals or hasattr(builtins, other):
                yield site.put(node, Code(other), 1.8)
        if not stored and not site.is_known(node):
            known = [*site.names_at(node), *site.globals, *dir(builtins)]
            for other in sorted(known, key=lambda each: -likeness(node.id, each))[:3]:
                yield site.put(node, Code(other), 2 - likeness(node.id, other))
        if node.id in site.globals or site.is_called(node):
            alike = sorted(site.globals, key=lambda each: -likeness(node.id, each))
            for other in alike[:MAX_NEARBY]:
                unlike = (other.isupper() != node.id.isupper()) + 1 - likeness(node.id, other)
                yield site.put(node, Code(other), 2.2 + 2 * unlike)
        if not site.is_called(node):
            for rank, other in enumerate(site.names_at(node)):
                cost = 2.2 + stored + rank / 20 - likeness(node.id, other) / 2
                yield site.put(node, Code(other), cost + site.misfit(other, kind))


def attributes(site: Site) -> Iterator[Edit]:
    for node in site.expressions + site.targets:
        if not isinstance(node, ast.Attribute):
            continue
        end, kind = site.source.span(node)[1], site.kind(node.value)
        own = site.observed.attributes.get(kind or "", ())
        if kind in ("list", "str", "dict", "set"):
            own = [name for name in dir(getattr(builtins, kind)) if not name.startswith("_")]
        alike = sorted(own or site.source.attributes, key=lambda each: -likeness(node.attr, each))
        costs = [(each, 1.6) for each in siblings(node.attr) if not own or each in own]
        for other in alike[:MAX_NEARBY]:
            field = f"{site.source.of(node.value)}.{other}"
            misfit = site.misfit(field, site.kind(node))
            costs.append((other, 3.4 - 2.2 * likeness(node.attr, other) + misfit))
        for other, cost in costs:
            yield Edit(cost, end - len(node.attr), end, other)


def keywords(site: Site) -> Iterator[Edit]:
    statement = site.statement
    start, end = site.source.span(statement)
    word = re.split(r"\W", site.source.text[start : start + 9], maxsplit=1)[0]
    others: dict[str, list[tuple[str, float]]] = {
        "break": [("continue", 1.8), ("return", 4)],
        "continue": [("break", 1.8)],
        "if": [("while", 3.5), ("elif", 3.5)],
        "elif": [("if", 3.5)],
        "while": [("if", 4)],
        "yield": [("yield from", 3.5)],
        "return": [("yield", 5.5), ("raise", 5)],
    }
    for other, cost in others.get(word, ()):
        yield Edit(cost, start, start + len(word), other)
    if isinstance(statement, ast.Expr) and site.functions and word != "yield":
        match statement.value:
            case ast.Call(ast.Name("print"), [value]):
                yield Edit(3, start, end, f"return {site.source.of(value)}")
            case ast.Compare(left, [ast.Eq()], [right]):
                yield site.between(left, right, "==", "=", 1)
            case ast.Call(ast.Name(name)) if name.endswith("Error"):
                yield Edit(1, start, start, "raise ")
            case value if not isinstance(value, ast.Constant):
                yield Edit(2.8, start, start, "return ")
    if site.functions and isinstance(site.functions[0], ast.AsyncFunctionDef):
        for node in site.expressions:
            if isinstance(node, ast.Call):
                yield site.put(node, Code(f"await {site.source.of(node)}", BINDING["**"]), 3)
