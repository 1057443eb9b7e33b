"""Running one query and its invariants."""

import pytest

from reason_tree_verifiers.sql.engine import spreadsheet
from reason_tree_verifiers.sql.engine.database import Database

POSITIVE = {"positive": "FROM result WHERE n < 0"}
CHANGING = "SELECT epoch_us(now()) AS n"


def bare(invariants=POSITIVE):
    database = Database(64)
    database.open({}, invariants)
    return database


def test_what_becomes_of_a_query():
    database = bare()

    def fate(query, reference=None, twice=False):
        trial = database.judge(query, reference, twice)
        return trial.get("code", trial["status"])

    assert fate("SELECT -random() - 1 AS n") == "broken"
    assert fate("SELECT 1 AS n WHERE random() < 2") == "unstable"
    assert fate("SELECT 1e-17 AS n", "SELECT 0e0 AS n") == "float_noise"
    assert fate(CHANGING, twice=True) == fate(CHANGING, "SELECT 1 AS n", twice=True) == "unstable"
    assert fate(CHANGING) == fate("SELECT 2 AS n", "SELECT 1 AS n", twice=True) == "survived"
    assert fate("FROM 'other.csv'") == "refused"
    assert not database.rehearse("SELECT 1 AS n FROM duckdb_settings()", 1)


def test_an_invariant_written_as_an_assertion_refutes_nothing():
    database = bare(
        {"it": "SELECT n >= 0 FROM result", "dated": "FROM result WHERE today() IS NULL"}
    )
    trial = database.judge("SELECT 1 AS n", None, False)
    assert trial["status"] == "untestable" and "from any output" in trial["note"] and trial["clock"]
    assert database.judge("SELECT 1 AS n WHERE false", None, False)["status"] == "survived"


def test_only_the_latest_reference_is_kept_and_it_runs_once():
    database = bare({})
    [(first,)] = database.judge(CHANGING, None, False)["output"]["rows"]
    for _ in range(2):
        assert database.judge("SELECT 1", CHANGING, False)["difference"]["rows"][0] == [first]
    assert database.judge("SELECT 2", "SELECT 2", False)["difference"] is None
    tables = database.judge("SELECT count(*) FROM information_schema.tables", None, False)
    assert tables["output"]["rows"] == [("2",)]  # The reference's and its own.


@pytest.mark.parametrize(
    ("query", "minds"),
    [
        ("SELECT customer FROM t LIMIT 1", True),
        ("SELECT order_id FROM t WHERE customer = 'north' ORDER BY customer LIMIT 1", True),
        ("SELECT string_agg(customer) FROM t", True),
        ("SELECT customer FROM t ORDER BY amount LIMIT 1", False),
        ("SELECT sum([1e-1, 2e-1, -3e-1][order_id]) FROM t", False),
        ("SELECT min(rowid) FROM t", False),
    ],
)
def test_minding_the_order_of_a_tables_rows(engine, query, minds):
    assert engine().minds_order(query) is minds


def test_a_rehearsal_sees_the_first_rows_only(engine):
    db = engine(invariants={"north only": "FROM result WHERE customer = 'south'"})
    assert [db.rehearse("FROM t", rows) for rows in (2, 3)] == [True, False]
    assert not db.rehearse("DELETE FROM t", 2)
    assert db.judge("FROM t", None, False)["status"] == "broken"


def test_a_table_may_be_as_wide_as_the_limit(engine, monkeypatch):
    monkeypatch.setattr(spreadsheet, "MAX_COLUMNS", 3)
    assert len(engine().opened["schema"]["t"]) == 3


def test_several_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("Sales\n;n;\na;10;\n  \nb;20;\nc;30;\n")
    keys = dict.fromkeys(["table", "delimiter", "header", "footer", "decimal", "dates"])
    source = keys | {"path": "a.csv", "location": str(tmp_path / "a.csv")}
    database = Database(64)
    opened = database.open({"a": source, "b": source | {"header": 2, "footer": 1}}, {})
    assert opened["schema"]["a"] == {"column0": "VARCHAR", "n": "BIGINT"}
    assert opened["warnings"] == [
        "In table a (a.csv), its last row is the sum of the others; if it is a total, add "
        "footer: 1.",
        "In table a (a.csv), the column names are taken from line 2, below a title.",
    ]
    assert database.judge("SELECT sum(n) FROM b", None, False)["output"]["rows"] == [("30",)]
    assert [each.name for each in tmp_path.iterdir()] == ["a.csv"]


@pytest.mark.parametrize(
    ("text", "size", "message"),
    [
        ("a,A\n", 0, "twice"),
        ("a," * 2000 + "b\n", 0, "2,001 columns"),
        ('"' + ("a" * 1_500_000 + "\n") * 2, 0, "it is not CSV"),
        ("", 8 * 2**20, "line 1 passes the limit"),
        ("", 8 * 2**20 + 1, "larger than 8 MB"),
        ("a\n" + "a word or two\n" * 500_000, 0, "too large for the limit"),
    ],
    ids=range(6),
)
def test_a_table_past_a_limit(tmp_path, monkeypatch, text, size, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(text.ljust(size))
    keys = dict.fromkeys(["table", "header", "footer", "decimal", "dates"])
    source = keys | {"path": "a.csv", "location": str(tmp_path / "a.csv"), "delimiter": ","}
    database = Database(8 if size or "too large" in message else 4096)
    assert message in database.reply("open", [{"a": source}, {}])["bad_input"][0]


def test_what_is_stated_is_not_guessed(engine, tmp_path):
    (tmp_path / "t.csv").write_text("a;b,n\nx;y,10\nx;z,20\nz;z,30\n")
    opened = engine(tmp_path / "t.csv", delimiter=",", footer=0).opened
    assert (list(opened["schema"]["t"]), opened["warnings"]) == (["a;b", "n"], [])
