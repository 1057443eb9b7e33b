import sqlite3
from contextlib import closing

import duckdb
import pytest

from reason_tree_verifiers.sql.engine import BadInput

SUMMARY = "SELECT id + 0, name, (amount * 100)::INT, day + 1 FROM t"
EXPECTED = [("1", "Köln", "123450", "2024-01-14"), ("2", "Bonn", "-25", "2024-02-02")]
CLEAN = "id,name,amount,day\n1,Köln,1234.50,2024-01-13\n2,Bonn,-0.25,2024-02-01\n"
GERMAN = "id;name;amount;day\n1;Köln;1.234,50;13.01.2024\n2;Bonn;-0,25;01.02.2024\n"


@pytest.fixture
def read(engine, tmp_path):
    def read_(text, query=SUMMARY, **options):
        path = tmp_path / "table [1].csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return engine(path, **options).judge(query, None, False)["output"]["rows"]

    return read_


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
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
    with pytest.raises(BadInput, match=message):
        read(text)
    assert read(text, "SELECT sum(amount) FROM t", **options) == [(total,)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (b"PK\3\4rest", "workbook"),
        ("\n", "empty"),
        (CLEAN + "3,Ulm\n", "line 4 has 2 cells, not 4"),
        (CLEAN + '3,"Ulm,1,\n', "a stray quote"),
        ("a,A\nx,y\n", "twice"),
        ("a," * 2000 + "b\n", "2,001 columns"),
        ("a\n" + "b" * 2_000_000, "line 2 passes the limit"),
    ],
    ids=lambda each: repr(each[-20:]),
)
def test_what_cannot_be_read_is_named(read, text, message):
    with pytest.raises(BadInput, match=message):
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


@pytest.mark.parametrize(
    ("cells", "options", "kind", "values"),
    [
        ("1 234|-€5|+7|(8)", {}, "BIGINT", "-8|-5|7|1234"),
        ("12€50|3€", {}, "VARCHAR", "12€50|3€"),
        ("$1|€2", {}, "VARCHAR", "$1|€2"),
        ("12E3|1", {}, "VARCHAR", "1|12E3"),
        ("1e-3|1", {}, "DOUBLE", "0.001|1.0"),
        ("1.5E3|1", {}, "DOUBLE", "1.0|1500.0"),
        ("0.123456|1", {}, "DECIMAL(38,6)", "0.123456|1.000000"),
        ("0.1234567|1", {}, "DOUBLE", "0.1234567|1.0"),
        ("9" * 18, {}, "BIGINT", None),
        ("9" * 19, {}, "HUGEINT", None),
        ("9" * 38, {}, "HUGEINT", None),
        ("9" * 39, {}, "VARCHAR", None),
        ("9" * 17 + ".01", {}, "DECIMAL(38,2)", None),
        ("9" * 36 + ".01", {}, "DECIMAL(38,2)", None),
        ("9" * 37 + ".01", {}, "DOUBLE", "1e+37"),
        ("1,234|1.5", {"decimal": "."}, "DECIMAL(38,1)", "1.5|1234.0"),
        ("1,234", {"decimal": ","}, "DECIMAL(38,3)", "1.234"),
        ("true|maybe", {}, "VARCHAR", "maybe|true"),
        ("NA|-", {}, "VARCHAR", "-|NA"),
        ("2024-02-30", {}, "VARCHAR", None),
        ("2024-01-02|soon", {}, "VARCHAR", None),
        ("13/01/2024|31/02/2024", {}, "VARCHAR", None),
        ("1.2.3", {}, "VARCHAR", None),
        ("01/01/2024", {}, "DATE", "2024-01-01"),
        ("01/02/24", {"dates": "%d/%m/%Y"}, "DATE", "2024-02-01"),
        ("01.02.24", {"dates": "%d.%m.%Y"}, "DATE", "2024-02-01"),
        ("2024 001", {"dates": "%Y %j"}, "DATE", "2024-01-01"),
        (
            "13/01/2024|13/01/2024 1:30 PM",
            {},
            "TIMESTAMP",
            "2024-01-13 00:00:00|2024-01-13 13:30:00",
        ),
        ("2024-01-02T03:00", {}, "TIMESTAMP", "2024-01-02 03:00:00"),
        (
            "2024-01-02 01:00:00|2024-01-02T03:00:00+01:00",
            {},
            "TIMESTAMP WITH TIME ZONE",
            "2024-01-02 01:00:00+00|2024-01-02 02:00:00+00",
        ),
    ],
)
def test_a_columns_type(read, cells, options, kind, values):
    text = "x\n" + cells.replace("|", "\n")
    rows = read(text, "SELECT x, typeof(x) FROM t", delimiter=";", header=1, **options)
    assert rows == [(value, kind) for value in (values or cells).split("|")]


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("a;x\n0,5;1.234\n", "1234"),
        ("a;x\n0.5;1.234\n", "1.234"),
        ("a,x\nb,1.234\n", "1.234"),
        ('a,x\n"0,5",1.234\n', "1234"),
        ("a;b;x\n0,5;0.5;7\n", "7"),
    ],
)
def test_another_column_may_show_the_decimal_mark(read, text, total):
    assert read(text, "SELECT sum(x) FROM t") == [(total,)]


