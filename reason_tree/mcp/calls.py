"""What the server's owner allows, and what an agent may ask."""

import json
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationInfo, field_validator, model_validator

from reason_tree.contract import Record, parse_yaml
from reason_tree.contract.result import Outcome

READY = b"\0"
"""A worker writes this when a call's process has ended well, and it can take another call."""


def _decoded(value: Any, info: ValidationInfo) -> Any:
    """Some hosts send an object, or even a string, as the text of its JSON."""
    try:
        data = json.loads(value)
    except (TypeError, ValueError, RecursionError):
        return value
    if isinstance(data, dict):
        parse_yaml(value, str(info.field_name))  # It refuses a key that is given twice.
    return data if isinstance(data, dict | str) else value


class Limits(Record):
    root: Path = Field(
        default=Path(), description="The only folder that is read. Default: the current one."
    )
    run_code: bool = Field(default=False, description="Allow the domains that run code.")
    max_nodes: int = Field(default=5_000_000, ge=1, description="The most nodes for one call.")
    timeout: float = Field(default=25, gt=0, description="The most seconds of search for one call.")
    verify_timeout: float = Field(
        default=25, gt=0, description="The most seconds for one run of a verifier."
    )


class Solve(Record):
    """Search for an answer, and have an independent program check it.

    Use this in place of working the answer out yourself. Report the `outcome` with its `label`.
    """

    domain: str = Field(description="The `domains` tool gives each one's schema and an example.")
    problem: dict[str, Any] | str | None = Field(
        default=None,
        description="An object in the domain's schema, the problem as text, or a file's path. "
        "Paths are relative to the server's root.",
    )
    options: dict[str, Any] = Field(
        default={},
        description="The domain's own options. One that names a file also takes the file's text.",
    )
    strategy: str | None = Field(default=None, description="Each domain has a default.")
    max_nodes: int | None = Field(default=None, ge=1, description="Capped by the server.")
    max_depth: int | None = Field(default=None, ge=1)
    timeout: float | None = Field(default=None, gt=0, description="Seconds; capped by the server.")

    _decode = field_validator("problem", "options", mode="before")(_decoded)


class Check(Solve, coerce_numbers_to_str=True):
    """Judge your own answer before you give it.

    The outcome `refuted` is a normal reply: the answer is wrong, and `refutation` says why.
    """

    answer: str = Field(
        description="As a person would write it. A patch is its text; with `base`, it is empty."
    )

    @model_validator(mode="before")
    @classmethod
    def _base_is_an_answer(cls, data: Any, info: ValidationInfo) -> Any:
        options = _decoded(data.get("options"), info) if isinstance(data, dict) else None
        return {"answer": ""} | data if isinstance(options, dict) and options.get("base") else data


class Verify(Record):
    """Run the verifier again on a saved result, with no search. Trust no result before this."""

    result: dict[str, Any] | str = Field(
        description="A result's URI from this server, a result file's path, or the whole result."
    )
    expect: Outcome | None = Field(default=None, description="Reject any other outcome.")

    _decode = field_validator("result", mode="before")(_decoded)


class Domains(Record):
    """List the kinds of problem. With `domain`, give its schema, its options and an example."""

    domain: str | None = None


TOOLS: dict[str, type[Record]] = {
    "solve": Solve,
    "check": Check,
    "verify": Verify,
    "domains": Domains,
}
