"""The parts of the page that can be read without its script. All text goes through `text`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from typing import Any

from reason_tree.contract import InputError, Result
from reason_tree.trust.plugins import PluginError, load_verifier
from reason_tree.trust.wording import brief, caution_of, cost_of, printable, quoted
from reason_tree.view.text import STOPS, answer_of, gist, why_of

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
        "Why": text(quoted(why_of(result))),
        "Claim": text(quoted(result.claim or "")),
        "To settle it": _list(result.settle),
        "Caution": _list(cautions),
        "Problem": _problem(result.problem),
    }
    cost = f' <span class="cost">{text(cost_of(result))}</span>' if result.objective else ""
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
    strategies = [re.split("[:@]", link)[0] for link in search.strategy.split(",")]

    def spent(amount: float, limit: float | None) -> str:
        allowed = "" if limit is None else f"{limit:,}".removesuffix(".0")
        return f"{amount:,}" + (allowed and f" <small>of {allowed}</small>")

    facts = {
        "Nodes": spent(search.nodes, limits.nodes),
        "Depth": spent(search.depth, limits.depth),
        "Seconds": spent(search.seconds, limits.seconds),
        "Strategy": text(", then ".join(dict.fromkeys(strategies))),
        "Repeatable": "yes" if search.reproducible else "no",
    }
    # In a result that is settled, all that ran out was one strategy's share of the budget.
    is_open = result.label == "unverified" or (result.objective and not result.objective.optimal)
    if is_open and search.stopped_by != "settled":
        facts["Ended because"] = text(STOPS.get(search.stopped_by, search.stopped_by))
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
    words = told.text if told.source == "model" else quoted(told.text)
    author = f"the model {text(told.model)}" if told.source == "model" else "a template"
    dropped = f" A model's text was dropped: {text(told.dropped)}" if told.dropped else ""
    return (
        f'<p class="aside">Written by {author}. It is not part of the proof.{dropped}</p>\n'
        f"<blockquote>{text(words)}</blockquote>"
    )


def checking(result: Result) -> str:
    """How the reader can check the result, and what that takes."""
    saved = '<a id="save" download="result.json">result.json</a>'
    if result.label == "unverified":
        return f"This one claims nothing, so there is nothing to verify. Its data is in {saved}."
    files = [*dict.fromkeys(_outside_files(result.problem))] if result.root is not None else []
    runs_code = _runs_code(result.domain)
    command = f"reason-tree verify result.json{' --root FOLDER' * bool(files)}"
    sentences = [f"To check this one, save {saved} and run <code>{command}</code>."]
    if files:
        names = ", ".join("the whole project" if name == "." else name for name in files)
        sentences.append(
            "That needs the original files, unchanged, which are not in this page: ask the sender "
            f"for <bdi>{text(brief(names, 300))}</bdi>. FOLDER is where you put them."
        )
    if runs_code:
        sentences.append(
            "It also has to run their code, so it lists the commands and asks for "
            "<code>--run-code</code>."
        )
    sentences.append(
        "Go by the problem, answer and claim that it prints: nothing else is certified."
    )
    return " ".join(sentences)


def _outside_files(data: Any) -> Iterator[str]:
    if isinstance(data, dict) and isinstance(data.get("path"), str) and "sha256" in data:
        yield data["path"]
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _outside_files(item)


def _runs_code(domain: str) -> bool:
    with suppress(InputError, PluginError):
        verifier = load_verifier(domain)
        return bool(verifier and verifier.commands)
    return False


def _problem(problem: Any) -> str:
    whole = json.dumps(problem, ensure_ascii=False, indent=2)
    if len(whole) > MAX_PROBLEM:
        whole = f"{whole[:MAX_PROBLEM]}\n… the rest is in result.json, below."
    return (
        f"<details><summary>{text(brief(gist(problem), 110))}</summary>"
        f'<pre tabindex="0">{text(whole)}</pre></details>'
    )


def _list(sentences: list[str]) -> str:
    items = "".join(f"<li>{text(quoted(sentence))}</li>" for sentence in sentences)
    return items and f"<ul>{items}</ul>"


def _definitions(markup: dict[str, str]) -> str:
    rows = (
        f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in markup.items() if value
    )
    return "<dl>\n" + "\n".join(rows) + "\n</dl>"
