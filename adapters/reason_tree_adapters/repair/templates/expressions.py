"""Templates that rearrange, shrink, grow or replace an expression."""

import ast
from collections.abc import Iterator
from itertools import combinations

from reason_tree_adapters.repair.source import Edit, likeness
from reason_tree_adapters.repair.templates.code import (
    CHOICE,
    NOT,
    OR,
    PLAIN_VALUES,
    SIGN,
    Code,
    call,
    join,
    literal,
    negation,
    symbol,
)
from reason_tree_adapters.repair.templates.site import COLLECTIONS, NUMBERS, SEQUENCES, Site

_WRAPPERS = [
    (NUMBERS, ["abs({})", "int({})", "float({})", "round({})", "str({})", "round({}, 2)"]),
    (("str",), ["{}.lower()", "{}.strip()", "{}.upper()", "int({})", "float({})", "{}.split()"]),
    (SEQUENCES, ["len({})", "sorted({})", "list({})", "set({})", "{}[::-1]", "{}[0]", "{}[-1]"]),
    (("list", "range", "iterator"), ["reversed({})", "list({})", "tuple({})", "sum({})"]),
    (("list", "set", "dict"), ["{}.copy()", "sorted({})", "list({})"]),
    (("dict", "defaultdict", "Counter"), ["{}.items()", "{}.values()", "dict({})"]),
]
_KEYWORDS = {"sorted": ["reverse=True", "key=len"], "sort": ["reverse=True"], "enumerate": ["1"]}
_KEYWORDS |= {"max": ["key=len", "default=0", "default=None"], "min": ["key=len", "default=None"]}


def order(site: Site) -> Iterator[Edit]:
    for node in site.expressions + site.targets:
        parts: list[ast.expr] = []
        match node:
            case ast.Call(_, arguments, named):
                parts = [*arguments, *(each.value for each in named)]
            case ast.Tuple(parts) | ast.List(parts) | ast.Dict(_, parts) | ast.BoolOp(_, parts):
                pass
            case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
                parts = [left, right]
            case ast.Compare(left, [ast.In() | ast.NotIn()], [right]):
                parts = [left, right]
            case ast.Subscript(_, ast.Slice(ast.expr() as left, ast.expr() as right)):
                parts = [left, right]
            case ast.Subscript(ast.Subscript(_, left), right):
                parts = [left, right]
            case ast.Subscript(_, ast.Slice(left, right, None) as cut) if left or right:
                bound = site.source.of(left or right or cut)
                yield site.put(cut, Code(f":{bound}" if left else f"{bound}:"), 2.4)
        if len(parts) <= 8:
            for first, second in combinations(sorted(parts, key=site.source.span), 2):
                yield site.swap(first, second, 1.9)
        match node:
            case ast.BinOp(ast.BinOp(a, f, b), g, c) | ast.BoolOp(g, [ast.BoolOp(f, [a, b]), c]):
                rest = join(site.code(b), symbol(g), site.code(c))
                yield site.put(node, join(site.code(a), symbol(f), rest), 2.8)
            case ast.BinOp(a, g, ast.BinOp(b, f, c)) | ast.BoolOp(g, [a, ast.BoolOp(f, [b, c])]):
                lead = join(site.code(a), symbol(g), site.code(b))
                yield site.put(node, join(lead, symbol(f), site.code(c)), 2.4)
            case ast.Call(ast.Attribute(receiver), [argument]):
                yield site.swap(receiver, argument, 3.6)


