"""What a CSV file's cells are taken for: their types, and totals among them."""

import pytest

from reason_tree_verifiers.sql.engine import BadInput
from reason_tree_verifiers.sql.engine.cells import MAX_SHAPES, looks_like_data, typed
from reason_tree_verifiers.sql.engine.footer import ask_about_footer, drop_footer
from reason_tree_verifiers.sql.quoting import literal


def fill(db, text):
    """Rows are parted by bars and cells by semicolons. Returns the columns' names."""
    rows = [[literal(c) if c else "NULL::TEXT" for c in row.split(";")] for row in text.split("|")]
    keys = [f"c{index}" for index in range(len(rows[0]))]
    values = ", ".join(f"({', '.join(row)})" for row in rows)
    db.execute(f"CREATE OR REPLACE TEMP TABLE cells AS FROM (VALUES {values}) _({', '.join(keys)})")
    return dict(zip(keys, keys, strict=True))


def first_column(db, text, delimiter=";", decimal=None, dates=None):
    expressions, _ = typed(db, fill(db, text), delimiter, decimal, dates)
    column = f"SELECT {expressions['c0']} AS x FROM cells"
    return db.execute(f"SELECT x::TEXT, typeof(x) FROM ({column}) ORDER BY x").fetchall()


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
        ("1.234,5|7", {}, "DECIMAL(38,1)", "7.0|1234.5"),
        ("1,234.5|0.25-", {}, "DECIMAL(38,2)", "-0.25|1234.50"),
        ("1|" + "9" * 19, {}, "HUGEINT", None),
        ("1.5", {"decimal": ","}, "VARCHAR", None),
        ("TRUE|false|NA", {}, "BOOLEAN", "false|true|"),
        ("2024-01-02|N/A", {}, "DATE", "2024-01-02|"),
        ("13/01/2024|14/01/24", {}, "VARCHAR", None),
        ("13-Jan-24|14-Jan-2024", {}, "VARCHAR", None),
        ("2024/1/2|2024/ 1/3", {}, "VARCHAR", "2024/ 1/3|2024/1/2"),
        ("", {}, '"NULL"', None),
        ("true|maybe", {}, "VARCHAR", "maybe|true"),
        ("NA|-", {}, "VARCHAR", "-|NA"),
        ("2024-02-30", {}, "VARCHAR", None),
        ("2024-01-02|epoch", {}, "VARCHAR", None),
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
def test_a_columns_type(db, cells, options, kind, values):
    expected = [(value or None, kind) for value in (values or cells).split("|")]
    assert first_column(db, cells, **options) == expected


@pytest.mark.parametrize(
    ("text", "delimiter", "value"),
    [
        ("1.234;0,5", ";", "1234"),
        ("1.234;0.5", ";", "1.234"),
        ("1.234;b", ",", "1.234"),
        ("1.234;0,5", ",", "1234"),
        ("7;0,5;0.5", ";", "7"),
        ("0,5;0.5", ";", "0.5"),
    ],
)
def test_another_column_may_show_the_decimal_mark(db, text, delimiter, value):
    assert first_column(db, text, delimiter)[0][0] == value


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [("1.234", ";"), ("1,234|1.234", ","), ("1.234;0,5;0.5", ","), ("01/02/2024", ",")],
)
def test_what_has_two_readings_is_asked(db, text, delimiter):
    with pytest.raises(BadInput, match=r"may (be|have) "):
        first_column(db, text, delimiter)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("5|6|seven", "is text, as it holds 'seven'"),
        ("5|six", "is text, as it holds 'six'"),
        ("5%|12%", "is text, as it holds '12%', '5%'"),
        ("$5|€6", "is text, as it holds '$5', '€6'"),
        ("a|NULL", "spells out NULL, which among words stays text"),
        ("a|a Total|b", "holds 'a Total', and that row is counted like any other"),
        ("5|b|c", None),
        ("NA", None),
    ],
)
def test_text_that_may_be_meant_otherwise_is_pointed_out(db, text, note):
    assert typed(db, fill(db, text), ";", None, None)[1] == [f"column c0 {note}"] * bool(note)


@pytest.mark.parametrize("more", [0, 1])
def test_a_column_of_many_shapes_is_free_text(db, more):
    words = f"SELECT repeat('a', range) || ' total' AS c0 FROM range({MAX_SHAPES + more})"
    db.execute(f"CREATE OR REPLACE TEMP TABLE cells AS {words}")
    assert len(typed(db, {"c0": "c0"}, ";", None, None)[1]) == 1 - more


def test_a_year_may_name_a_column():
    assert not looks_like_data("2024") and looks_like_data("2124")


def footer_notes(db, text):
    expressions, _ = typed(db, fill(db, text), ";", None, None)
    db.execute(
        f"CREATE OR REPLACE TABLE typed AS SELECT {', '.join(expressions.values())} FROM cells"
    )
    return ask_about_footer(db, "typed")


ROWS = "1;a;10|2;b;20|3;c;30|"


@pytest.mark.parametrize(
    ("text", "footer"),
    [
        (ROWS + "Total;;", 1),
        (ROWS + "x;Total;", 1),
        (ROWS + "Insgesamt;;60", 1),
        (ROWS + "4;;60", 1),
        (ROWS + ";everyone;60", 1),
        (ROWS + "4;all of them;60", 1),
        (ROWS + "合計;x;60.0004|Source: the till;;", 2),
        (ROWS + "Exported on Monday;;", 1),
        (ROWS + "Total;;60|Average;;20", 2),
        (ROWS + "4;d;60|Total;;120", 1),
        ("a;1|b;2|c;4|Alle;7", 1),
        ("a;1;1|b;2;1|c;4;1|Alle;7;0", 1),
        ("1;5|Alle;5", 1),
        ("Total;5", 1),
        ("1;5|2;5" + "|Source: the till;" * 9, 9),
        ("1;5|Alle;5" + "|Source: the till;" * 8, 9),
        ("1;5|Alle;5" + "|Source: the till;" * 9, 9),
        ("1;5|Alle;5|Source: the till;", 2),
    ],
)
def test_a_footer_is_asked_about_whatever_its_label(db, text, footer):
    with pytest.raises(BadInput, match=f"footer: {footer}}}"):
        footer_notes(db, text)
    drop_footer(db, footer)
    assert db.execute("SELECT count(*) FROM cells").fetchone() == (text.count("|") + 1 - footer,)


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("a;10|b;20|c;30", 1),
        ("a;10;1|b;20;1|c;30;NA", 1),
        ("1;a|2;b|3;", 0),
        ("a;5|b;5", 0),
        ("a;10|b;20|c;31", 0),
        ("a;1;|b;2;|c;4;|more than two words;9;", 0),
        ("a;1|Carol Smith;", 0),
        ("a;1|2 Jan 2024;", 0),
        ("a;1|more than two words;2", 0),
        ("1;a;;10|2;b;;20|3;c;;30|4;d;;60", 0),
        ("a;good|b;average", 0),
        ("some more words", 0),
    ],
)
def test_rows_that_are_no_footer(db, text, notes):
    assert len(footer_notes(db, text)) == notes
