import sqlite3
from contextlib import closing

import duckdb
import pytest

from reason_tree.contract import InputError

pytestmark = pytest.mark.slow

SUMMARY = "SELECT id + 0, name, (amount * 100)::INT, day + 1 FROM t"
EXPECTED = [("1", "Köln", "123450", "2024-01-14"), ("2", "Bonn", "-25", "2024-02-02")]
CLEAN = "id,name,amount,day\n1,Köln,1234.50,2024-01-13\n2,Bonn,-0.25,2024-02-01\n"
GERMAN = "id;name;amount;day\n1;Köln;1.234,50;13.01.2024\n2;Bonn;-0,25;01.02.2024\n"


@pytest.fixture
def read(engine, tmp_path):
    def read_(text, query=SUMMARY, **options):
        path = tmp_path / "table [1].csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return engine(path, **options).rows(query)

    return read_


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        GERMAN.replace("\n", "\r\n").encode("cp1252"),
        GERMAN.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("name", "NAME"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("Köln", "Ko\u0308ln\xa0"),
        CLEAN.replace("Köln", '   "Köln"'),
        CLEAN.replace("\n", ",,\n\n,,,,,\n"),
        GERMAN.replace("-0,25", "0,25-") + "  \n",
        "sep=;\n" + GERMAN,
        "Orders, by city\nExported 2024-03-01\n\n" + GERMAN,
        "Orders,,,\nExported:,2024-03-01,,\n,,,\n" + CLEAN,
        'id,name,amount,day\n1,Köln,"$1,234.50",1/13/2024\n2,Bonn,($0.25),2/1/2024',
        "id;name;amount;day\n1;Köln;1 234,5 €;13-Jan-24\n2;Bonn;−0,25 €;1-Feb-24",
        ",id,name,amount,day\n0,1,Köln,1234.5,2024/01/13\n1,2,Bonn,-.25,2024/02/01\n",
    ],
)
def test_as_spreadsheets_save_it(read, text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message", "options", "total"),
    [
        ("id;amount\n1;1.234\n", "1.234 may have decimals", {"decimal": ","}, "1234"),
        ('id,amount\n1,"1,234"\n', "1,234 may have decimals", {"decimal": "."}, "1234"),
        ("day,amount\n01/02/2024,5\n", "%d/%m/%Y or %m/%d/%Y", {"dates": "%d/%m/%Y"}, "5"),
        ("id,amount\n1,5\nTotal,5\n", "looks like a total", {"footer": 1}, "5"),
        ("Report,Sales,\nid,amount,x\n1,5,6\n", "line 1 or 2", {"header": 2}, "5"),
        ("amount\n1,5\n2,5\n", "line 2 holds '1'", {"delimiter": ";"}, "4.0"),
    ],
)
def test_what_is_ambiguous_is_asked(read, text, message, options, total):
    with pytest.raises(InputError, match=message):
        read(text)
    assert read(text, "SELECT sum(amount) FROM t", **options) == [(total,)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.encode("utf-16-le"), "name its encoding"),
        (b"a\n\x81\x8d\n", "name its encoding"),
        (b"PK\3\4rest", "workbook"),
        ("\n", "empty"),
        (CLEAN + "3,Ulm\n", "line 4 has 2 cells, not 4"),
        (CLEAN + '3,"Ulm,1,\n', "a stray quote"),
        ("a\n" + "b" * 2_000_000, "line 2 passes the limit"),
    ],
    ids=lambda each: repr(each[-20:]),
)
def test_what_cannot_be_read_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_cells_keep_their_meaning(read):
    text = "zip,country,amount,paid\n01234,NA,0.10,TRUE\n99999,DE,0.20,false\n5,FR,N/A,\n"
    query = "SELECT min(zip), max(country), sum(amount) = 0.3, count(*) FILTER (paid) FROM t"
    assert read(text, query) == [("01234", "NA", "true", "1")]


def test_a_table_with_no_rows_fits_any_query(read):
    query = "SELECT sum(amount), count(*) FILTER (name = 'x') FROM t WHERE day < DATE '2024-01-01'"
    assert read("name,amount,day\n", query) == [(None, "0")]


def test_a_type_comes_from_every_row(read):
    assert read("n\n" + "1\n" * 50_000 + "0.5\n", "SELECT sum(n) FROM t") == [("50000.5",)]


