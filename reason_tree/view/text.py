"""The words that every view shares, and the views that are plain lines."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from reason_tree.contract import Domain, InputError, Picture, Result, Text, TreeNode
from reason_tree.trust.no_solution import as_searched
from reason_tree.trust.wording import brief, compact, headline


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


def effort_of(result: Result) -> str:
    search = result.search
    parts = [f"{search.strategy}: {search.nodes:,} nodes", f"depth {search.depth}"]
    parts = [*(parts if search.nodes else ["no search"]), f"{search.seconds:.2f} s"]
    if search.rejected:
        parts.append(f"{search.rejected:,} rejected by the verifier")
    if usage := search.usage:
        parts.append(f"{usage.calls} model calls")
        parts.append(f"{usage.input_tokens + usage.output_tokens:,} tokens")
    if search.stopped_by != "settled":
        parts.append(f"stopped: {search.stopped_by}")
    return ", ".join(parts)


def pictures_of(
    result: Result, domain: Domain[Any] | None, node: TreeNode | None = None
) -> Sequence[Picture]:
    """A saved result may hold anything, and a picture that fails must not hide the verdict."""
    try:
        searched = as_searched(result)
        return list(domain.picture(searched, node)) if domain and domain.picture else []
    except Exception as error:
        return [Text(f"The picture could not be drawn: {type(error).__name__}: {error}")]


def one_line(number: int, row: Result | InputError) -> str:
    if isinstance(row, InputError):
        return f"{number:>5}  error: {brief(row.message, 300)}"
    said = answer_of(row) or row.claim or (row.reason.message if row.reason else "")
    return f"{number:>5}  {headline(row):24}  {brief(name_of(row), 48)}  {brief(said, 100)}"
