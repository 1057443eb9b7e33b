"""The verifier alone: its exact claims, and each way in which a certificate can be wrong."""

import sys
from pathlib import Path

import anyio
import pytest

from reason_tree.contract import CouldNotRun, Gap, InputError, Refuted, Rejected, Solved, validate
from reason_tree_verifiers.sql import verify as sql
from reason_tree_verifiers.sql.certificate import QueryRun, reference_among, row_text
from reason_tree_verifiers.sql.problem import SqlProblem

ORDERS = Path(__file__).parents[2] / "examples" / "sql" / "orders.csv"
QUERIES = {
    "one": "SELECT 1 AS n",
    "also one": "SELECT 1.0 AS n",
    "two": "SELECT 2 AS n",
    "negative": "SELECT -1 AS n",
    "misnamed": "SELECT 1 AS m",
    "misspelt": "SELEC 1",
    "writing": "DELETE FROM t",
    "empty": "SELECT 1 AS n WHERE false",
    "changing": "SELECT epoch_us(now()) AS n",
    "dated": "SELECT year(today()) AS n",
    "half null": "SELECT 1 AS n, NULL AS m",
    "first": "SELECT amount AS n FROM t LIMIT 1",
    "least": "SELECT amount AS n FROM t ORDER BY n LIMIT 1",
    "pivot": "PIVOT t ON customer",
}

pytestmark = pytest.mark.usefixtures("in_process")


def verdict_on(names, answer=None, invariants=None, **certificate):
    """`answer` is a key of QUERIES. It is a candidate if it is among `names`."""
    problem = {
        "tables": {"t": ORDERS},
        "candidates": {name: QUERIES[name] for name in names},
        "invariants": {"positive": "FROM result WHERE n < 0"} if invariants is None else invariants,
    }
    stated = answer and {"candidate": answer if answer in names else None, "query": QUERIES[answer]}
    return anyio.run(sql.verifier.verify, validate(SqlProblem, problem), stated, certificate)


def checked(answer, rivals=(), **more):
    return verdict_on(rivals, answer, submitted=QUERIES[answer], **more)


def test_the_claim_of_a_lone_answer(in_process):
    verdict = verdict_on(["one"], "one")
    assert isinstance(verdict, Solved) and (verdict.text, verdict.warnings) == ("one", [])
    assert verdict.claim == (
        "These invariants hold on this data for 'one': 'positive'. "
        "It returns the same 1 row on two runs."
    )
    assert len(in_process[0].queries()) == 1


def test_the_claim_says_what_became_of_the_rivals():
    verdict = verdict_on(["negative", "one", "misnamed", "misspelt", "writing", "also one"], "one")
    assert verdict.claim.endswith(
        " Of 5 rivals, 1 broke an invariant, 1 could not be tested, 2 did not run and 1 agreed."
    )


def test_a_proposal_or_a_submitted_query_can_be_the_answer():
    assert "for proposal 1:" in verdict_on(["negative"], "one", proposed=[QUERIES["one"]]).claim
    verdict = checked("one", ["negative", "also one"])
    assert "for the query:" in verdict.claim and verdict.text == QUERIES["one"]


def test_the_claim_of_a_gap():
    verdict = verdict_on(["one", "negative", "two"], differ=["'one'", "'two'"])
    assert isinstance(verdict, Gap) and verdict.claim == (
        "On this data, 'one' and 'two' both pass every invariant ('positive') "
        "and return different rows."
    )
    assert verdict.settle[0].endswith("'one' has (n = 1) where 'two' has (n = 2).")


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        ("negative", "On this data, the query breaks the invariant 'positive'."),
        ("misspelt", "The query does not run on these tables in DuckDB."),
        ("writing", "The answer may not be run: it is a statement of the kind DELETE."),
    ],
)
def test_a_refutation_runs_no_rival(answer, claim, in_process):
    assert checked(answer, ["one"]) == Refuted(claim, text=QUERIES[answer], warnings=[])
    assert len(in_process[0].queries()) == 1


def test_one_broken_invariant_refutes_though_another_cannot_be_tested():
    invariants = {"odd": "FROM result WHERE m < 0", "positive": "FROM result WHERE n < 0"}
    assert isinstance(checked("negative", invariants=invariants), Refuted)


