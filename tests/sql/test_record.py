"""Guesses about a table are made once and recorded. The verifier loads what the record says."""

import sqlite3
from contextlib import closing, nullcontext

import pytest

import reason_tree
from reason_tree.contract import InputError, validate
from reason_tree_adapters.sql.pictures import picture
from reason_tree_verifiers.shared.duckdb_session.database import Database
from reason_tree_verifiers.shared.duckdb_session.loading import kind_of, load_tables
from reason_tree_verifiers.shared.duckdb_session.sources import Source

pytestmark = [pytest.mark.usefixtures("in_process"), pytest.mark.slow]

MESSY = "Orders\n\nid;amount;day\n1;1.234,50;13.01.2024\n2;-0,25;01.02.2024\nSumme;1.234,25;\n"


@pytest.fixture
def solved(tmp_path):
    (tmp_path / "t.csv").write_text(MESSY)
    problem = {
        "tables": {"t": {"file": tmp_path / "t.csv", "footer": 1}},
        "candidates": ["SELECT sum(amount) AS s FROM t"],
        "invariants": {"totals agree": {"column": "s", "equals": 1234.25}},
    }
    return reason_tree.solve("sql", problem)


@pytest.fixture
def load(tmp_path, monkeypatch):
    """The table as the verifier loads it from these keys, with no reader involved."""
    monkeypatch.chdir(tmp_path)

    def load_(text=None, **keys):
        if text is not None:
            (tmp_path / "t").write_text(text)
        load_tables(db := Database(512), {"t": validate(Source, {"file": "t", **keys})})
        return list(db.columns("t").values()), db.excerpt("t").rows

    return load_


def test_each_guess_is_recorded_and_shown(solved):
    source = solved.problem["tables"]["t"]
    assert (source["delimiter"], source["header"], source["footer"]) == (";", 3, 1)
    shown = picture(solved, None)[-1]
    assert shown.title == "t was read as" and "delimiter: ';', header: 3, footer: 1" in shown.text
    assert "amount DECIMAL(38,2) with a decimal comma, day DATE %d.%m.%Y" in shown.text


def test_the_verifier_goes_by_the_record(solved):
    saved = solved.model_dump(mode="json")
    assert reason_tree.verify(saved).status == "confirmed"
    saved["problem"]["tables"]["t"]["footer"] = 2
    assert reason_tree.verify(saved).code == "not_first_survivor"


def test_a_result_with_no_record_is_confirmed(solved):
    saved = solved.model_dump(mode="json")
    saved["problem"]["tables"]["t"] = {"file": saved["problem"]["tables"]["t"]["file"], "footer": 1}
    assert reason_tree.verify(saved).status == "confirmed"


def test_one_column_may_be_stated_and_the_rest_guessed(describe):
    source, _ = describe("zip,n\n12345,1\n", columns={"zip": "text"})
    assert [each.type for each in source.columns.values()] == ["TEXT", "BIGINT"]


def test_a_record_is_not_guessed_again(describe):
    source, _ = describe(MESSY, footer=1)
    assert (
        describe(MESSY, **source.model_dump(exclude={"file"}))[0].model_dump()
        == source.model_dump()
    )


LAYOUT = {"encoding": "utf-8", "delimiter": ",", "header": 1, "footer": 0}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (LAYOUT | {"columns": {"amount": "BIGINT"}}, "column amount is BIGINT, and holds 1.5"),
        (LAYOUT | {"columns": {"amont": "TEXT"}}, "Did you mean 'amount'"),
        (LAYOUT | {"encoding": "klingon", "columns": {"amount": "TEXT"}}, "unknown encoding"),
        *((LAYOUT | {key: None, "columns": {"amount": "TEXT"}}, "needs `enc") for key in LAYOUT),
        (LAYOUT | {"skip": "totals", "columns": {"amount": "TEXT"}}, "must list its lines"),
        (LAYOUT | {"columns": {"amount": "MONEY"}}, "the types are"),
        ({"table": "amounts"}, "`table` does not apply to a CSV file"),
    ],
)
def test_a_record_that_does_not_fit_is_refused(load, keys, message):
    with pytest.raises(InputError, match=message):
        load("amount\n1.5\n", **keys)


