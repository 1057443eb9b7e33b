"""Finding the separator and the column names in a CSV file's first lines."""

import csv

import pytest

from reason_tree.contract import InputError, validate
from reason_tree_adapters.inputs.tables.header import question_header
from reason_tree_verifiers.shared.duckdb_session import cells, first_release
from reason_tree_verifiers.shared.duckdb_session.sources import Source


@pytest.fixture
def layout(tmp_path):
    def layout_(text):
        (tmp_path / "t.csv").write_text(text)
        return first_release.layout(validate(Source, tmp_path / "t.csv"))

    return layout_


@pytest.fixture
def header(layout):
    def header_(text):
        question_header(source := layout(text))
        rows = cells.csv_rows(cells.first_lines(source), source.delimiter)
        return next(row for row in rows if row.line == source.header)

    return header_


@pytest.mark.parametrize(
    ("text", "line", "names"),
    [
        ("name,2023,2024\na,1,2\n", 1, "name 2023 2024"),
        (",n\na,1\n", 1, " n"),
        ("a,b,\n1,2,\n", 1, "a b "),
        (",\n,a\n,1\n", 2, " a"),
        ("sep=:\na:b\n1:2\n", 2, "a b"),
        ("sep=;\na\nb\n", 2, "a"),
        ("a\nb c\n", 1, "a"),
        ("a\nb\nx,y\n", 1, "a"),
        ("a\tb\n", 1, "a b"),
        ("a|b,c\n1|2,5\n", 1, "a b,c"),
        ("one\ntwo\nthree\na;b\n1;2\n", 4, "a b"),
        ("a title\na;b\n", 2, "a b"),
        ('"one\ntitle"\n\na,b,c\n1,2,3\n', 4, "a b c"),
        ("Orders,,,\nExported:,2024-03-01,today,\na,b,c,d\n1,2,3,4\n", 3, "a b c d"),
        ("Orders,today,,\na,b,c,d\n1,2,3,4\n", 2, "a b c d"),
        ("1,2,3\na,b\nx,y\n", 2, "a b"),
        ("a,b\nx,\ny,1\n", 1, "a b"),
        ("a,b\nx,NA\ny,1\n", 1, "a b"),
        ("a,b\nx,y\nz,1\nz,w\n", 1, "a b"),
        ("a,b\nx,y\nz,\n", 1, "a b"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_the_header(header, text, line, names):
    found = header(text)
    assert (found.line, " ".join(found.cells)) == (line, names)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n,\n", "it is empty"),
        ("1,2\n3,4\n", "line 1 holds '1'"),
        ("a\nx,5\n", "line 2 holds '5'"),
        ("a,b,\nc,d,e\n1,2,3\n", "line 1 or 2"),
        ("Refunds, March\nid,amount\n1,\n,6\n", "line 1 or 2"),
        ("a,b\nc,d\ne,f,g\nh,i,j\n", "line 1 or 3"),
    ],
)
def test_a_header_in_doubt(header, text, message):
    with pytest.raises(InputError, match=message):
        header(text)


def test_a_header_that_is_stated(describe):
    assert list(describe("1,2\n3,4\n", header=2)[0].columns) == ["3", "4"]


def test_a_header_is_in_the_first_lines(describe):
    assert list(describe("\n" * 199 + "a\n", header=200)[0].columns) == ["a"]
    with pytest.raises(InputError, match="past the first 200"):
        describe("a\n" * 201, header=201)


def test_a_cell_may_be_longer_than_the_csv_module_allows(header):
    csv.field_size_limit(1000)
    assert header(f"a,b\n{'x' * 2000},y\n").cells == ["a", "b"]


def test_the_first_lines_are_few_if_they_are_long(layout):
    assert len(cells.first_lines(layout(("a" * 999_999 + "\n") * 3))) == 2
