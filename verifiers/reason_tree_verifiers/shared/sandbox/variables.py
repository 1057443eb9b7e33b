"""Variables that the user gives to the project's code, and keeping their values out of results."""

import os
import re
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from reason_tree.contract import Verdict

SHORTEST_SECRET = 4
PIECE = 8
"""Errors are cut short, so any run of this many characters of a value is hidden too."""


def resolve(entries: Sequence[str]) -> dict[str, str]:
    """Each is NAME=VALUE, or a NAME that the user has set."""
    split = (entry.partition("=") for entry in entries)
    return {name: value if equals else os.environ[name] for name, equals, value in split}


def passed_through(entries: Sequence[str]) -> list[str]:
    return [entry for entry in entries if "=" not in entry]


def without_values(verdict: Verdict, names: Sequence[str]) -> Verdict:
    """The verdict, with `$NAME` where a test's error or id held the value of a variable."""

    def hide(data: Any) -> Any:
        if isinstance(data, dict):
            return {hide(key): hide(value) for key, value in data.items()}
        if isinstance(data, list | tuple):
            return [*map(hide, data)]
        for name in names if isinstance(data, str) else ():
            data = _hide(data, os.environ[name], f"${name}")
        return data

    said = {it.name for it in fields(verdict)} & {"reason", "warnings", "settle"}
    hidden = {name: hide(getattr(verdict, name)) for name in said}
    hidden["details"] = {key: hide(value) for key, value in verdict.details.items()}
    if claim := getattr(verdict, "claim", None):  # Only the names of tests come from the run.
        hidden["claim"] = re.sub(r"(?s)(?<=::).*", lambda rest: hide(rest[0]), claim)
    return replace(verdict, **hidden)


def _hide(text: str, value: str, mask: str) -> str:
    if len(value) < SHORTEST_SECRET:
        return text
    if len(value) < PIECE:
        return text.replace(value, mask)
    pieces = {value[at : at + PIECE] for at in range(len(value) - PIECE + 1)}
    starts = (at for at in range(len(text)) if text[at : at + PIECE] in pieces)
    covered = {at + step for at in starts for step in range(PIECE)}
    return "".join(
        letter if at not in covered else "" if at - 1 in covered else mask
        for at, letter in enumerate(text)
    )
