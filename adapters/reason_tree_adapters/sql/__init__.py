"""SQL: run rival queries on the data, and keep those that no invariant rules out."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from reason_tree.contract import TRY_ALL, Budget, Domain, Record, validate
from reason_tree_adapters.sql.adapter import rivals
from reason_tree_adapters.sql.conclude import conclude, read_answer
from reason_tree_adapters.sql.pictures import picture
from reason_tree_adapters.sql.read import WrittenSqlProblem, interpret
from reason_tree_verifiers.sql.problem import SqlProblem


class Options(Record):
    sample: int | None = Field(
        default=None,
        ge=1,
        le=10**12,
        description="Try candidates on the first N rows of each table first, only to order them.",
    )
    query_timeout: float | None = Field(
        default=None, description="Seconds for one query and its invariants. Default: 30."
    )
    memory: int | None = Field(
        default=None, description="Megabytes for the tables and one query. Default: 4096."
    )


def _examples(folder: Path) -> Iterator[SqlProblem]:
    (folder / "sales.csv").write_text("shop,amount\nnorth,10\nnorth,4\nsouth,7\n", encoding="utf-8")
    problem = {
        "tables": {"sales": "sales.csv"},
        "candidates": {
            "largest": "SELECT shop, max(amount) AS total FROM sales GROUP BY shop",
            "sum": "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop",
        },
        "invariants": {"totals agree": {"column": "total", "equals": 21}},
    }
    yield validate(WrittenSqlProblem, problem, root=folder)


domain: Domain[SqlProblem] = Domain(
    name="sql",
    summary=(
        "Run rival queries on your tables, and test each against invariants. "
        "INPUT is a YAML or JSON file that names all three."
    ),
    problem=WrittenSqlProblem,
    options=Options,
    interpret=interpret,
    adapter=rivals,
    conclude=conclude,
    judge=read_answer,
    strategy=TRY_ALL,
    budget=Budget(seconds=900),
    picture=picture,
    examples=_examples,
)
