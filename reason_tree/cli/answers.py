"""`--answers`: a file of problems, each with an answer of its own."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from reason_tree.batch.workers import Answered
from reason_tree.contract import Domain, InputError
from reason_tree.run import problems
from reason_tree.run.json_lines import read_problems


def answered(
    domain: Domain[Any], source: str | None, options: BaseModel, answers: str, limit: int | None
) -> Iterator[Answered | InputError]:
    pairs: Iterator[Any]
    if answers != "input":
        pairs = _from_file(domain, source, options, answers, limit)
    elif domain.read_answered:
        pairs = iter(domain.read_answered(source, options))
    elif domain.read:
        message = f"--answers input: {domain.name}'s input holds no answers; name a file of them"
        raise InputError(message, "usage", "answers")
    else:
        pairs = _each(
            read_problems(domain.problem, source, problems.overrides(domain, options), True)
        )
    for row, pair in enumerate(pairs, 1):
        if not isinstance(pair, InputError) and pair[1] in (None, ""):
            pair = InputError(f"problem {row} has no answer", "no_answer", "answers", row)
        yield pair if isinstance(pair, InputError) else Answered(pair[0], _plain(pair[1]))


def _each(found: Any) -> Iterator[Any]:
    return found if isinstance(found, Iterator) else iter([found])


def _from_file(
    domain: Domain[Any], source: str | None, options: BaseModel, path: str, limit: int | None
) -> Iterator[Any]:
    """The two files are counted first: one answer too few would shift the rest, and refute them."""
    found = _each(problems.read(domain, source, options))
    held = list(found) if source == "-" else None
    count = sum(1 for _ in found) if held is None else len(held)
    entries = _entries(_lines(path, count, limit), path)
    found = _each(problems.read(domain, source, options)) if held is None else iter(held)
    for row, (problem, (name, answer)) in enumerate(zip(found, entries, strict=False), 1):
        if name is not None and getattr(problem, "id", None) not in (None, str(name)):
            message = f"{path}: answer {row} is for {name!r}, but problem {row} is {problem.id!r}"
            raise InputError(f"{message}. Put both files in the same order", field="answers")
        yield problem if isinstance(problem, InputError) else (problem, answer)


def _lines(path: str, problems: int, limit: int | None) -> list[str]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            lines = [line.strip() for line in file]
    except (OSError, UnicodeError) as error:
        why = getattr(error, "strerror", "it is not UTF-8")
        raise InputError(f"--answers: cannot read {path}: {why}", "unreadable", "answers") from None
    if lines[:1] == ["["]:
        message = f"{path} is one JSON array; save it as JSON lines, with one answer a line"
        raise InputError(message, field="answers")
    if lines and lines[0].lower() in ("answer", "answers") and len(lines) != problems:
        del lines[0]
    while len(lines) > problems and not lines[-1]:
        lines.pop()
    filled = [line for line in lines if line]
    for reading in (lines, filled):  # An empty line is a missing answer, if the count says so.
        if len(reading) == problems:
            return reading
    if len(lines) == len(filled) == limit:
        return lines
    message = f"{path} has {len(filled):,} answers for {problems:,} problems; give one a line"
    raise InputError(message, field="answers")


def _entries(lines: list[str], path: str) -> Iterator[tuple[Any, Any]]:
    """Each answer, after the id of its problem if it names one."""
    first = next(filter(None, lines), "")
    is_json = path.lower().endswith((".jsonl", ".ndjson")) or first.startswith('{"')
    for row, line in enumerate(lines, 1):
        try:
            data = json.loads(line) if is_json and line else line
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: answer {row} is not JSON: {error}", row=row) from None
        if isinstance(data, dict) and "answer" in data:
            name, data = data.get("id"), data["answer"]
        else:
            name = None
        yield name, data


def _plain(answer: Any) -> Any:
    return answer if isinstance(answer, dict | list) else str(answer)
