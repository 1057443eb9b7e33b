from contextlib import chdir
from pathlib import Path

import pytest

from reason_tree.contract import validate
from reason_tree_verifiers.sql.engine.database import Database
from reason_tree_verifiers.sql.problem import Source

EXAMPLES = Path(__file__).parents[2] / "examples" / "sql"


@pytest.fixture
def engine(tmp_path):
    """The engine in this process, on one table `t`: quick, for all but the hard limits."""

    def open_(path=EXAMPLES / "orders.csv", invariants=None, **options):
        source = validate(Source, {"file": str(path), **options}).model_dump()
        database = Database(512)
        with chdir(tmp_path):
            located = source | {"path": path.name, "location": str(path)}
            database.opened = database.open({"t": located}, invariants or {})
        return database

    return open_
