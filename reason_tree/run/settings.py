"""The options that every domain shares. Each field is a flag, and a keyword in Python."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, create_model, field_validator

from reason_tree.contract import Budget, InputError, Record
from reason_tree.search.chain import STRATEGIES, parse_chain

LATER_OPTIONS = {
    "answers",
    "best_of",
    "feedback",
    "markdown",
    "proposer",
    "proposer_timeout",
    "reasoning",
    "reasoning_tokens",
    "seed",
    "temperature",
    "trace",
}
"""Shared options that the first release lacked. A domain's own of the same name comes first."""


class Settings(Record):
    strategy: str | None = Field(
        default=None,
        description=f"One of {', '.join(STRATEGIES)}, or a chain. Each domain has a default.",
    )
    max_nodes: int | None = Field(
        default=None, ge=1, description="Transitions allowed for each problem."
    )
    max_depth: int | None = Field(
        default=None, ge=1, description="Actions allowed along one branch."
    )
    timeout: float | None = Field(
        default=None, gt=0, description="Seconds of search for each problem."
    )
    verify_timeout: float | None = Field(
        default=None, gt=0, description="Seconds for each run of the verifier."
    )
    jobs: int | None = Field(
        default=None,
        ge=1,
        le=1024,
        description="Processes for a file of problems, or cores for one.",
    )
    trace: Path | None = Field(
        default=None, description="Write every node and verdict of the search, as JSON lines."
    )
    proposer: str | None = Field(
        default=None,
        description="A command that proposes whole answers, in place of the search.",
        json_schema_extra={"metavar": "COMMAND"},
    )
    best_of: int | None = Field(
        default=None,
        ge=1,
        description="The most answers to try from --proposer (8), or else from the model.",
    )
    feedback: bool = Field(default=True, description="Tell the proposer why its answers failed.")
    proposer_timeout: float = Field(
        default=600, gt=0, description="Seconds to wait for each run of --proposer."
    )
    model: str | None = Field(
        default=None,
        description="PROVIDER:NAME, or a name on --base-url. Or set REASON_TREE_MODEL.",
    )
    base_url: str | None = Field(
        default=None, description="An OpenAI-compatible server. Or set REASON_TREE_BASE_URL."
    )
    propose: bool = Field(default=False, description="Let the model suggest actions.")
    narrate: bool = Field(default=True, description="Have the model narrate the result.")
    max_calls: int | None = Field(
        default=None, ge=0, description="Model calls allowed for each problem."
    )
    max_tokens: int | None = Field(
        default=None, ge=0, description="Model tokens allowed for each problem."
    )
    model_timeout: float = Field(
        default=120, gt=0, description="Seconds to wait for each model call."
    )
    temperature: float | None = Field(
        default=None,
        ge=0,
        le=2,
        description="For the model's answers (0.7) and suggestions.",
        json_schema_extra={"metavar": "0..2"},
    )
    seed: int | None = Field(default=None, description="For the model's sampling.")
    reasoning: Literal["none", "low", "medium", "high", "default"] | None = Field(
        default=None, description="How long the model may think. By default, its least."
    )
    reasoning_tokens: int | None = Field(
        default=None, ge=0, description="Room for that in each reply. By default, 2048 or more."
    )
    record: Path | None = Field(default=None, description="Save the model's replies in this file.")
    replay: Path | None = Field(
        default=None, description="Take the model's replies from this file."
    )

    @field_validator("strategy")
    @classmethod
    def _known(cls, strategy: str | None) -> str | None:
        if strategy is not None:
            parse_chain(strategy)
        return strategy

    @property
    def names_model(self) -> bool:
        return bool(self.model or self.replay)

    @property
    def takes_proposals(self) -> bool:
        return bool(self.proposer or self.best_of)

    def with_environment(self) -> Self:
        """Fill in the model from the environment. `--model ''` turns that off."""
        model = os.environ.get("REASON_TREE_MODEL") if self.model is None else self.model
        base_url = (
            os.environ.get("REASON_TREE_BASE_URL") if self.base_url is None else self.base_url
        )
        filled = self.model_copy(update={"model": model or None, "base_url": base_url or None})
        if not filled.names_model and (self.propose or self.base_url or self.record):
            raise InputError(
                "--propose, --base-url and --record need a model: "
                "give --model, or set REASON_TREE_MODEL",
                "no_model",
                "model",
            )
        if self.best_of and not (self.proposer or filled.names_model):
            raise InputError("--best-of needs --model or --proposer", "no_model", "best_of")
        return filled

    def budget(self, default: Budget) -> Budget:
        given = {
            "nodes": self.max_nodes,
            "depth": self.max_depth,
            "seconds": self.timeout,
            "calls": self.max_calls,
            "tokens": self.max_tokens,
        }
        given = {name: value for name, value in given.items() if value is not None}
        return default.model_copy(update=given) if given else default


def some_settings(name: str, fields: Iterable[str]) -> type[Record]:
    """A model of these settings alone, for a command that takes no others."""
    known = Settings.model_fields
    chosen: dict[str, Any] = {field: (known[field].annotation, known[field]) for field in fields}
    return create_model(name, __base__=Record, **chosen)