@pytest.mark.parametrize(
    ("text", "keys", "kept"),
    [
        ("a,b\n1,x\n2,x\n3,x\n", {"skip": [3]}, ["1", "3"]),
        ("a,b\n1,x\n2,x\n3,x\n", {"footer": 1}, ["1", "2"]),
        ("a,b\n1,x\n \t\n3,x\n", {}, ["1", "3"]),
        ("\ufeffa,b\n1,x\n", {}, ["1"]),
    ],
)
def test_a_record_says_which_lines_are_rows(load, text, keys, kept):
    _, rows = load(text, **LAYOUT | keys, columns={"a": "BIGINT", "b": "TEXT"})
    assert [row[0] for row in rows] == kept


def test_a_date_never_drops_a_time_and_a_full_year_keeps_its_century(load):
    day = {"type": "DATE", "dates": "%d/%m/%Y", "first_year": 1950}
    assert load("a\n13/01/1900\n", **LAYOUT, columns={"a": day})[1] == [["1900-01-13"]]
    with pytest.raises(InputError, match="column a is DATE, and holds"):
        load("a\n13/01/1900 10:30\n", **LAYOUT, columns={"a": day})


@pytest.mark.parametrize(
    ("start", "more", "fits"), [(b"a", 0, True), (b"a", 1, False), (b"PAR1", 1, True)]
)
def test_only_a_csv_file_must_fit_in_memory(tmp_path, start, more, fits):
    (tmp_path / "t").write_bytes(start.ljust(2**20 + more))
    with nullcontext() if fits else pytest.raises(InputError, match="larger than 1 MB"):
        assert kind_of(validate(Source, tmp_path / "t"), 1)


def test_a_record_names_every_column(load):
    with pytest.raises(InputError, match="no type for 'b'"):
        load("a,b\n1,2\n", **LAYOUT, columns={"a": "TEXT"})


@pytest.mark.parametrize(
    ("text", "keys", "types", "row"),
    [
        (MESSY, {"footer": 1}, ["BIGINT", "DECIMAL(38,2)", "DATE"], ["1", "1234.50", "2024-01-13"]),
        ("version\n10.10\n10.1\n", {}, ["DECIMAL(38,2)"], ["10.10"]),
        ("born\n03/15/65\n", {}, ["DATE"], ["2065-03-15"]),
        ("a\tb\n007\tNA\n008\t($5)\n", {}, ["VARCHAR", "BIGINT"], ["007", None]),
        ("a,b\n1.234,\n", {}, ["DECIMAL(38,3)", '"NULL"'], ["1.234", None]),
        ("a;b\n1.234;0,5\n", {}, ["BIGINT", "DECIMAL(38,1)"], ["1234", "0.5"]),
        ("a\n01/02/24\n", {"dates": "%m/%d/%Y"}, ["DATE"], ["2024-01-02"]),
        ("a\n5%\n", {}, ["VARCHAR"], ["5%"]),
        ("a\n0.123456\n", {}, ["DECIMAL(38,6)"], ["0.123456"]),
        (f"a\n+{'1' * 39}\n", {}, ["VARCHAR"], ["1" * 39]),
        (
            "a;b;c\n1.234;0,5;0.5\n",
            {},
            ["DECIMAL(38,3)", *["DECIMAL(38,1)"] * 2],
            ["1.234", "0.5", "0.5"],
        ),
        ("a\n2024-01-02\n2024-01-03 10:30\n", {}, ["TIMESTAMP"], ["2024-01-02 00:00:00"]),
    ],
)
def test_the_first_releases_reading_of_csv_is_frozen(load, text, keys, types, row):
    found, rows = load(text, **keys)
    assert (found, rows[0]) == (types, row)


def test_the_first_releases_reading_of_sqlite_is_frozen(load):
    with closing(sqlite3.connect("t")) as db:
        db.executescript("""
            CREATE TABLE one (a INTEGER, b DATE, c);
            INSERT INTO one VALUES ('', '2024-01-02', 1e300), (5, NULL, 1)
        """)
    assert load() == (
        ["VARCHAR", "DATE", "DOUBLE"],
        [["", "2024-01-02", "1e+300"], ["5", None, "1.0"]],
    )
