"""A table's file, and how to read it. A reader fills in what the user leaves out."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from reason_tree.contract import File, Record

_TYPES = "TEXT, BOOLEAN, BIGINT, HUGEINT, DOUBLE, DATE, TIMESTAMP, TIMESTAMPTZ, BLOB, NULL"


def _is_a_format(dates: str) -> str:
    if "%" not in dates:
        raise ValueError("write it with % signs, as in %d/%m/%Y")
    return dates


def _is_a_type(written: str) -> str:
    name = written.upper().replace(" ", "")
    if decimal := re.fullmatch(r"DECIMAL\(\d+,([1-9]|[12]\d)\)", name):
        return f"DECIMAL(38,{decimal[1]})"
    if (name := {"VARCHAR": "TEXT", "INTEGER": "BIGINT"}.get(name, name)) not in _TYPES.split(", "):
        raise ValueError(f"the types are DECIMAL(38,N), {_TYPES}")
    return name


DateFormat = Annotated[str, AfterValidator(_is_a_format)]
DecimalMark = Literal[".", ","]
FirstYear = Annotated[int, Field(ge=1000, le=9000)]
"""A year of two digits is this one, or one of the 99 after it."""


class Column(Record):
    type: Annotated[str, AfterValidator(_is_a_type)]
    decimal: DecimalMark | None = Field(default=None, description="A number's decimal mark.")
    dates: DateFormat | None = Field(default=None, description="Without it, dates are ISO 8601.")
    first_year: FirstYear | None = None

    @model_validator(mode="before")
    @classmethod
    def _just_a_type(cls, data: Any) -> Any:
        return {"type": data} if isinstance(data, str) else data


class Source(Record):
    file: File
    table: str | None = Field(default=None, description="Its name in a SQLite file.")
    encoding: str | None = None
    delimiter: str | None = Field(default=None, pattern=r'^[^"\r\n]$')
    header: int | None = Field(default=None, ge=1, description="The line of the column names.")
    footer: int | None = Field(default=None, ge=0, description="Rows to drop from the end.")
    skip: list[Annotated[int, Field(ge=1)]] | Literal["totals"] | None = Field(
        default=None, description="Lines to leave out. The reader turns `totals` into a list."
    )
    decimal: DecimalMark | None = Field(default=None, description="Guides the guess at `columns`.")
    dates: DateFormat | None = Field(default=None, description="Guides the guess at `columns`.")
    first_year: FirstYear | None = Field(default=None, description="Guides it too.")
    columns: dict[str, Column] | None = None

    @model_validator(mode="before")
    @classmethod
    def _just_a_path(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str | Path | File) else data
