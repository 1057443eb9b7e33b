"""General edit templates. An edit's cost is about minus the log of how common such a fix is."""

from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import count

from reason_tree_adapters.repair.source import Edit
from reason_tree_adapters.repair.templates import expressions, statements, tokens
from reason_tree_adapters.repair.templates.site import Site

MAX_COST = 9

Template = Callable[[Site], Iterator[Edit]]
TEMPLATES: dict[Template, float] = {
    statements.importing: 0.5,
    tokens.operators: 1,
    tokens.constants: 1,
    tokens.keywords: 1,
    tokens.names: 1,
    tokens.attributes: 1,
    expressions.unwrapping: 1.5,
    expressions.negating: 1.8,
    expressions.order: 1.9,
    statements.recasting: 2,
    expressions.off_by_one: 2.4,
    tokens.boundaries: 3,
    statements.moving: 3,
    expressions.guards: 3.2,
    expressions.reuse: 3.3,
    expressions.wrapping: 3.4,
    expressions.arguments: 3.4,
    expressions.combining: 3.5,
    statements.deleting: 3.9,
    statements.inserting: 3.8,
    statements.early_exits: 5.2,
}
"""Each template's cheapest edit. A template is not run until the queue reaches that cost."""


def edits(suspects: Sequence[tuple[float, Site]]) -> Iterator[tuple[Site, Edit]]:
    """Every distinct edit, cheapest first. A suspect's own cost is added to those of its edits."""
    age = count()
    queue: list[tuple[float, int, float, Site, Template | Edit]] = [
        (penalty + least, next(age), penalty, site, template)
        for penalty, site in suspects
        for template, least in TEMPLATES.items()
    ]
    heapify(queue)
    seen = set()
    while queue:
        cost, _, penalty, site, item = heappop(queue)
        if not isinstance(item, Edit):
            for edit in item(site):
                if edit.cost <= MAX_COST:
                    heappush(queue, (penalty + edit.cost, next(age), penalty, site, edit))
            continue
        source = site.source
        start, end = source.text.rfind("\n", 0, item.start) + 1, source.text.find("\n", item.end)
        rest = source.text[item.end : end if end >= 0 else None]
        outcome = source.path, start, end, source.text[start : item.start] + item.text + rest
        if outcome not in seen and item.text != source.text[item.start : item.end]:
            seen.add(outcome)
            yield site, item._replace(cost=cost)
