import socket

import pytest

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.duckdb_session import QueryUndecided

pytestmark = pytest.mark.slow

STATEMENTS = [
    "FROM read_csv('{secret}')",
    "FROM '{secret}'",
    "SELECT content FROM read_text('{secret}')",
    "FROM glob('{folder}/*')",
    "FROM query('FROM ''{secret}''')",
    "SELECT (SELECT count(*) FROM read_blob('{secret}'))",
    "FROM '{url}/data.csv'",
    "FROM read_parquet('{url}/data.parquet')",
    "INSTALL httpfs FROM '{url}'",
    "LOAD '{folder}/some.duckdb_extension'",
    "COPY t TO '{folder}/out.csv'",
    "EXPORT DATABASE '{folder}/out'",
    "ATTACH '{folder}/out.db'",
    "FROM enable_logging(storage = 'file', storage_path = '{folder}/out')",
    "SET enable_external_access = true",
    "DELETE FROM t",
    "SELECT 1; DELETE FROM t",
    "WITH gone AS (DELETE FROM t RETURNING *) FROM gone",
    "WITH more AS (INSERT INTO t FROM t RETURNING *) FROM more",
    "EXPLAIN ANALYZE DELETE FROM t",
    "SELECT 1\0; DELETE FROM t",
    "-- nothing",
]


@pytest.fixture
def surroundings(tmp_path):
    """A file beside the tables and a listening socket, which must both be left alone."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "secret.csv").write_text("word\nswordfish\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        yield {"folder": folder, "secret": folder / "secret.csv", "url": url}
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert [path.name for path in folder.iterdir()] == ["secret.csv"]


def test_a_candidate_only_reads_the_tables(engine, surroundings):
    db = engine()
    for statement in STATEMENTS:
        run = db.run(statement.format(**surroundings))
        assert run.status in ("refused", "failed"), statement
        assert "swordfish" not in str(run)
    assert db.run("FROM t").output.count == 3


def test_the_connection_is_confined_even_without_the_parser(engine, surroundings, monkeypatch):
    db = engine()
    monkeypatch.setattr(db.db, "parse", lambda query: None)
    for statement in [*STATEMENTS[:8], "WITH gone AS (DELETE FROM t RETURNING *) FROM gone"]:
        try:
            status = db.run(statement.format(**surroundings)).status
        except QueryUndecided:
            status = "refused"
        assert status in ("refused", "failed"), statement


@pytest.mark.parametrize(
    "query",
    [
        "FROM t; -- a comment",
        "; SELECT 'random()' AS uuid, 'it''s' AS sample",
        "SELECT 'DROP TABLE t; --' AS read_csv",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3) FROM n",
        "PIVOT t ON customer IN ('north') USING sum(amount)",
        "FROM t, unnest([1, 2]), generate_series(1, 2)",
        "(SELECT 1) UNION ALL (VALUES (2))",
        "SELECT {'type': 'x', 'cte_map': 1} AS a, [1.5] AS a, now()::DATE, '\\xff'::BLOB",
    ],
)
def test_ordinary_queries_run(engine, query):
    assert engine().run(query, twice=True).status == "survived"


def test_a_candidate_cannot_read_a_rivals_output(engine):
    db = engine(invariants={"any": "FROM result WHERE false"})
    assert db.run("FROM t").status == "survived"
    assert db.run("FROM result", "FROM t").status == "failed"


@pytest.mark.parametrize(
    "invariant",
    [
        "FROM t WHERE false",
        "WITH result AS (SELECT 1) FROM result",
        "DELETE FROM result",
        "SELEC",
        "FROM result WHERE amount < 0 USING SAMPLE 10%",
        "FROM result WHERE amount < 0 AND random() < 0.1",
    ],
)
def test_an_invariant_must_read_all_of_the_result(engine, invariant):
    with pytest.raises(InputError, match="invariant 'odd'"):
        engine(invariants={"odd": invariant})