def test_a_key_that_cannot_apply_is_refused(engine, tmp_path, read):
    duckdb.execute(f"COPY (SELECT 1) TO '{tmp_path / 't.parquet'}'")
    with closing(sqlite3.connect(tmp_path / "t.db")) as db:
        db.execute("CREATE TABLE t (a)")
    for name in ("t.parquet", "t.db"):
        with pytest.raises(InputError, match="`footer` does not apply"):
            engine(tmp_path / name, footer=1)
    with pytest.raises(InputError, match="`table` does not apply"):
        read(CLEAN, table="t")
    with pytest.raises(InputError, match="line 9 is empty"):
        read(CLEAN, header=9)


def test_sqlite_columns_of_numbers_or_of_nothing(engine, tmp_path):
    with closing(sqlite3.connect(tmp_path / "t.db")) as db:
        db.executescript("CREATE TABLE t (a, b, c); INSERT INTO t (a, c) VALUES (1, ''), (.5, '')")
    loaded = engine(tmp_path / "t.db")
    assert loaded.db.columns("t") == {"a": "DOUBLE", "b": '"NULL"', "c": "VARCHAR"}
    assert loaded.warnings == []


def test_sqlite_keeps_times_and_says_what_it_mixes(engine, tmp_path):
    with closing(sqlite3.connect(tmp_path / "t.db")) as db:
        db.executescript("""
            CREATE TABLE only_one (a DATE, b DATETIME, c, d, e DATE, f DATE, g TIMESTAMP);
            INSERT INTO only_one VALUES
                ('2024-01-02 10:30', '2024-01-02 10:00:00+02:00', 1, NULL,
                 '2024-01-02', 5, '2024-01-02'),
                (NULL, NULL, 'x', NULL, NULL, 'x', NULL);
        """)
    db = engine(tmp_path / "t.db")
    assert db.rows("SELECT a, b, e, g FROM t WHERE c = '1' AND d + 1 IS NULL") == [
        ("2024-01-02 10:30:00", "2024-01-02 08:00:00", "2024-01-02", "2024-01-02 00:00:00")
    ]
    assert ["mixes integer and text" in each for each in db.warnings] == [True, True]
    assert [each.name for each in tmp_path.iterdir()] == ["t.db"]
    with pytest.raises(InputError, match="no table 'other'"):
        engine(tmp_path / "t.db", table="other")
    (tmp_path / "t.db").write_bytes(b"SQLite format 3\0" + b"x" * 200)
    with pytest.raises(InputError, match="SQLite cannot read it"):
        engine(tmp_path / "t.db")


def test_parquet_is_the_named_file_and_no_pattern(engine, tmp_path):
    for number, name in enumerate(["t[1].parquet", "t1.parquet"]):
        duckdb.execute(f"COPY (SELECT {number} AS n) TO '{tmp_path / name}'")
    db = engine(tmp_path / "t[1].parquet")
    assert db.rows("FROM t") == [("0",)]
    assert db.run(f"FROM '{tmp_path}/t1.parquet'").status == "refused"


def test_sqlite(engine, tmp_path):
    path = tmp_path / "shop #1.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript("""
            CREATE TABLE sales
                (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, amount NUMERIC, day DATE);
            INSERT INTO sales VALUES
                (1, 'Köln', 1234.5, '2024-01-13'), (2, 'Bonn', -0.25, '2024-02-01');
            CREATE TABLE odd (a, b, c, d);
            INSERT INTO odd VALUES
                (0.1 + 0.2, x'00ff', '', 9007199254740993), (1e999, NULL, NULL, 1);
        """)
    (tmp_path / "shop #1.db-journal").touch()
    assert engine(path, table="sales").warnings == []
    assert engine(path, table="sales").rows(SUMMARY) == EXPECTED
    assert engine(path, table="odd").rows("FROM t") == [
        ("0.30000000000000004", "\\x00\\xFF", "", "9007199254740993"),
        ("inf", None, None, "1"),
    ]
    with pytest.raises(InputError, match=r"one of: sales, odd$"):
        engine(path)
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = WAL; DELETE FROM sales")
        with pytest.raises(InputError, match="changes that are not in the file"):
            engine(path, table="sales")


@pytest.mark.parametrize(
    ("text", "message", "fix"),
    [
        ("Refunds, March\nid,amount\n1,5\n2,6\n", "line 1 or 2", {"header": 2}),
        ("id,amount\n1,5\n2,6\nTotal,11\nSource: the till,\n", "footer: 2", {"footer": 2}),
    ],
)
def test_a_title_or_a_total_that_passes_for_a_row(engine, tmp_path, text, message, fix):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        engine(tmp_path / "t.csv")
    assert engine(tmp_path / "t.csv", **fix).rows("SELECT sum(amount) FROM t") == [("11",)]
