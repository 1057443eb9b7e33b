"""What a model is shown, and how its suggestions are read."""

import re
import textwrap
from collections.abc import Collection

from reason_tree.contract import InputError
from reason_tree_adapters.inputs.diffs import read_diff, write_diff
from reason_tree_adapters.repair.source import Function, SourceFile, first_line, likeness
from reason_tree_adapters.repair.survey import Survey
from reason_tree_verifiers.shared.patches import Change, Changes
from reason_tree_verifiers.shared.patches.changes import lines_of
from reason_tree_verifiers.shared.pytest_runs.suite import Suite

MAX_LINES = 150

_PLACED = re.compile(
    r"(?:(?P<path>\S+\.py)[:, ]+)?(?:line )?(?P<line>\d{1,7}) *[:|] ?(?P<code>.*)", re.S | re.I
)


def prompt(
    survey: Survey, suite: Suite, changes: Changes, failing: Collection[str], tried: list[str]
) -> str:
    parts = ["A bug in a Python project makes these tests fail."]
    for test in sorted(failing)[:3]:
        parts.append(f"{test}: {suite[test].note}\n{survey.test_source(test)[:1500]}".strip())
    shown = _shown(survey)
    for path, numbers in shown.items():
        lines = [line.decode(errors="replace") for line in _lines(survey, changes, path)]
        rows = (f"{n}: {lines[n - 1].rstrip()}" for n in numbers if n <= len(lines))
        parts.append(f"Suspect code in {path}:\n" + "\n".join(rows))
    if tried:
        parts.append("These were tried, and did not work:\n" + "\n".join(tried[-8:]))
    parts.append(
        "Suggest fixes to the code, never to the tests. Write each as `FILE:LINE: new code`, which "
        "replaces that line; or as a whole corrected function; or as a unified diff."
    )
    return "\n\n".join(parts)


def _shown(survey: Survey) -> dict[str, list[int]]:
    """The lines of the likeliest suspects' functions, and files that are too broken to parse."""
    places = []
    for path in survey.unreadable:
        places += [(path, n + 1) for n in range(survey.content(path).count(b"\n") + 1)]
    for _, site in survey.suspects[:12]:
        whole = site.functions[-1] if site.functions else site.statement
        line = site.statement.lineno
        rows = range(max(first_line(whole), line - 25), min(whole.end_lineno or 0, line + 25) + 1)
        places += [(site.source.path, number) for number in rows]
    shown: dict[str, list[int]] = {}
    for path, number in sorted(list(dict.fromkeys(places))[:MAX_LINES]):
        shown.setdefault(path, []).append(number)
    return shown


def _lines(survey: Survey, changes: Changes, path: str) -> list[bytes]:
    return lines_of((changes[path].new or b"") if path in changes else survey.content(path))


def as_diff(survey: Survey, changes: Changes, text: str) -> str:
    """A suggestion as a diff on top of `changes`; empty if it is unreadable or changes nothing."""
    if re.search(r"^(--- |\*\*\* Update)", text, re.M):
        try:
            read_diff(text, survey.root, "the suggestion", changes)
        except InputError:
            return ""
        return text
    text = re.sub(r"^ *```\w*\n?", "", text, flags=re.M).strip("`\n")
    shown = _shown(survey)
    placed = _PLACED.fullmatch(text.lstrip())
    code = textwrap.dedent(placed["code"].strip("`") if placed else text)
    named = [path for path in survey.paths if placed and path.endswith(placed["path"] or "/")]
    places: list[tuple[float, str, int, int]] = []
    for path in named or shown:
        lines = _lines(survey, changes, path)
        if "\n" in code and (function := _function(path, lines, code)):
            places.append((2, path, *function))
            continue
        for number in [int(placed["line"])] if placed else shown[path]:
            if 0 < number <= len(lines):
                line = lines[number - 1].decode(errors="replace")
                alike = likeness(line.strip()[:200], code.strip()[:200])
                places += [(alike, path, number, number)] if placed or alike > 0.5 else []
    if not places or not code.strip():
        return ""
    _, path, first, last = max(places, key=lambda place: place[0])
    lines = _lines(survey, changes, path)
    old = lines[first - 1]
    indent, ending = old[: len(old) - len(old.lstrip(b" \t"))], b"\r\n" if b"\r" in old else b"\n"
    new = [(indent + row.encode() if row.strip() else b"") + ending for row in code.splitlines()]
    change = Change(b"".join(lines), b"".join([*lines[: first - 1], *new, *lines[last:]]))
    return write_diff({path: change}) if change.old != change.new else ""


def _function(path: str, lines: list[bytes], code: str) -> tuple[int, int] | None:
    """The lines of the function that `code` defines anew."""
    named = re.match(r"(?:async )?def (\w+)", code)
    try:
        nodes = SourceFile(path, b"".join(lines)).parents if named else ()
    except (SyntaxError, ValueError):
        return None
    for node in nodes:
        if named and isinstance(node, Function) and node.name == named[1]:
            return node.lineno, node.end_lineno or node.lineno
    return None
