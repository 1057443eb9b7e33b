"""A table's file, and how to read it. A reader fills in what the user leaves out."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from reason_tree.contract import File, Record


def _is_a_format(dates: str) -> str:
    if "%" not in dates:
        raise ValueError("write it with % signs, as in %d/%m/%Y")
    return dates


DateFormat = Annotated[str, AfterValidator(_is_a_format)]
DecimalMark = Literal[".", ","]


class Column(Record):
    type: str = Field(
        pattern=r"^(TEXT|BOOLEAN|BIGINT|HUGEINT|DOUBLE|DECIMAL\(38,[1-9]\d?\)|DATE|TIMESTAMP(TZ)?"
        r"|BLOB|NULL)$"
    )
    decimal: DecimalMark | None = Field(default=None, description="A number's decimal mark.")
    dates: DateFormat | None = Field(default=None, description="Without it, dates are ISO 8601.")

    @model_validator(mode="before")
    @classmethod
    def _just_a_type(cls, data: Any) -> Any:
        return {"type": data.upper()} if isinstance(data, str) else data


class Source(Record):
    file: File
    table: str | None = Field(default=None, description="Its name in a SQLite file.")
    encoding: str | None = None
    delimiter: str | None = Field(default=None, pattern=r'^[^"\r\n]$')
    header: int | None = Field(default=None, ge=1, description="The line of the column names.")
    footer: int | None = Field(default=None, ge=0, description="Rows to drop from the end.")
    decimal: DecimalMark | None = Field(default=None, description="Guides the guess at `columns`.")
    dates: DateFormat | None = Field(default=None, description="Guides the guess at `columns`.")
    columns: dict[str, Column] | None = None

    @model_validator(mode="before")
    @classmethod
    def _just_a_path(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str | Path | File) else data