@pytest.fixture
def warnings(engine, tmp_path):
    def warnings_(text, **options):
        (tmp_path / "t.csv").write_text(text)
        return engine(tmp_path / "t.csv", **options).opened["warnings"]

    return warnings_


@pytest.mark.parametrize(
    ("text", "options", "warning"),
    [
        ("id,x\n1,5\n2,6\n3,seven\n", {}, "column x is text, as it holds 'seven'."),
        ("id,x\n1,5\n2,six\n", {}, "column x is text, as it holds 'six'."),
        ("id,x\n1,5%\n2,12%\n", {}, "column x is text, as it holds '12%', '5%'."),
        ("id,x\n1,$5\n2,€6\n", {}, "column x is text, as it holds '$5', '€6'."),
        ("id,x\n1,a\n2,NULL\n", {}, "column x spells out NULL"),
        ("x,n\na,5\na Total,5\nb,1\nTotal,6\n", {"footer": 1}, "column x holds 'a Total'"),
        ("x,n\na,10\nb,20\nc,30\n", {}, "if it is a total, add footer: 1"),
        ("Sales\nx,n\na,5\n", {}, "taken from line 2"),
        ("Sales\nx,n\na,5\n", {"header": 2}, None),
        ("x,n\na,10\nb,20\nc,30\n", {"footer": 0}, None),
        ("id,x\n1,5\n2,b\n3,c\n", {}, None),
        ("id,x\n1,a\n2,b\n3,\n", {}, None),
        ("x,n\na,5\nb,5\n", {}, None),
        ("x,n\na,1\nCarol Smith,\n", {}, None),
        ("x,n\na,1\n2 Jan 2024,\n", {"dates": "%d %b %Y"}, "is text"),
        ("x,n,m\na,10,1\nb,20,1\nc,30,N/A\n", {}, "if it is a total"),
        ("x,n,m\na,10,1\nb,20,1\nc,5,1\nd,35,1\n", {}, None),
        ("x,rating\na,good\nb,average\n", {}, None),
        ("x\nsome more words\n", {}, None),
        ("x\nNA\n", {}, None),
    ],
)
def test_what_may_be_misread_is_pointed_out(warnings, text, options, warning):
    assert [warning in each for each in warnings(text, **options)] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("end", "footer"),
    [
        ("Total,,\n", 1),
        ("Insgesamt,,60\n", 1),
        ("4,,60\n", 1),
        (",everyone,60\n", 1),
        ("4,all of them,60\n", 1),
        ("合計,x,60.004\nSource: the till,,\n", 2),
        ("Exported on Monday,,\n", 1),
        ("Total,,60\nAverage,,20\n", 2),
        ("4,d,60\nTotal,,120\n", 1),
    ],
)
def test_a_footer_is_asked_about_whatever_its_label(warnings, end, footer):
    with pytest.raises(BadInput, match=f"footer: {footer}}}"):
        warnings("id,name,amount\n1,a,10\n2,b,20\n3,c,30\n" + end)


@pytest.mark.parametrize("text", ["x,n\na,1\nb,2\nc,4\nAlle,7\n", "id,n\n1,5\nAlle,5\n"])
def test_a_total_that_is_as_full_as_any_row(warnings, text):
    with pytest.raises(BadInput, match="the sum of those above"):
        warnings(text)


