"""Rows that are sums of other rows, whatever they are called, and data that only looks so."""

from random import Random

import pytest

from reason_tree.contract import InputError
from reason_tree_adapters.inputs.tables import subtotals

EXPENSES = "account,amount\nRent,100\nPower,40\n{},140\nPens,7\n{},7\n{},147\n"
NAMED = EXPENSES.format("Total for Premises", "Total for Office", "Total Expenses")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (NAMED, [4, 6, 7]),
        (EXPENSES.format("Summe Räume", "Zwischensumme", "Gesamt"), [4, 6, 7]),
        (EXPENSES.format("小計", "小計", "合計"), [4, 6, 7]),
        (EXPENSES.format("Premises", "Office", "Expenses"), [4, 6, 7]),
        (EXPENSES.format("", "", ""), [4, 6, 7]),
        ("k,n\nAll,147\nPremises,140\nRent,100\nPower,40\nOffice,7\nPens,7\n", [2, 3, 6]),
        ("k,n\nAds,55\nPremises,\nRent,101\nPower,40\nTotal Premises,141\nTax,9\n", [6]),
        ("k,n\na,10\nb,20\nc,30\nTotal A,60\nd,5\ne,5\nTotal B,10\nf,0\nTotal C,0\n", [5, 8, 10]),
        ("k,n\na,33.33\nb,33.33\nc,33.33\nA total,100.00\nd,5.10\ne,2.15\nB total,7.25\n", [5, 8]),
        ("k,n\na,120.50\nb,-20.25\nX,100.25\nc,75.10\nd,-5.03\nY,70.07\n", [4, 7]),
        ("area,shop,n,price\nN,a,3,2.5\nN,b,4,1.5\nN,,7,\nS,c,5,2.0\nS,d,1,9.0\nS,,6,\n", [4, 7]),
        ("k,n,m\na,3,11\nb,4,12\nX,7,23\nc,5,20\nd,1,21\nY,6,41\n", [4, 7]),
        ('Sales\n\nk,n\n"a\nb",101\n\nc,40\n"Total\nA",141\nd,7\ne,9\nTotal B,16\n', [8, 9, 12]),
        (
            "year,sex,n\n2020,f,51\n2021,f,52\n2020,total,99\n2021,total,102\n2020,m,48\n2021,m,50\n",
            [4, 5],
        ),
    ],
)
def test_totals_are_asked_about(describe, text, lines):
    with pytest.raises(InputError) as asked:
        describe(text)
    assert f"skip: {lines}}}" in str(asked.value)


@pytest.mark.parametrize(
    "text",
    [
        "k,n\na,5\nb,5\nc,5\nd,5\n",
        "k,n\n" + "".join(f"x{i},{n}\n" for i, n in enumerate([1, 1, 2, 3, 5, 8, 13, 21])),
        "k,n\n" + "".join(f"x{i},{2**i}\n" for i in range(8)),
        "k,n\na,10\nb,20\nc,30\nd,40\ne,50\n",
        "side,n\ndebit,123.45\ncredit,123.45\ndebit,77.10\ncredit,77.10\n",
        "day,n,balance\nmon,15,15\ntue,27,42\nwed,8,50\nthu,31,81\n",
        "firm,sales\nShell,381\nTotal Energies,263\nBP,241\n",
        "film,stars\nAlien,8\nHeat,7\nTotal Recall,7\nUp,9\n",
        "team,chance\na,1\nb,0.613\nc,0.387\nd,1\ne,0.529\nf,0.471\n",
    ],
)
def test_ordinary_data_is_left_alone(describe, text):
    source, warnings = describe(text)
    assert (source.skip, warnings) == ([], [])


@pytest.mark.parametrize("span", [(0, 1), (1, 9), (-9, 9), (1, 100), (-100, 100)])
def test_random_numbers_hold_no_totals(span):
    rng = Random(1)
    for _ in range(20):
        rows = [subtotals.TableRow((rng.randint(*span) * 10**6,), (str(n),)) for n in range(60)]
        assert subtotals._search(rows) is None


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("land,n\nChad,171\nEarth,530\nPeru,340\nZambia,19\n", "add skip: [3]"),
        ("land,n\nAsia,400\nChad,171\nWorld,530\n", "holds 'World'"),
        ("k,n\na,5\nTotal for Premises,140\nb,9\n", "holds 'Total for Premises'"),
    ],
)
def test_what_may_be_a_total_is_pointed_out(describe, text, warning):
    assert [warning in each for each in describe(text)[1]] == [True]


@pytest.mark.parametrize(("skip", "total"), [([4, 6, 7], 147), ("totals", 147), ([], 441)])
def test_skip_settles_it(engine, tmp_path, skip, total):
    (tmp_path / "t.csv").write_text(NAMED)
    loaded = engine(tmp_path / "t.csv", skip=skip)
    assert loaded.rows("SELECT sum(amount) FROM t") == [(str(total),)]
    assert loaded.source.skip == ([4, 6, 7] if skip else [])


def test_totals_past_the_first_rows_are_found_too(describe, monkeypatch):
    monkeypatch.setattr(subtotals, "FIRST_ROWS", 4)
    assert describe(NAMED, skip="totals")[0].skip == [4, 6, 7]


def test_a_total_is_asked_about_above_a_footer(describe):
    with pytest.raises(InputError, match=r"skip: \[4\]"):
        describe("k,n\na,101\nb,40\nSubtotal,141\nTotal,141\n", footer=1)


def test_a_line_that_does_not_fit_can_be_skipped(describe):
    assert describe("k,n\na,1\nPage 2\nb,5\n", skip=[3])[0].columns["n"].type == "BIGINT"