def unwrapping(site: Site) -> Iterator[Edit]:
    for node in site.expressions:
        inner: list[tuple[ast.expr, float]] = []
        match node:
            case ast.UnaryOp(_, operand):
                inner = [(operand, 1.5)]
            case ast.BinOp(left, _, right):
                constant = [isinstance(each, ast.Constant) for each in (left, right)]
                inner = [(left, 3 - 1.3 * constant[1]), (right, 3 - 1.3 * constant[0])]
            case ast.Call(function, arguments):
                inner = [(each, 2.6) for each in arguments]
                inner += [(function.value, 2.6)] if isinstance(function, ast.Attribute) else []
                inner += [] if arguments else [(function, 3.5)]
            case ast.Subscript(value) | ast.Attribute(value) | ast.List([value]):
                inner = [] if site.is_called(node) else [(value, 3.2)]
            case ast.IfExp(_, first, second):
                inner = [(first, 4), (second, 4)]
            case ast.BoolOp(_, values):
                yield from _without_one(site, values, 3.6)
        for part, cost in inner:
            yield site.put(node, site.code(part), cost)
        if isinstance(node, ast.Call):
            yield from _without_one(site, [*node.args, *node.keywords], 3.2)
        elif isinstance(node, ast.List | ast.Tuple | ast.Set) and len(node.elts) <= 12:
            yield from _without_one(site, [*node.elts], 4.2)
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
            for bound in filter(None, [node.slice.lower, node.slice.upper]):
                yield Edit(3.2, *site.source.span(bound), "")


def _without_one(site: Site, parts: list[ast.expr] | list[ast.AST], cost: float) -> Iterator[Edit]:
    spans = sorted(map(site.source.span, parts))
    for index, (start, end) in enumerate(spans):
        if index + 1 < len(spans):
            yield Edit(cost, start, spans[index + 1][0], "")
        else:
            yield Edit(cost, spans[index - 1][1] if index else start, end, "")


def off_by_one(site: Site) -> Iterator[Edit]:
    for node in filter(site.is_value, site.expressions):
        parent = site.parent(node)
        owner = isinstance(parent, ast.Attribute | ast.Subscript) and parent.value is node
        if owner or isinstance(node, ast.Constant):
            continue
        cost = 2.4 + site.misfit(node, "int") + 0.4 * isinstance(parent, ast.BinOp | ast.Compare)
        for operator in "+-":
            yield site.put(node, join(site.code(node), operator, literal(1)), cost)


def negating(site: Site) -> Iterator[Edit]:
    for node in site.expressions:
        code = site.code(node)
        logical = site.is_condition(node) or (site.kind(node) == "bool" and site.is_value(node))
        if logical and not isinstance(node, ast.Constant | ast.UnaryOp):
            yield site.put(node, negation(code), 3.2 if type(node) is ast.Compare else 1.8)
        if site.is_condition(node):
            match node:
                case ast.Name() | ast.Attribute():
                    yield site.put(node, join(code, "is not", literal(None)), 2.6)
                case ast.UnaryOp(ast.Not(), value):
                    yield site.put(node, join(site.code(value), "is", literal(None)), 2.6)
                case ast.Compare(value, [ast.Is() | ast.IsNot() as test], [ast.Constant(None)]):
                    truth = site.code(value)
                    yield site.put(node, negation(truth) if type(test) is ast.Is else truth, 3)
        elif site.is_value(node) and not isinstance(node, ast.Constant):
            yield site.put(node, Code(f"-{code.at(SIGN)}", SIGN), 3.8 + site.misfit(node, *NUMBERS))


def wrapping(site: Site) -> Iterator[Edit]:
    for node in filter(site.is_value, site.expressions):
        code, atom = site.code(node), site.atom(node)
        if isinstance(node, ast.List | ast.Tuple | ast.Set) and len(node.elts) < 4:
            yield from _with_one_more(site, node)
        if isinstance(node, ast.Constant):
            continue
        for kinds, forms in _WRAPPERS:
            for rank, form in enumerate(forms):
                text = form.format(atom if form.startswith("{") else code.at(CHOICE))
                yield site.put(node, Code(text), 3.8 + rank / 8 + 1.5 * site.misfit(node, *kinds))
        for cut, cost in (("1:", 3.4), (":-1", 3.8), (":", 4.2)):
            yield site.put(node, Code(f"{atom}[{cut}]"), cost + site.misfit(node, *SEQUENCES))
        yield site.put(node, Code(f"[{code.at(CHOICE)}]"), 4.6)
        if isinstance(node, ast.Attribute):
            yield site.put(node, call(atom), 3.6)
        if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
            for default in ([], [literal(0)]):
                found = call(f"{site.atom(node.value)}.get", site.code(node.slice), *default)
                yield site.put(node, found, 3.8 + site.misfit(node.value, "dict"))


