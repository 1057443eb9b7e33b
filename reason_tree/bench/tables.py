"""A report as Markdown, laid out so that it reads as well in a terminal."""

from collections.abc import Mapping, Sequence

from reason_tree.bench.scoring import Score, Scorecard
from reason_tree.trust.wording import brief

NAMED_CASES = 10


def markdown(report: Scorecard) -> str:
    scores = report.conditions
    cases = f"{report.cases:,} cases"
    if report.cases < report.frozen_cases:
        cases = f"only the first {report.cases:,} of {report.frozen_cases:,} cases"
    parts = [
        f"# {report.name}: {report.domain}, {report.split}, {cases}",
        brief(report.credit, 400),
    ]
    parts += [
        f"**False `verified` from {score.name}:** {_some(score.false_verified)}"
        for score in scores
        if score.false_verified
    ]
    columns = [_column(score, report.cases) for score in scores]
    lines = dict.fromkeys(line for column in columns for line in column)
    rows = [[line, *(column.get(line, "") for column in columns)] for line in lines]
    parts.append(_table(["", *(score.name for score in scores)], [r for r in rows if any(r[1:])]))
    if report.pairs:
        header = ["first", "second", "both right", "only first", "only second", "neither", "p"]
        rows = [[*map(str, list(dict(p).values())[:-1]), f"{p.p:.2g}"] for p in report.pairs]
        parts.append(_table(header, rows))
    if report.by:
        rows = [
            [group.name, *(f"{s.count}/{s.of} = {s.rate:.0%}" for s in group.accuracy.values())]
            for group in report.groups
        ]
        parts.append(_table([report.by, *(score.name for score in scores)], rows))
    notes = "Ranges are 95% Wilson intervals." + " p is McNemar's exact test." * bool(report.pairs)
    parts += [notes, *(f"Warning: {brief(warning, 400)}" for warning in report.warnings)]
    return "\n\n".join(filter(None, parts))


def _column(score: Score, cases: int) -> dict[str, str]:
    cost = "unknown" if score.cost is None else f"${score.cost:.4f}" if score.cost else "$0"
    return {
        "right": str(score.accuracy),
        "false `verified`": str(len(score.false_verified)),
        **{name: str(share) for name, share in score.measures.items()},
        **{label: f"{count:,}" for label, count in score.labels.items()},
        "outcomes": _counts(score.outcomes),
        "errors": _counts(score.errors),
        "nodes a case": f"{score.nodes / cases:,.0f}",
        "seconds a case": f"{score.seconds / cases:.3f}",
        "CPU seconds a case": f"{score.cpu_seconds / cases:.3f}",
        "model calls": f"{score.calls:,}",
        "tokens": f"{score.tokens:,}" if score.calls else "",
        "cost": cost,
        "model": score.model or "",
        "its suggestions": _counts(score.suggestions),
    }


def _counts(counts: Mapping[str, int]) -> str:
    largest_first = sorted(counts.items(), key=lambda item: (item[0] != "suggested", -item[1]))
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in largest_first)


def _some(ids: list[str]) -> str:
    more = f" and {len(ids) - NAMED_CASES:,} more" if len(ids) > NAMED_CASES else ""
    return ", ".join(brief(name, 60) for name in ids[:NAMED_CASES]) + more


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [[brief(cell, 80).replace("|", r"\|") for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
