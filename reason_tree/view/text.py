"""The words that every view shares, and the views that are plain lines."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from reason_tree.contract import Bars, Domain, InputError, Picture, Result, Span, Text, TreeNode
from reason_tree.contract.errors import invalid
from reason_tree.trust.no_solution import as_searched
from reason_tree.trust.wording import brief, compact, headline, quoted

STOPS = {
    "nodes": "the node budget ran out",
    "depth": "the depth limit was reached",
    "time": "the time ran out",
    "calls": "the model calls ran out",
    "tokens": "the model tokens ran out",
    "answers": "the answers allowed ran out",
    "interrupt": "the run was interrupted",
    "incomplete": "the search left branches out",
    "exhausted": "every listed action was tried",
    "settled": "the search ended",
}
"""Each value of `search.stopped_by`, in words."""

_DRAWABLE = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
_USUAL_MEANINGS = {
    "marked": "proposed",
    "clash": "clash",
    "solid": "busy",
    "muted": "unavailable",
    "unknown": "not known",
}


def answer_of(result: Result) -> str:
    """The answer's text if it has one, else its data. Plain strings are shown without JSON."""
    answer = result.answer
    if result.answer_text or answer is None:
        return result.answer_text or ""
    match [*answer.values()] if isinstance(answer, dict) else [answer]:
        case [str(text)]:
            return text
        case [list(texts)] if texts and all(isinstance(text, str) for text in texts):
            return ", ".join(texts)
    return compact(answer)


def gist(value: Any, depth: int = 0) -> str:
    """A short summary of JSON data, with no quotes, digests or empty fields."""
    if isinstance(value, dict) and depth < 4:
        stated = [
            f"{key}: {gist(item, depth + 1)}"
            for key, item in islice(value.items(), 12)
            if item not in (None, "", [], {}) and key != "sha256"
        ]
        return f"({', '.join(stated)})" if depth else "; ".join(stated)
    if isinstance(value, list) and depth < 4:
        return ", ".join(gist(item, depth + 1) for item in value[:12])
    return value if isinstance(value, str) else compact(value)


def name_of(result: Result) -> str:
    problem = result.problem
    return str((isinstance(problem, dict) and problem.get("id")) or brief(gist(problem), 200))


def why_of(result: Result) -> str:
    """Why nothing is verified, unless the claim says just that; or the search's explanation."""
    if result.reason and result.reason.code != "underdetermined":
        return result.reason.message
    explanation = result.details.get("explanation")
    return explanation if isinstance(explanation, str) else ""


def effort_of(result: Result) -> str:
    search = result.search
    took = f"Searched {_counted(search.nodes, 'node')} in" if search.nodes else "Took"
    parts = [f"{took} {search.seconds:.2f} s"]
    if usage := search.usage:
        tokens = _counted(usage.input_tokens + usage.output_tokens, "token")
        parts.append(f"with {_counted(usage.calls, 'model call')} and {tokens}")
    # Any other result is settled, or says why it is not.
    if result.objective and not result.objective.optimal and (stop := STOPS.get(search.stopped_by)):
        parts.append(f"until {stop}")
    rejected = f" The verifier turned down {_counted(search.rejected, 'answer')}."
    return f"{', '.join(parts)}.{rejected * bool(search.rejected)}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def sign_of(node: TreeNode, result: Result) -> str:
    """A fate is the branch's, so the opponent's reply that beats a branch gets no cross."""
    if node.fate == "survived":
        return "✓" if result.outcome == "solved" else "→"
    if node.fate == "refuted":
        return "!" if node.opponent else "✗"
    return "⊘" if node.fate == "rejected" else "○"


def key_of(bars: Bars) -> dict[str, str]:
    """What each kind of span stands for: the label that they share or, on a clock, a usual word."""
    labels: dict[str, set[str]] = {kind: set() for kind in _USUAL_MEANINGS}
    for span in (Span(*span) for _, spans in bars.rows for span in spans):
        labels.get(span.kind, set()).add(span.label)
    key = {}
    for kind, found in labels.items():
        if len(found) == 1 and all(found) and kind != "clash":
            key[kind] = min(found)
        elif found and (bars.zone is not None or kind in ("clash", "unknown")):
            key[kind] = _USUAL_MEANINGS[kind]
    return key


def pictures_of(
    result: Result, domain: Domain[Any] | None, node: TreeNode | None = None
) -> Sequence[Picture]:
    """A saved result may hold anything, and a picture that fails must not hide the verdict."""
    try:
        searched = as_searched(result)
        return list(domain.picture(searched, node)) if domain and domain.picture else []
    except Exception as error:
        return [Text(f"The picture could not be drawn: {type(error).__name__}: {error}")]


def checked(picture: Picture) -> Picture:
    """A domain may have filled it from a stranger's file."""
    try:
        return TypeAdapter(type(picture), config=_DRAWABLE).validate_python(tuple(picture))
    except ValidationError as error:
        return Text(f"The picture could not be drawn: {invalid(error)}")


def one_line(number: int, row: Result | InputError) -> str:
    if isinstance(row, InputError):
        return f"{number:>5}  error: {brief(quoted(row.message), 300)}"
    explained = quoted(why_of(row)) if row.outcome == "refuted" else ""
    said = explained or answer_of(row) or quoted(row.claim or why_of(row))
    return f"{number:>5}  {headline(row):24}  {brief(name_of(row), 48)}  {brief(said, 100)}"