@pytest.mark.parametrize(
    ("text", "options", "names"),
    [
        ("name,2023,2024\na,1,2\n", {}, ["name", "2023", "2024"]),
        ("1,2\n3,4\n", {"header": 1}, ["1", "2"]),
        (",n\na,1\n", {}, ["column0", "n"]),
        ("a,b,\n1,2,\n", {}, ["a", "b"]),
        ("sep=:\na:b\n1:2\n", {}, ["a", "b"]),
        ("a\nsep=x\n", {}, ["a"]),
        ("a,b\nx,y\n", {"delimiter": ";"}, ["a,b"]),
        ("a|b,c\n1|2,5\n", {}, ["a", "b,c"]),
        ("one\ntwo\nthree\na;b\n1;2\n", {}, ["a", "b"]),
        ('"a\nb",c\n1,2\n', {}, ["a\nb", "c"]),
    ],
)
def test_column_names(engine, tmp_path, text, options, names):
    (tmp_path / "t.csv").write_text(text)
    assert list(engine(tmp_path / "t.csv", **options).opened["schema"]["t"]) == names
    assert [each.name for each in tmp_path.iterdir()] == ["t.csv"]


def test_a_key_that_cannot_apply_is_refused(engine, tmp_path, read):
    duckdb.execute(f"COPY (SELECT 1) TO '{tmp_path / 't.parquet'}'")
    with closing(sqlite3.connect(tmp_path / "t.db")) as db:
        db.execute("CREATE TABLE t (a)")
    for name in ("t.parquet", "t.db"):
        with pytest.raises(BadInput, match="`footer` does not apply"):
            engine(tmp_path / name, footer=1)
    with pytest.raises(BadInput, match="`table` does not apply"):
        read(CLEAN, table="t")
    with pytest.raises(BadInput, match="line 9 is empty"):
        read(CLEAN, header=9)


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
    assert db.judge("SELECT a, b, e, g FROM t WHERE c = '1' AND d + 1 IS NULL", None, False)[
        "output"
    ]["rows"] == [
        ("2024-01-02 10:30:00", "2024-01-02 08:00:00", "2024-01-02", "2024-01-02 00:00:00")
    ]
    assert ["mixes integer and text" in each for each in db.opened["warnings"]] == [True, True]
    assert [each.name for each in tmp_path.iterdir()] == ["t.db"]
    with pytest.raises(BadInput, match="no table 'other'"):
        engine(tmp_path / "t.db", table="other")
    (tmp_path / "t.db").write_bytes(b"SQLite format 3\0" + b"x" * 200)
    with pytest.raises(BadInput, match="SQLite cannot read it"):
        engine(tmp_path / "t.db")


def test_parquet_is_the_named_file_and_no_pattern(engine, tmp_path):
    for number, name in enumerate(["t[1].parquet", "t1.parquet"]):
        duckdb.execute(f"COPY (SELECT {number} AS n) TO '{tmp_path / name}'")
    db = engine(tmp_path / "t[1].parquet")
    assert db.judge("FROM t", None, False)["output"]["rows"] == [("0",)]
    assert db.judge(f"FROM '{tmp_path}/t1.parquet'", None, False)["status"] == "refused"


def test_sqlite(engine, tmp_path):
    path = tmp_path / "shop #1.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript("""
            CREATE TABLE sales (id INTEGER, name TEXT, amount NUMERIC, day DATE);
            INSERT INTO sales VALUES
                (1, 'Köln', 1234.5, '2024-01-13'), (2, 'Bonn', -0.25, '2024-02-01');
            CREATE TABLE odd (a, b, c, d);
            INSERT INTO odd VALUES
                (0.1 + 0.2, x'00ff', '', 9007199254740993), (1e999, NULL, NULL, 1);
        """)
    assert engine(path, table="sales").judge(SUMMARY, None, False)["output"]["rows"] == EXPECTED
    assert engine(path, table="odd").judge("FROM t", None, False)["output"]["rows"] == [
        ("0.30000000000000004", "\\x00\\xFF", "", "9007199254740993"),
        ("inf", None, None, "1"),
    ]
    with pytest.raises(BadInput, match="one of: sales, odd"):
        engine(path)
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = WAL; DELETE FROM sales")
        with pytest.raises(BadInput, match="changes that are not in the file"):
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
    with pytest.raises(BadInput, match=message):
        engine(tmp_path / "t.csv")
    output = engine(tmp_path / "t.csv", **fix).judge("SELECT sum(amount) FROM t", None, False)
    assert output["output"]["rows"] == [("11",)]
