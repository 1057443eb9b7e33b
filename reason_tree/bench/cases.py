"""Read and grade cases: by the domain's own `cases` and `grade`, or else from JSON Lines."""

import csv
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError, field_validator

from reason_tree.contract import Case, Domain, InputError, Record, Result, validate
from reason_tree.contract.errors import invalid
from reason_tree.contract.result import Label, Outcome
from reason_tree.trust.no_solution import as_searched

RIGHT, FALSE_VERIFIED = "right", "false_verified"

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")


class PlainCase(Record):
    problem: Any
    key: Any
    facts: dict[str, Any] = {}

    @field_validator("facts")
    @classmethod
    def _numbers_in_quotes(cls, facts: dict[str, Any]) -> dict[str, Any]:
        """Read quoted numbers as numbers: as text, a rating of 900 would sort after 1800."""
        return {
            name: json.loads(fact) if isinstance(fact, str) and _NUMBER.fullmatch(fact) else fact
            for name, fact in facts.items()
        }


class PlainKey(Record):
    """What a result must say. Whatever is left out may be anything."""

    outcome: Outcome | None = None
    label: Label | None = None
    answer: Any = None

    @field_validator("outcome", "label", mode="before")
    @classmethod
    def _as_displayed(cls, word: Any) -> Any:
        return word.strip().lower().replace(" ", "_") if isinstance(word, str) else word


def read_cases(domain: Domain[Any], path: Path) -> Iterator[Case[Any]]:
    count = 0
    try:
        for case in domain.cases(path) if domain.cases else _plain_cases(domain, path):
            if not domain.grade:
                _plain_key(case.key, f"{path}, case {count + 1}: key")
            count += 1
            yield case
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "unreadable") from None
    except (ValueError, LookupError, TypeError, AttributeError, csv.Error) as error:
        where = f"{path}, case {count + 1}"
        if isinstance(error, ValidationError):
            raise invalid(error, where, count + 1) from None
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        layout = " ".join(((domain.cases and domain.cases.__doc__) or "").split())
        message = f"{where}: {cause}." + f" {domain.name} reads: {layout}" * bool(layout)
        raise InputError(message, row=count + 1) from None
    if not count:
        raise InputError(f"{path} holds no cases")


def _plain_cases(domain: Domain[Any], path: Path) -> Iterator[Case[Any]]:
    kind = TypeAdapter(domain.problem)
    with path.open(encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            where = f"{path}, line {number}"
            try:
                row = PlainCase.model_validate_json(line)
                problem = kind.validate_python(row.problem, context={"root": path.parent})
            except ValidationError as error:
                shape = '{"problem": ..., "key": ..., "facts": {...}}'
                message = f"{invalid(error, where)}. Write one {shape} a line"
                raise InputError(message, row=number) from None
            yield Case(problem, row.key, row.facts)


def _plain_key(key: Any, where: str) -> PlainKey:
    if not isinstance(key, dict) or all(value is None for value in key.values()):
        outcomes = ", ".join(get_args(Outcome))
        raise InputError(f'{where}: give an object with "outcome" ({outcomes}), "answer" or both')
    return validate(PlainKey, key, where=where)


def grade(domain: Domain[Any], result: Result, key: Any) -> dict[str, bool]:
    """Always `right` and `false_verified`, and whatever else the domain measures."""
    if (searched := as_searched(result)) is not result:  # The answer was "no solution".
        found = grade(domain, searched, key)
        return found | {RIGHT: found[RIGHT] and result.outcome == "solved"}
    given = domain.grade(result, key) if domain.grade else _plain_grade(result, key)
    marks = dict(given) if isinstance(given, Mapping) else {RIGHT: given}
    right = bool(marks[RIGHT])
    # A refutation is false only if the refuted answer is the right one.
    contradicts = right if result.outcome == "refuted" else not right
    marks[FALSE_VERIFIED] = result.label == "verified" and marks.get(FALSE_VERIFIED, contradicts)
    return {name: bool(mark) for name, mark in marks.items() if mark is not None}


def _plain_grade(result: Result, data: Any) -> dict[str, bool]:
    key = _plain_key(data, "key")
    answer = result.answer
    if isinstance(key.answer, dict) and isinstance(answer, dict):
        answer = {name: answer[name] for name in key.answer if name in answer}
    if result.outcome == "refuted":
        return {RIGHT: False, FALSE_VERIFIED: key.answer is not None and key.answer == answer}
    said = {"outcome": result.outcome, "label": result.label, "answer": answer}
    return {RIGHT: all(value in (None, said[name]) for name, value in key)}
