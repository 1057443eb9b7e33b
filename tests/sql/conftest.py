import pickle
import sqlite3
from contextlib import chdir, closing
from pathlib import Path

import pytest

import reason_tree
from reason_tree.contract import validate
from reason_tree_adapters.inputs.tables import describe_table
from reason_tree_adapters.sql.read import WrittenSqlProblem
from reason_tree_verifiers.shared.duckdb_session import session
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.loading import load_tables
from reason_tree_verifiers.sql.certificate import check_invariants, try_query

EXAMPLES = Path(__file__).parents[2] / "examples" / "sql"


@pytest.fixture(scope="session")
def db():
    """One connection, for tests of the engine's parts. Opening one takes longer than they do."""
    database = Database(512)
    database.rows("SET threads = 1")
    return database


class Loaded:
    """One table `t`, described by the reader and loaded as the verifier loads it."""

    def __init__(self, db, problem):
        self.source, self.warnings = describe_table(db, "t", problem.tables["t"])
        self.problem, self.db = problem, Database(512)
        load_tables(self.db, {"t": self.source})
        check_invariants(self.db, problem)

    def run(self, query, reference=None, twice=False):
        return try_query(self.db, self.problem, query, reference, twice)

    def rows(self, query):
        return [tuple(row) for row in self.run(query).output.rows]


@pytest.fixture
def engine(db, tmp_path):
    """The engine in this process: quick, for all but the hard limits."""

    def open_(path=EXAMPLES / "orders.csv", invariants=None, **keys):
        problem = {"tables": {"t": {"file": str(path), **keys}}, "invariants": invariants}
        with chdir(tmp_path):
            return Loaded(db, validate(WrittenSqlProblem, problem))

    return open_


@pytest.fixture
def describe(db, tmp_path):
    """What the reader makes of a CSV file with this content: its source, and its warnings."""

    def describe_(content, **keys):
        path = tmp_path / "t.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        problem = validate(WrittenSqlProblem, {"tables": {"t": {"file": path, **keys}}})
        with chdir(tmp_path):
            return describe_table(db, "t", problem.tables["t"])

    return describe_


class LocalProcess:
    def __init__(self, megabytes, folder):
        self.database, self.folder, self.calls = Database(megabytes), folder, []

    def kill(self):
        pass

    async def aclose(self):
        pass

    def queries(self):
        """Each query that was tried, and the one that it was compared with."""
        return [given[1:3] for function, given in self.calls if function is try_query]


@pytest.fixture
def in_process(monkeypatch):
    """Sessions talk to a real database, without a process for it. Gives those started."""
    started = []

    async def start(megabytes, folder):
        started.append(LocalProcess(megabytes, folder))
        return started[-1]

    async def exchange(process, request):
        process.calls.append(pickle.loads(request))
        with chdir(process.folder):
            return pickle.dumps(process.database.attempt(*process.calls[-1]))

    monkeypatch.setattr(session, "start_process", start)
    monkeypatch.setattr(session, "exchange", exchange)
    return started


@pytest.fixture
def ask(tmp_path, in_process):
    """Solve or check on one table `t`: CSV text, or a script that makes a SQLite file."""

    def ask_(table, candidates, invariants, answer=None, keys=None, **more):
        path = tmp_path / f"t{len(in_process)}"
        if isinstance(table, str) and table.startswith("CREATE"):
            with closing(sqlite3.connect(path)) as sqlite:
                sqlite.executescript(table)
        else:
            path.write_bytes(table if isinstance(table, bytes) else table.encode())
        tables = {"t": {"file": path, **(keys or {})}}
        problem = {"tables": tables, "candidates": candidates, "invariants": invariants, **more}
        if answer is None:
            return reason_tree.solve("sql", problem)
        return reason_tree.check("sql", problem, answer)

    return ask_
