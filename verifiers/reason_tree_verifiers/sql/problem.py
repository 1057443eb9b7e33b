"""A question, its tables, the queries that may answer it, and what any answer must satisfy."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from reason_tree.contract import File, Problem, Record
from reason_tree_verifiers.sql.invariants import Query, ShortForm, tidy

MAX_QUERIES = 200

Invariant = Annotated[
    Annotated[Query, Tag("query")] | Annotated[ShortForm, Tag("short form")],
    Discriminator(lambda each: "short form" if isinstance(each, dict | ShortForm) else "query"),
]


class Source(Record):
    """A table's file. The other fields are needed only where the file is ambiguous."""

    file: File
    table: str | None = Field(default=None, description="Its name in a SQLite file.")
    delimiter: str | None = Field(default=None, pattern=r'^[^"\r\n]$')
    header: int | None = Field(default=None, ge=1, description="The line of the column names.")
    footer: int | None = Field(default=None, ge=0, description="Rows to drop from the end.")
    decimal: Literal[".", ","] | None = None
    dates: str | None = None

    @field_validator("dates")
    @classmethod
    def _is_a_format(cls, dates: str | None) -> str | None:
        if dates is not None and "%" not in dates:
            raise ValueError("write it with % signs, as in %d/%m/%Y")
        return dates

    @model_validator(mode="before")
    @classmethod
    def _just_a_path(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str | Path | File) else data


class SqlProblem(Problem):
    question: str = ""
    tables: dict[str, Source] = Field(min_length=1, max_length=100)
    candidates: dict[str, Query] = Field(default={}, max_length=MAX_QUERIES)
    invariants: dict[str, Invariant] = Field(default={}, max_length=MAX_QUERIES)
    query_timeout: float = Field(default=30, gt=0, le=86_400)
    memory: int = Field(default=4096, ge=64, le=2**24)

    @field_validator("tables")
    @classmethod
    def _names_are_free(cls, tables: dict[str, Source]) -> dict[str, Source]:
        names = {name.lower() for name in tables}
        if "result" in names:
            raise ValueError("`result` stands for a candidate's output; rename that table")
        if len(names) < len(tables):
            raise ValueError("two names differ only in letter case, which SQL ignores")
        return tables

    @field_validator("candidates", mode="before")
    @classmethod
    def _name_candidates(cls, candidates: Any) -> Any:
        if isinstance(candidates, list | None):
            return {f"candidate {n}": query for n, query in enumerate(candidates or [], 1)}
        return candidates

    @field_validator("invariants", mode="before")
    @classmethod
    def _name_invariants(cls, invariants: Any) -> Any:
        return tidy(invariants)

    def invariant_queries(self) -> dict[str, str]:
        return {
            name: each if isinstance(each, str) else each.query()
            for name, each in self.invariants.items()
        }