def _with_one_more(site: Site, node: ast.List | ast.Tuple | ast.Set) -> Iterator[Edit]:
    at = site.source.span(node.elts[-1])[1] if node.elts else site.source.span(node)[0] + 1
    for name in ["[]", "0", "1", '""', *site.names_at(node)]:
        yield Edit(5.4 if node.elts else 3.6, at, at, f", {name}" if node.elts else name)


def arguments(site: Site) -> Iterator[Edit]:
    """Add a forgotten argument to a call."""
    for node in site.expressions:
        if not isinstance(node, ast.Call):
            continue
        given = [*node.args, *node.keywords]
        ends = (site.source.span(each)[1] for each in given)
        at = max(ends, default=site.source.span(node)[1] - 1)
        name = site.source.of(node.func).rpartition(".")[2]
        extras = [(text, 3.4) for text in _KEYWORDS.get(name, ())]
        extras += [(text, 4.6) for text in ("0", "1", "-1", "None", "True")]
        for rank, variable in enumerate(site.names_at(node)):
            word = variable.removeprefix("self.").lstrip("_")
            extras += [(variable, 4.4 + rank / 10), (f"{word}={variable}", 4.5 + rank / 10)]
        for text, cost in extras:
            yield Edit(cost, at, at, f", {text}" if given else text)


def combining(site: Site) -> Iterator[Edit]:
    """Bring in a second value: a missing term, bound or cut."""
    assigned = [site.source.of(each) for each in site.targets]
    for node in filter(site.is_value, site.expressions):
        code, kind, parent = site.code(node), site.kind(node), site.parent(node)
        whole = isinstance(parent, ast.stmt)
        if site.is_condition(node) or (isinstance(node, ast.Constant) and not whole):
            continue
        number, sequence = site.misfit(node, *NUMBERS), site.misfit(node, *SEQUENCES)
        for operator, cost in (("**", 4.4), ("*", 4.4), ("//", 4.6), ("/", 4.7), ("%", 5)):
            yield site.put(node, join(code, operator, literal(2)), cost + number)
        for bound in [*assigned, "0", "1"]:
            for function in ("max", "min"):
                cost = 3.5 + 1.5 * (not whole) + number + 0.5 * (bound == "1")
                yield site.put(node, call(function, Code(bound), code), cost)
        for rank, name in enumerate(site.names_at(node)):
            other, base = Code(name), 4.4 - 0.4 * whole + rank / 15
            fit = site.misfit(name, kind) + min(number, sequence)
            yield site.put(node, join(code, "+", other), base + fit)
            if sequence < 2:
                yield site.put(node, join(other, "+", code), base + fit)
                for cut in (f"{name}:", f":{name}"):
                    cost = base + sequence + site.misfit(name, "int")
                    yield site.put(node, Code(f"{site.atom(node)}[{cut}]"), cost)
            if number < 2 and (cost := base + number + site.misfit(name, *NUMBERS)) < 9:
                for operator, extra in (("-", 0), ("*", 0.4), ("%", 0.9), ("/", 0.9), ("//", 1)):
                    yield site.put(node, join(code, operator, other), cost + extra)
                for function in ("max", "min"):
                    yield site.put(node, call(function, code, other), cost + 1.2)


def edge_conditions(site: Site, node: ast.AST) -> Iterator[tuple[Code, Code, float]]:
    """Conditions that single out an edge case, each with its opposite and its cost."""
    used = [each for each in ast.walk(node) if isinstance(each, ast.Attribute | ast.Subscript)]
    owners = [site.source.of(each.value) for each in used if each in site.expressions]
    variables = site.names_at(node)[:10]
    for rank, name in enumerate(dict.fromkeys(owners + variables)):
        value, base = Code(name), rank / 12
        if name == "self":
            continue
        unset = 0 if name in owners or site.kind(name) == "NoneType" else 0.6
        yield join(value, "is", literal(None)), join(value, "is not", literal(None)), base + unset
        yield negation(value), value, base + 0.2 + site.misfit(name, *COLLECTIONS) / 5
        if (misfit := site.misfit(name, *NUMBERS)) < 2:
            for test, opposite in (("==", "!="), ("<", ">="), ("<=", ">")):
                for number in (0, 1):
                    edge, cost = literal(number), base + 0.1 + misfit + 0.7 * number
                    yield join(value, test, edge), join(value, opposite, edge), cost
        if (misfit := site.misfit(name, *COLLECTIONS)) < 2:
            size = call("len", value)
            yield join(size, "<=", literal(1)), join(size, ">", literal(1)), base + 1 + misfit
            for other in map(Code, variables):
                cost = base + 1.2 + misfit
                if site.kind(other.text) not in ("list", "set", "dict"):
                    yield join(other, "not in", value), join(other, "in", value), cost
                if site.kind(other.text) == "int":
                    yield join(other, ">=", size), join(other, "<", size), cost
    for first, second in combinations(variables[:6], 2):
        if not site.misfit(first, site.kind(second)):
            for test, opposite in (("==", "!="), ("<", ">="), (">", "<=")):
                pair = Code(first), Code(second)
                yield join(pair[0], test, pair[1]), join(pair[0], opposite, pair[1]), 1.6
    for near in site.nearby:
        if isinstance(near, ast.Compare):
            yield site.code(near), negation(site.code(near)), 1.8