@pytest.mark.parametrize(
    ("names", "answer", "certificate", "code"),
    [
        (["one"], "two", {}, "unknown_query"),
        (["one"], "one", {"submitted": QUERIES["negative"]}, "unknown_query"),
        (["negative"], "negative", {}, "not_first_survivor"),
        (["one", "also one"], "also one", {}, "not_first_survivor"),
        (["one", "also one", "two"], "one", {}, "rivals_differ"),
        (["one", "empty"], "one", {}, "rivals_differ"),
        (["negative", "two"], "one", {"submitted": QUERIES["one"]}, "rivals_differ"),
        (["one", "two"], "one", {"differ": ["'one'", "'two'"]}, "bad_gap"),
        (["one", "two"], None, {"differ": ["'two'", "'one'"]}, "bad_gap"),
        (["one", "also one"], None, {"differ": ["'one'", "'also one'"]}, "no_gap"),
        (["one", "negative"], None, {"differ": ["'one'", "'negative'"]}, "no_gap"),
        (["negative", "one"], None, {"differ": ["'negative'", "'one'"]}, "no_gap"),
    ],
)
def test_each_fault_is_named(names, answer, certificate, code):
    verdict = verdict_on(names, answer, **certificate)
    assert isinstance(verdict, Rejected) and verdict.code == code


@pytest.mark.parametrize(
    ("verdict", "code"),
    [
        (lambda: verdict_on(["one"], "one", {}), "no_invariant"),
        (lambda: verdict_on(["one", "two"], None, {}, differ=["'one'", "'two'"]), "no_invariant"),
        (lambda: verdict_on(["empty", "negative"], "empty"), "empty_output"),
        (lambda: verdict_on(["changing"], "changing"), "unstable"),
        (lambda: verdict_on(["one", "changing"], differ=["'one'", "'changing'"]), "unstable"),
        (lambda: verdict_on(["one", "pivot"], "one"), "query_undecided"),
        (lambda: checked("changing"), "unstable"),
        (lambda: checked("misnamed"), "untestable"),
    ],
)
def test_what_stands_in_the_way(verdict, code):
    found = verdict()
    assert isinstance(found, CouldNotRun) and found.code == code and found.settle


def test_nothing_runs_after_a_query_that_is_undecided(in_process):
    verdict_on(["changing", "one"], "one")
    assert len(in_process[0].queries()) == 1


@pytest.mark.parametrize(
    ("answer", "warning"),
    [
        ("dated", "reads the clock"),
        ("half null", "Column m is NULL in every row"),
        ("first", "if ties fall otherwise"),
        ("least", None),
    ],
)
def test_what_a_verified_query_leans_on_is_pointed_out(answer, warning):
    assert [warning in each for each in checked(answer).warnings] == [True] * bool(warning)


def test_a_gap_that_leans_on_the_clock_is_pointed_out():
    assert verdict_on(["one", "dated"], differ=["'one'", "'dated'"]).warnings


def test_a_bad_invariant_is_bad_input():
    with pytest.raises(InputError, match="never reads `result`"):
        verdict_on(["one"], "one", {"idle": "SELECT 1"})


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(InputError, match="the extra `data`"):
        verdict_on(["one"], "one")


def test_a_row_in_words():
    assert row_text(["a", "b"], ["1", None]) == "(a = 1, b = NULL)"
    assert row_text(["a"], None) == "no further row"
    assert [row_text(["a"] * n, ["1"] * n).count("…") for n in (12, 13)] == [0, 1]


def test_each_survivor_is_compared_with_the_first(in_process):
    verdict_on(["one", "also one", "two"], "one")
    references = [reference for _, reference in in_process[0].queries()]
    assert references == [None, QUERIES["one"], QUERIES["one"]]


def test_the_reference_is_the_first_that_agrees_and_sorts():
    plain, sorting = QueryRun("survived"), QueryRun("survived", sorts=True)
    other = QueryRun("survived", sorts=True, difference="in some row")
    assert reference_among(dict(enumerate([plain, other, sorting, sorting]))) == 2


def test_the_remedy_fits_the_obstacle():
    assert "random()" in checked("changing").settle[0]


def test_a_proposal_that_does_not_run_gets_no_warning():
    assert verdict_on(["one"], "one", proposed=[QUERIES["misspelt"]]).warnings == []


def test_the_first_release_refuted_a_query_in_another_dialect(monkeypatch):
    monkeypatch.setitem(QUERIES, "foreign", "SELECT TOP 1 1 AS n")
    assert isinstance(checked("foreign"), Refuted)
