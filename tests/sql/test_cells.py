"""What a CSV file's cells are taken for: their types, and totals among them."""

import pytest

from reason_tree.contract import InputError
from reason_tree_adapters.inputs.tables.columns import looks_like_data
from reason_tree_verifiers.shared.duckdb_session import first_release
from reason_tree_verifiers.shared.duckdb_session.cells import converted
from reason_tree_verifiers.shared.duckdb_session.loading import create_table
from reason_tree_verifiers.shared.duckdb_session.sources import Column

pytestmark = pytest.mark.slow


def as_csv(text, delimiter=";"):
    """In `text`, rows are parted by bars and cells by semicolons. A header is added."""
    rows = [row.split(";") for row in text.split("|")]
    rows.insert(0, [f"c{index}" for index in range(len(rows[0]))])
    return "".join(delimiter.join(f'"{cell}"' for cell in row) + "\n" for row in rows)


@pytest.fixture
def first_column(db, describe):
    def read(text, delimiter=";", **keys):
        source, _ = describe(
            as_csv(text, delimiter), delimiter=delimiter, header=1, footer=0, **keys
        )
        create_table(db, "t", {name: name for name in source.columns}, source.columns)
        return db.rows("SELECT c0::TEXT, typeof(c0) FROM t ORDER BY c0")

    return read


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
        (";a", {}, '"NULL"', "NULL"),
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
def test_a_columns_type(first_column, cells, options, kind, values):
    expected = [
        (None if value in ("", "NULL") else value, kind) for value in (values or cells).split("|")
    ]
    assert first_column(cells, **options) == expected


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
def test_another_column_may_show_the_decimal_mark(first_column, text, delimiter, value):
    assert first_column(text, delimiter)[0][0] == value


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [("1.234", ";"), ("1,234|1.234", ","), ("1.234;0,5;0.5", ","), ("01/02/2024", ",")],
)
def test_what_has_two_readings_is_asked(first_column, text, delimiter):
    with pytest.raises(InputError, match=r"may (be|have) "):
        first_column(text, delimiter)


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
def test_text_that_may_be_meant_otherwise_is_pointed_out(describe, text, note):
    _, notes = describe(as_csv(text), header=1, footer=0)
    assert [each.partition("column c0 ")[2] for each in notes] == [f"{note}."] * bool(note)


@pytest.mark.parametrize(("more", "kind"), [(0, "BOOLEAN"), (1, "TEXT")])
def test_a_column_of_many_shapes_is_free_text(describe, monkeypatch, more, kind):
    monkeypatch.setattr(first_release, "MAX_SHAPES", 2)
    source, _ = describe("a\ntrue\nfalse\n" + "TRUE\n" * more)
    assert source.columns["a"].type == kind


@pytest.mark.parametrize(
    ("cell", "column"),
    [
        ("1.5", {"type": "BIGINT"}),
        ("1.255", {"type": "DECIMAL(38,2)"}),
        ("1,5", {"type": "DOUBLE"}),
        ("1.5", {"type": "DOUBLE", "decimal": ","}),
        ("12 kg", {"type": "BIGINT"}),
        ("13/01/2024", {"type": "DATE", "dates": "%m/%d/%Y"}),
        ("maybe", {"type": "BOOLEAN"}),
        ("a", {"type": "NULL"}),
    ],
)
def test_a_cell_is_never_bent_to_fit_its_type(db, cell, column):
    assert db.rows(f"SELECT {converted(repr(cell), Column(**column))}") == [(None,)]


def test_a_year_may_name_a_column():
    assert not looks_like_data("2024") and looks_like_data("2124")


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
def test_a_footer_is_asked_about_whatever_its_label(db, describe, text, footer):
    with pytest.raises(InputError, match=f"footer: {footer}}}"):
        describe(as_csv(text), header=1)
    describe(as_csv(text), header=1, footer=footer)
    assert db.count("temp.cells") == text.count("|") + 1 - footer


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
def test_rows_that_are_no_footer(describe, text, notes):
    assert sum("add footer" in note for note in describe(as_csv(text), header=1)[1]) == notes
