"""Accuracy against the node budget, and against a fact such as a rating, as SVG."""

import math
from collections.abc import Iterator
from html import escape
from itertools import cycle

from reason_tree.bench.manifest import Condition, digest
from reason_tree.bench.scoring import Scorecard
from reason_tree.bench.statistics import Share
from reason_tree.trust.wording import brief

Series = dict[str, list[tuple[float, Share]]]

WIDTH, HEIGHT = 800, 380
LEFT, RIGHT, TOP, BOTTOM = 60, 560, 50, 320
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
MAX_TICKS = 12


def plots(report: Scorecard, conditions: list[Condition]) -> dict[str, str]:
    """Each plot that the report has data for, under its file's name."""
    drawn = {}
    title = f"{report.name}, {report.cases:,} cases: right, with 95% intervals"
    searches = [c for c in conditions if c.budget.nodes and not (c.ask or c.peer)]
    if searches:
        drawn["budget.svg"] = _against_budget(title, report, searches)
    if report.by:
        groups = list(enumerate(report.groups))
        series: Series = {
            score.name: [(place, group.accuracy[score.name]) for place, group in groups]
            for score in report.conditions
        }
        ticks = {float(place): group.name for place, group in groups}
        word = "".join(filter(str.isalnum, report.by))[:40]
        drawn[f"by-{word}.svg"] = _chart(title, report.by, ticks, series)
    return drawn


def _against_budget(title: str, report: Scorecard, searches: list[Condition]) -> str:
    """Conditions that differ only in their nodes make one line. The rest are flat lines."""
    accuracy = {score.name: score.accuracy for score in report.conditions}
    families: dict[str, list[tuple[int, str]]] = {}
    for each in searches:
        kind = digest([each.pinned | {"max_nodes": None}, each.options])
        families.setdefault(kind, []).append((each.budget.nodes or 1, each.name))
    series: Series = {}
    ticks: dict[float, str] = {}
    for family in families.values():
        names = [name for _, name in sorted(family)]
        label = f"{names[0]} to {names[-1]}" if names[1:] else names[0]
        series[label] = [(math.log10(nodes), accuracy.pop(name)) for nodes, name in sorted(family)]
        ticks |= {math.log10(nodes): f"{nodes:,}" for nodes, _ in family}
    return _chart(title, "node budget", ticks, series, accuracy)


def _chart(
    title: str,
    axis: str,
    ticks: dict[float, str],
    series: Series,
    levels: dict[str, Share] | None = None,
) -> str:
    least, span = min(ticks), max(ticks) - min(ticks)

    def x(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * (0.08 + 0.84 * (value - least) / span if span else 0.5)

    parts = [_text(LEFT, 28, title, 'font-size="15" font-weight="bold"')]
    for percent in range(0, 101, 20):
        parts.append(f'<path d="M{LEFT} {_y(percent / 100)}H{RIGHT}" stroke="#ddd"/>')
        parts.append(_text(LEFT - 8, _y(percent / 100) + 4, f"{percent}%", 'text-anchor="end"'))
    for value in sorted(ticks)[:: math.ceil(len(ticks) / MAX_TICKS)]:
        label = brief(ticks[value], 80 // min(len(ticks), MAX_TICKS))
        parts.append(_text(x(value), BOTTOM + 20, label, 'text-anchor="middle" font-size="12"'))
    parts.append(_text((LEFT + RIGHT) / 2, BOTTOM + 45, axis, 'text-anchor="middle"'))
    colours = cycle(COLOURS)
    for row, (name, points) in enumerate(series.items()):
        nudge = 6 * (row - (len(series) - 1) / 2)  # Keeps the error bars from overlapping.
        placed = [(round(x(value) + nudge, 1), share) for value, share in points]
        parts += _group(next(colours), [*_line(placed), _legend(row, name)])
    for row, (name, share) in enumerate((levels or {}).items(), len(series)):
        level = f'<path d="M{LEFT} {_y(share.rate)}H{RIGHT}"/>'
        parts += _group(next(colours), [level, _legend(row, name)], ' stroke-dasharray="6 4"')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
            f'width="{WIDTH}" height="{HEIGHT}" font-family="sans-serif" font-size="13">',
            f"<title>{escape(brief(f'{title}, against {axis}', 200))}</title>",
            f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _y(rate: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * rate, 1)


def _group(colour: str, shapes: list[str], style: str = "") -> list[str]:
    return [f'<g stroke="{colour}" fill="{colour}" stroke-width="2"{style}>', *shapes, "</g>"]


def _line(points: list[tuple[float, Share]]) -> Iterator[str]:
    course = " ".join(f"{x},{_y(share.rate)}" for x, share in points)
    yield f'<polyline points="{course}" fill="none"/>'
    for x, share in points:
        yield f'<path d="M{x} {_y(share.low)}V{_y(share.high)}" opacity="0.45"/>'
        yield f'<circle cx="{x}" cy="{_y(share.rate)}" r="3"><title>{share}</title></circle>'


def _legend(row: int, name: str) -> str:
    y = TOP + 20 * row
    sample = f'<path d="M{RIGHT + 14} {y}h22"/>'
    return sample + _text(RIGHT + 42, y + 4, brief(name, 26), 'stroke="none"')


def _text(x: float, y: float, text: str, style: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="#222" {style}>{escape(brief(text, 80))}</text>'
