"""A question, its tables, the queries that may answer it, and what any answer must satisfy."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator, model_validator

from reason_tree.contract import Problem, Record
from reason_tree_verifiers.shared.duckdb_session import identifier, literal
from reason_tree_verifiers.shared.duckdb_session.sources import Source

MAX_QUERIES = 200
MAX_QUERY_LENGTH = 100_000

Query = Annotated[str, Field(min_length=1, max_length=MAX_QUERY_LENGTH)]


def _listed(value: Any) -> Any:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


def _unquoted(value: Any) -> Any:
    """Read "9.5" as a number. As a string, DuckDB would round it beside whole numbers."""
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d{0,40})(\.\d+)?", value, re.ASCII):
        return float(value) if "." in value else int(value)
    return value


def _number_or_query(value: Any) -> Any:
    """Refuse other text: read as SQL, a range such as `1-5` would be -4."""
    if isinstance(value := _unquoted(value), str) and not re.search(
        r"(?i)\b(select|from)\b", value
    ):
        raise ValueError(f"{value!r} is not a plain number or a SELECT; a range has min and max")
    return value


Columns = Annotated[list[str], Field(min_length=1), BeforeValidator(_listed)]
Limit = Annotated[int | float | str | None, BeforeValidator(_unquoted)]


def _column(name: str) -> str:
    return f"result.{identifier(name)}"


def _beside(value: int | float | str, measure: str) -> str:
    """One row: a number or a query's value as `expected`, and a measure of the output.

    The query comes first, where no column of the output is in scope. Otherwise a name that its
    own tables lack would be read from the output, which would then be compared with itself.
    """
    stated = f"({value.strip().rstrip(';')}\n)" if isinstance(value, str) else repr(value)
    expected = f"coalesce({stated}, error('its own query gives NULL'))"
    return f"(VALUES ({expected})) AS stated(expected), (SELECT {measure} FROM result)"


class Between(Record):
    min: Limit = None
    max: Limit = None

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        low, high = self.min, self.max
        if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
            raise ValueError("min is above max, so nothing could pass; swap them")
        return self

    def outside(self, expression: str) -> str:
        return " OR ".join(
            f"{expression} {beyond} {literal(end) if isinstance(end, str) else repr(end)}"
            for beyond, end in (("<", self.min), (">", self.max))
            if end is not None
        )


class AcceptedRange(Between):
    column: str

    def outside(self, expression: str) -> str:
        """DuckDB sorts NaN, which is what 0/0 gives, above every number."""
        nan = f" OR isnan({expression})" * isinstance(self.min, int | float)
        return super().outside(expression) + nan


class Totals(Record):
    column: str
    equals: Annotated[int | float | Query, BeforeValidator(_number_or_query)]
    tolerance: float = Field(default=0.0, ge=0)

    def query(self, subquery: str | None) -> str:
        """Floats get room for rounding, which grows with the terms however small their sum."""
        column = _column(self.column)
        sums = f"coalesce(sum({column}), 0) AS total, sum(abs({column}::DOUBLE)) AS terms"
        beyond = f"abs(total - expected) - {self.tolerance!r}"
        return f"""
            SELECT total, expected FROM {_beside(subquery or self.equals, sums)} WHERE CASE
                WHEN typeof(total - expected) <> 'DOUBLE'
                    THEN abs(total - expected) > {Decimal(repr(self.tolerance)):f}
                WHEN NOT isfinite((total - expected)::DOUBLE) THEN true
                WHEN {beyond} <= 1e-12 * coalesce(terms, 0) THEN false
                WHEN {beyond} > 1e-9 THEN true
                ELSE error('the totals differ by what may be noise; give a tolerance') END
        """


class ShortForm(Record):
    """One of the usual invariants. Each becomes a query for the rows that break it."""

    unique: Columns | None = None
    not_null: Columns | None = None
    row_count: Annotated[int, Field(ge=0)] | Query | Between | None = None
    accepted_range: AcceptedRange | None = None
    totals_agree: Totals | None = None

    @field_validator("row_count", mode="before")
    @classmethod
    def _as_a_range(cls, count: Any) -> Any:
        """Validate a range apart, so that its errors do not speak of a bad number."""
        return Between.model_validate(count) if isinstance(count, dict) else _number_or_query(count)

    @model_validator(mode="after")
    def _just_one(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(f"give a query, or one of {', '.join(ShortForm.model_fields)}")
        return self

    @property
    def subquery(self) -> str | None:
        """The user's own SQL in it, which gives the expected number."""
        expected = self.totals_agree.equals if self.totals_agree else self.row_count
        return expected if isinstance(expected, str) else None

    def query(self, subquery: str | None = None) -> str:
        if self.unique:
            key = ", ".join(map(_column, self.unique))
            return f"SELECT {key}, count(*) AS times FROM result GROUP BY ALL HAVING count(*) > 1"
        if self.not_null:
            missing = " OR ".join(f"{_column(name)} IS NULL" for name in self.not_null)
            return f"SELECT * FROM result WHERE {missing}"
        if span := self.accepted_range:
            return f"SELECT * FROM result WHERE {span.outside(_column(span.column))}"
        if self.totals_agree:
            return self.totals_agree.query(subquery)
        assert self.row_count is not None
        if isinstance(self.row_count, Between):
            wrong = self.row_count.outside("count(*)")
            return f"SELECT count(*) AS row_count FROM result HAVING {wrong}"
        both = _beside(subquery or self.row_count, "count(*) AS row_count")
        return f"SELECT row_count, expected FROM {both} WHERE row_count <> expected"


Invariant = Annotated[
    Annotated[Query, Tag("query")] | Annotated[ShortForm, Tag("short form")],
    Discriminator(lambda each: "short form" if isinstance(each, dict | ShortForm) else "query"),
]


class SqlProblem(Problem):
    question: str = ""
    tables: dict[str, Source] = Field(min_length=1, max_length=100)
    candidates: dict[str, Query] = Field(default={}, max_length=MAX_QUERIES)
    invariants: dict[str, Invariant] = Field(default={}, max_length=MAX_QUERIES)
    query_timeout: float = Field(default=30, gt=0, le=86_400)
    memory: int = Field(default=4096, ge=64, le=2**24)
    dialect: Literal["duckdb", "sqlite", "either"] | None = None
    """With `either`, a query runs in both, and a verdict must hold in each that runs it."""
    ordered: bool | None = None
    """Whether two queries that both sort must return their rows in the same order."""

    @property
    def is_first_release(self) -> bool:
        """The reader now always records a dialect. Newer checks only warn about older results."""
        return self.dialect is None

    @field_validator("tables")
    @classmethod
    def _names_are_free(cls, tables: dict[str, Source]) -> dict[str, Source]:
        names = {name.lower() for name in tables}
        if "result" in names:
            raise ValueError("`result` stands for a candidate's output; rename that table")
        if len(names) < len(tables):
            raise ValueError("two names differ only in letter case, which SQL ignores")
        return tables

    def invariant_queries(self) -> dict[str, str]:
        return {
            name: each if isinstance(each, str) else each.query()
            for name, each in self.invariants.items()
        }
