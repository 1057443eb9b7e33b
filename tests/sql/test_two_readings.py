"""Cells that can be read in two ways: codes and numbers, short years, and encodings."""

from datetime import date
from types import SimpleNamespace

import pytest

from reason_tree.contract import InputError
from reason_tree_adapters.inputs.tables import columns

pytestmark = pytest.mark.slow

VERSIONS = "{},n\n10.1,1\n10.10,2\n10.2,4\n"


@pytest.fixture
def values(engine, tmp_path):
    def values_(text, **keys):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        loaded = engine(tmp_path / "t.csv", **keys)
        return [row[0] for row in loaded.rows("FROM t")], loaded.warnings

    return values_


@pytest.mark.parametrize("name", ["version", "appVersion", "Item No.", "icd9"])
def test_a_column_named_as_a_code_stays_text(values, name):
    found, [warning] = values(VERSIONS.format(name))
    assert found == ["10.1", "10.10", "10.2"] and "stays as written" in warning


def test_a_code_keeps_its_last_zero_though_no_other_merges_with_it(values):
    assert values("python\n3.9\n3.10\n")[0] == ["3.10", "3.9"]


@pytest.mark.parametrize(
    "cells",
    ["10.1\n10.10", "250\n250.0", "+49\n49", "0.12345678901234567891\n0.12345678901234567892"],
)
def test_cells_that_merge_as_numbers_are_asked_about(describe, cells):
    with pytest.raises(InputError, match="one number or two codes"):
        describe(f"x\n{cells}\n")


@pytest.mark.parametrize("cells", ["0\n0.00\n1.25", '1000.5\n"1,000.5"\n$1000.5', "1.50\n2.5"])
def test_ordinary_numbers_are_not(describe, cells):
    source, warnings = describe(f"x\n{cells}\n", delimiter=",", footer=0)
    assert source.columns["x"].type.startswith("DECIMAL") and not warnings


@pytest.mark.parametrize("query", ["SELECT sum(x) AS s FROM t", "SELECT sum(n) AS s FROM t"])
def test_a_column_that_is_summed_or_unused_is_numbers_with_a_warning(ask, query):
    result = ask(VERSIONS.format("x"), [query], {"row_count": 1})
    assert result.outcome == "solved" and "read as one number" in result.warnings[0]


def test_versions_are_grouped_apart(ask):
    query = "SELECT version, sum(n) AS n FROM t GROUP BY version"
    assert ask(VERSIONS.format("version"), [query], {"row_count": 3}).outcome == "solved"


def test_a_stated_type_still_gets_its_spelling_guessed(values):
    found = values("version;n\n10,1;1\n10,10;5\n", columns={"version": "decimal(9, 2)"})
    assert found == (["10.10", "10.10"], [])


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("born\n03/15/65\n07/22/88\n", [1965, 1988]),
        ("born\n03/15/64\n07/22/20\n", [1964, 2020]),
        ("day\n03/15/48\n07/22/88\n07/22/15\n", [1948, 1988, 2015]),
        ("due\n15-Mar-24\n22-Jul-54\n", [2024, 2054]),
        ("day\n03/15/99 10:30\n07/22/01 11:00\n", [1999, 2001]),
    ],
)
def test_two_digit_years_get_the_likeliest_century_and_a_warning(values, monkeypatch, text, years):
    monkeypatch.setattr(columns, "date", SimpleNamespace(today=lambda: date(2026, 6, 1)))
    found, [warning] = values(text)
    assert [int(day[:4]) for day in found] == years
    assert f"read as {years[0]} to {years[-1]}" in warning


def test_the_century_may_be_stated(values):
    assert values("born\n03/15/65\n07/22/12\n", first_year=1850) == (
        ["1865-03-15", "1912-07-22"],
        [],
    )


@pytest.mark.parametrize("word", ["Köln", "é", "£5 off", "ÄÖÜäöüß", "“x”"])
def test_windows_1252_is_read_and_pointed_out(values, word):
    found, [warning] = values(f"a\r\n{word}\r\n".encode("cp1252"))
    assert found == [word] and "Windows-1252" in warning


@pytest.mark.parametrize("word", ["Ã", "a\u200bb", "東京"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_unicode_is_never_taken_for_windows_1252(describe, word, encoding):
    source, warnings = describe(f"a,b\n{word},1\n".encode(encoding))
    assert (source.encoding, warnings) == (encoding, [])


def test_any_encoding_may_be_stated(values):
    assert values("a\nМосква\n".encode("cp1251"), encoding="cp1251") == (["Москва"], [])  # noqa: RUF001


def test_a_stated_encoding_must_fit(describe):
    with pytest.raises(InputError, match="not ascii text"):
        describe("a\nKöln\n", encoding="ascii")


def test_excels_plain_csv_on_a_german_windows(ask):
    table = "Stadt;Betrag\r\nKöln;12,50\r\nMünster;8,25\r\n".encode("cp1252")
    result = ask(table, ["SELECT sum(Betrag) AS s FROM t"], {"row_count": 1})
    assert result.details["output"]["rows"] == [["20.75"]]
    assert result.problem["tables"]["t"]["encoding"] == "cp1252"
