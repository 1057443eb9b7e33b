"""A verdict in words that are safe to print. The views word theirs the same way."""

import json
import re
from typing import Any

from reason_tree.contract import Result
from reason_tree.trust.audit import Audit

# Control codes could repaint a terminal, and direction overrides could reorder a claim.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE = re.compile(r"""(?<![\w`'"])`([^`\n]+)`(?![\w`])""")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def quoted(sentence: str) -> str:
    """Our sentences mark code with backticks, which a terminal would show as they are."""
    return _CODE.sub(r"‘\1’", sentence)


def brief(text: str, width: int) -> str:
    """One printable line, of at most this width."""
    line = printable(" ".join(text[: 8 * width].split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def heading(result: Result | Audit) -> str:
    """Outcome and label together, so that a verified refutation never reads as an answer."""
    return f"{result.outcome.replace('_', ' ')} ({result.label})"


def headline(result: Result | Audit) -> str:
    """The heading, with the answer's cost if it has one."""
    return heading(result) + (f": {cost_of(result)}" if result.objective else "")


def cost_of(result: Result | Audit) -> str:
    """With its unit, if the domain words it in `details.cost_text`."""
    words = result.details.get("cost_text") if isinstance(result, Result) else None
    cost = brief(words, 120) if isinstance(words, str) else None
    return result.objective.in_words(cost) if result.objective else ""


def caution_of(result: Result | Audit) -> str:
    dependent = result.claim and result.verifier and not result.verifier.independent
    return "Checked by the adapter's own rules, not independently." if dependent else ""


def audit_report(audit: Audit, where: str) -> str:
    first = f"{audit.status.upper()}: {headline(audit) if audit.claim else audit.domain}"
    rows = {
        "Problem": f"{audit.domain} {compact(audit.problem)}",
        "Answer": None if audit.answer is None else compact(audit.answer),
        "Claim": quoted(audit.claim or ""),
        "Why": quoted(audit.message),
        "Caution": caution_of(audit),
        "Shares": ", ".join(audit.verifier.shares or []) if audit.verifier else None,
    }
    lines = [f"  {name:9}{brief(text, 4000)}" for name, text in rows.items() if text]
    return "\n".join([f"{brief(first, 200)}  {brief(where, 200)}", *lines])


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