def guards(site: Site) -> Iterator[Edit]:
    """Widen or narrow a condition, or put one in place of `True` or `False`."""
    for node in site.expressions:
        code = site.code(node)
        if isinstance(node, ast.Constant) and isinstance(node.value, bool):
            for edge, rest, cost in edge_conditions(site, node):
                yield site.put(node, edge, 3.2 + cost)
                yield site.put(node, rest, 3.2 + cost)
        elif site.is_condition(node) and not isinstance(site.parent(node), ast.BoolOp):
            for edge, rest, cost in edge_conditions(site, node):
                yield site.put(node, join(edge, "or", code), 4 + cost)
                yield site.put(node, join(rest, "and", code), 4.1 + cost)
                yield site.put(node, join(code, "or", edge), 4.4 + cost)
                yield site.put(node, join(code, "and", rest), 4.4 + cost)
                yield site.put(node, join(code, "or", rest), 5.4 + cost)
                yield site.put(node, join(code, "and", edge), 5.4 + cost)
                yield site.put(node, edge, 5.6 + cost)
                yield site.put(node, rest, 5.6 + cost)
        elif isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp):
            last = node.generators[-1]
            at = site.source.span((last.ifs or [last.iter])[-1])[1]
            for _, rest, cost in edge_conditions(site, last.iter):
                yield Edit(5 + cost, at, at, f" if {rest.at(OR)}")
        elif isinstance(node, ast.Name | ast.Attribute | ast.Call) and site.is_value(node):
            for empty in PLAIN_VALUES[:3]:
                unset = 4.6 if site.kind(node) == "NoneType" else 7
                yield site.put(node, join(code, "or", literal(empty)), unset)


def reuse(site: Site) -> Iterator[Edit]:
    """Put a name, a constant or a nearby expression in an expression's place."""
    places = [node for node in site.targets if isinstance(node, ast.Subscript | ast.Attribute)]
    for node in places + list(filter(site.is_value, site.expressions)):
        kind, text = site.kind(node), site.source.of(node)
        lost = min(len(text) / 40, 1.5)  # Throwing much code away is seldom the fix.
        if not isinstance(node, ast.Name):
            for rank, name in enumerate(site.names_at(node)):
                yield site.put(node, Code(name), 3.3 + lost + rank / 15 + site.misfit(name, kind))
        for rank, near in enumerate(site.nearby):
            cost = 5 + lost + rank / 20 - 1.5 * likeness(text[:80], site.source.of(near))
            yield site.put(node, site.code(near), cost + site.misfit(near, kind))
        if node in places or site.code(node).binding <= NOT + 1:
            continue
        for value in PLAIN_VALUES:
            misfit = 0 if kind == type(value).__name__ else 1 if None in (kind, value) else 3
            yield site.put(node, literal(value), 4.8 + lost + misfit)
        for name in site.names_at(node) if kind in ("int", None) else ():
            cost = 5 + lost + site.misfit(name, *SEQUENCES) + (kind is None)
            yield site.put(node, call("len", Code(name)), cost)
        for name in site.names_at(node) if isinstance(node, ast.Constant) else ():
            if site.kind(f"{name}[]") == kind:
                yield site.put(node, Code(f"{name}[0]"), 4)
