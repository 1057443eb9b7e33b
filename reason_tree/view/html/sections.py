"""The parts of the page that can be read without its script. All text goes through `text`."""

import json
from html import escape
from typing import Any

from reason_tree.contract import Result
from reason_tree.trust.wording import brief, caution_of, printable
from reason_tree.view.text import answer_of, gist

MAX_PROBLEM = 100_000

# Sign, title, what the answer is called, and what the label means.
_STANDINGS = {
    "solved": ("✓", "Solved", "Answer", "A verifier checked the claim below, and nothing more."),
    "no_solution": ("∅", "No solution", "Answer", "A verifier confirmed that there is no answer."),
    "refuted": ("✗", "Refuted", "Wrong answer", "A verifier confirmed that this answer is wrong."),
    "underdetermined": ("≶", "Unknown", "Left open", "The facts allow more than one answer."),
    "unverified": ("?", "Unknown", "Unproven guess", "No verifier has confirmed any of this."),
}


def text(value: object) -> str:
    return escape(printable(str(value)))


def verdict(result: Result) -> str:
    standing = result.outcome if result.label == "verified" else result.label
    sign, title, answer_name, meaning = _STANDINGS[standing]
    answer, cautions = answer_of(result), [*filter(None, [caution_of(result)]), *result.warnings]
    size = "long" if "\n" in answer or len(answer) > 70 else "short"
    facts = {
        answer_name: answer and f'<div class="answer {size}" tabindex="0">{text(answer)}</div>',
        "Claim": text(result.claim or ""),
        "Why": text(result.reason.message if result.reason else ""),
        "To settle it": _list(result.settle),
        "Caution": _list(cautions),
        "Problem": _problem(result.problem),
    }
    cost = f' <span class="cost">{text(result.objective)}</span>' if result.objective else ""
    return f"""<header id="verdict" class="{standing}">
<div class="words">
<p class="kicker"><bdi>{text(brief(result.domain, 40))}</bdi> · as recorded</p>
<h1><span class="sign" aria-hidden="true">{sign}</span> {title} \
<span class="label">{result.label}</span>{cost}</h1>
<p class="meaning">{meaning}</p>
{_definitions(facts)}
</div>
<div id="overview"></div>
</header>"""


def budget(result: Result) -> str:
    search, limits = result.search, result.search.budget

    def spent(amount: float, limit: float | None) -> str:
        allowed = "" if limit is None else f"{limit:,}".removesuffix(".0")
        return f"{amount:,}" + (allowed and f" <small>of {allowed}</small>")

    facts = {
        "Nodes": spent(search.nodes, limits.nodes),
        "Depth": spent(search.depth, limits.depth),
        "Seconds": spent(search.seconds, limits.seconds),
        "Strategy": text(search.strategy),
        "Stopped by": text(search.stopped_by),
        "Repeatable": "yes" if search.reproducible else "no",
    }
    if search.rejected:
        facts["Rejected by the verifier"] = f"{search.rejected:,}"
    if usage := search.usage:
        facts["Model calls"] = spent(usage.calls, limits.calls)
        facts["Tokens"] = spent(usage.input_tokens + usage.output_tokens, limits.tokens)
        facts["Cost"] = "" if usage.cost is None else f"${usage.cost:.4f}"
    if result.verifier:
        name, version = text(result.verifier.name), text(result.verifier.version)
        facts["Verifier"] = f"{name} <small>version {version}</small>"
        facts["Shares with the search"] = text(", ".join(result.verifier.shares or []))
    return _definitions(facts)


def narration(result: Result) -> str:
    told = result.narration
    author = f"the model {text(told.model)}" if told.source == "model" else "a template"
    dropped = f" A model's text was dropped: {text(told.dropped)}" if told.dropped else ""
    return (
        f'<p class="aside">Written by {author}. It is not part of the proof.{dropped}</p>\n'
        f"<blockquote>{text(told.text)}</blockquote>"
    )


def _problem(problem: Any) -> str:
    whole = json.dumps(problem, ensure_ascii=False, indent=2)
    if len(whole) > MAX_PROBLEM:
        whole = f"{whole[:MAX_PROBLEM]}\n… the rest is in result.json, below."
    return (
        f"<details><summary>{text(brief(gist(problem), 110))}</summary>"
        f'<pre tabindex="0">{text(whole)}</pre></details>'
    )


def _list(sentences: list[str]) -> str:
    items = "".join(f"<li>{text(sentence)}</li>" for sentence in sentences)
    return items and f"<ul>{items}</ul>"


def _definitions(markup: dict[str, str]) -> str:
    rows = (
        f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in markup.items() if value
    )
    return "<dl>\n" + "\n".join(rows) + "\n</dl>"
