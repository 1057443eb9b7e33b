import json
from contextlib import chdir
from pathlib import Path

import duckdb
import pytest

from reason_tree.contract import validate
from reason_tree_verifiers.sql.engine.database import Database
from reason_tree_verifiers.sql.problem import Source
from reason_tree_verifiers.sql.session import Engine

EXAMPLES = Path(__file__).parents[2] / "examples" / "sql"


@pytest.fixture(scope="session")
def db():
    """One connection, for tests of the engine's parts. Opening one takes longer than they do."""
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection.execute("SET TimeZone = 'UTC'")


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


class LocalEngine:
    def __init__(self, megabytes, folder):
        self.database, self.folder, self.requests = Database(megabytes), folder, []

    async def exchange(self, request):
        self.requests.append(json.loads(request))
        with chdir(self.folder):
            return json.loads(json.dumps(self.database.reply(*json.loads(request))))

    async def stop(self):
        pass


@pytest.fixture
def in_process(monkeypatch):
    """Sessions talk to the real engine, without a process for it. Gives the engines started."""
    started = []

    async def start(megabytes, folder):
        started.append(LocalEngine(megabytes, folder))
        return started[-1]

    monkeypatch.setattr(Engine, "start", start)
    return started
