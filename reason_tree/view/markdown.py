"""A result as a short review. All its text is fenced, so none can link, mention or format."""

import re
from textwrap import fill
from typing import Any

from reason_tree.contract import Domain, Result, Table, Text
from reason_tree.trust.wording import caution_of, heading, printable
from reason_tree.view.text import answer_of, pictures_of

MAX_BLOCK = 6000
MAX_PICTURES = 4
"""A comment on GitHub holds 65,536 characters."""


def review(result: Result, domain: Domain[Any] | None) -> str:
    """The verdict and its findings come first, and the answer last."""
    pictures = pictures_of(result, domain)
    tables = [it for it in pictures if isinstance(it, Table) and it.rows][:MAX_PICTURES]
    texts = [it for it in pictures if isinstance(it, Text)][:MAX_PICTURES]
    verdict = [result.claim or (result.reason.message if result.reason else ""), caution_of(result)]
    sections = {
        f"## reason-tree: {heading(result)}": _prose(verdict),
        "### Findings": "\n\n".join(map(_rows, tables)),
        "### What would settle it": _prose(result.settle),
        "### Warnings": _prose(result.warnings),
        "### Answer" if result.outcome == "solved" else "### What was checked": _prose(
            [answer_of(result)]
        ),
    }
    parts = [f"{title}\n\n{_fenced(text)}" for title, text in sections.items() if text]
    for each in texts:
        block = _fenced(f"{each.title}\n{each.text}".strip("\n"), each.kind == "diff")
        parts.append(f"<details><summary>In full</summary>\n\n{block}\n\n</details>")
    return "\n\n".join(parts) + "\n"


def _prose(paragraphs: list[str]) -> str:
    return "\n\n".join(
        fill(it[: 2 * MAX_BLOCK], 100, break_long_words=False, break_on_hyphens=False)
        for it in paragraphs
        if it
    )


def _rows(table: Table) -> str:
    return "\n".join(" | ".join(map(str, row)) for row in [table.columns, *table.rows])


def _fenced(text: str, is_diff: bool = False) -> str:
    text = printable(text)
    text = text if len(text) <= MAX_BLOCK else f"{text[:MAX_BLOCK]}\n… and more, in the result"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{'diff' if is_diff else 'text'}\n{text}\n{fence}"
