"""A result as a short review. All its text is fenced, so none can link, mention or format."""

import re
from textwrap import fill
from typing import Any

from reason_tree.contract import Domain, Result, Table, Text
from reason_tree.trust.wording import caution_of, heading, printable
from reason_tree.view.text import answer_of, checked, pictures_of, why_of

MAX_BLOCK = 5000
MAX_FINDINGS = 5
MAX_DIFFS = 3
"""A comment on GitHub holds 65,536 characters."""


def review(result: Result, domain: Domain[Any] | None) -> str:
    """The verdict and its findings come first, and the answer last."""
    findings: list[str] = []
    diffs: list[str] = []
    for picture in map(checked, pictures_of(result, domain)):
        if isinstance(picture, Text):
            # Code has a block to itself, so that it can be copied.
            is_diff, title = picture.kind == "diff", picture.title
            blocks = [_fenced("", title)] * bool(title) + [_fenced("", picture.text, is_diff)]
            (diffs if is_diff else findings).append("\n\n".join(blocks))
        elif isinstance(picture, Table) and picture.rows:
            findings.append(_fenced(picture.title, _rows(picture)))
    verdict = [why_of(result), result.claim or "", caution_of(result)]
    more = ["And more, in the result."] * (len(findings) > MAX_FINDINGS)
    answer = "Answer" if result.outcome == "solved" else "What was checked"
    evidence = "Evidence" if result.outcome == "solved" else "Findings"
    sections = {
        f"## reason-tree: {heading(result)}": _prose(verdict),
        f"### {evidence}": "\n\n".join(findings[:MAX_FINDINGS] + more),
        "### What would settle it": _prose(result.settle),
        "### Warnings": _prose(result.warnings),
        f"### {answer}": _prose([answer_of(result)]),
    }
    parts = [f"{title}\n\n{text}" for title, text in sections.items() if text]
    parts += [
        f"<details><summary>In full</summary>\n\n{it}\n\n</details>" for it in diffs[:MAX_DIFFS]
    ]
    return "\n\n".join(parts) + "\n"


def _prose(paragraphs: list[str]) -> str:
    text = "\n\n".join(
        fill(it[: 2 * MAX_BLOCK], 100, break_long_words=False, break_on_hyphens=False)
        for it in paragraphs
        if it
    )
    return text and _fenced("", text)


def _rows(table: Table) -> str:
    return "\n".join(" | ".join(map(str, row)) for row in [table.columns, *table.rows])


def _fenced(title: str, text: str, is_diff: bool = False) -> str:
    text = printable(f"{title}\n{text}".strip("\n"))
    text = text if len(text) <= MAX_BLOCK else f"{text[:MAX_BLOCK]}\n… and more, in the result"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{'diff' if is_diff else 'text'}\n{text}\n{fence}"
