"""The verifier alone: its exact claims, and each way in which a certificate can be wrong."""

import sys
from pathlib import Path

import anyio
import pytest

from reason_tree.contract import CouldNotRun, Gap, InputError, Refuted, Rejected, Solved, validate
from reason_tree_verifiers.sql import verify as sql
from reason_tree_verifiers.sql.problem import SqlProblem
from reason_tree_verifiers.sql.session import row_text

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


def judged(names, answer=None, invariants=None, **certificate):
    """`answer` is a key of QUERIES. It is a candidate if it is among `names`."""
    problem = {
        "tables": {"t": ORDERS},
        "candidates": {name: QUERIES[name] for name in names},
        "invariants": {"positive": "FROM result WHERE n < 0"} if invariants is None else invariants,
    }
    stated = answer and {"candidate": answer if answer in names else None, "query": QUERIES[answer]}
    return anyio.run(sql.verifier.verify, validate(SqlProblem, problem), stated, certificate)


def checked(answer, rivals=(), **more):
    return judged(rivals, answer, submitted=QUERIES[answer], **more)


def test_the_claim_of_a_lone_answer(in_process):
    verdict = judged(["one"], "one")
    assert isinstance(verdict, Solved) and (verdict.text, verdict.warnings) == ("one", [])
    assert verdict.claim == (
        "These invariants hold on this data for 'one': 'positive'. "
        "It returns the same 1 row on two runs."
    )
    assert [method for method, _ in in_process[0].requests] == ["open", "judge"]


def test_the_claim_says_what_became_of_the_rivals():
    verdict = judged(["negative", "one", "misnamed", "misspelt", "writing", "also one"], "one")
    assert verdict.claim.endswith(
        " Of 5 rivals, 1 broke an invariant, 1 could not be tested, 2 did not run and 1 agreed."
    )


def test_a_proposal_or_a_submitted_query_can_be_the_answer():
    assert "for proposal 1:" in judged(["negative"], "one", proposed=[QUERIES["one"]]).claim
    verdict = checked("one", ["negative", "also one"])
    assert "for the query:" in verdict.claim and verdict.text == QUERIES["one"]


def test_the_claim_of_a_gap():
    verdict = judged(["one", "negative", "two"], differ=["'one'", "'two'"])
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
    assert len(in_process[0].requests) == 2


def test_one_broken_invariant_refutes_though_another_cannot_be_tested():
    invariants = {"odd": "FROM result WHERE m < 0", "positive": "FROM result WHERE n < 0"}
    assert isinstance(checked("negative", invariants=invariants), Refuted)


@pytest.mark.parametrize(
    ("names", "answer", "certificate", "reason"),
    [
        (["one"], "two", {}, "not one of the queries"),
        (["one"], "one", {"submitted": QUERIES["negative"]}, "not one of the queries"),
        (["negative"], "negative", {}, "not the first survivor"),
        (["one", "also one"], "also one", {}, "not the first survivor"),
        (["one", "also one", "two"], "one", {}, "'one' and 'two' return different rows"),
        (["one", "empty"], "one", {}, "return different rows"),
        (["one", "two"], "one", {"differ": ["'one'", "'two'"]}, "has no answer"),
        (["one", "two"], None, {"differ": ["'two'", "'one'"]}, "in order"),
        (["one", "also one"], None, {"differ": ["'one'", "'also one'"]}, "do not both"),
        (["one", "negative"], None, {"differ": ["'one'", "'negative'"]}, "do not both"),
        (["negative", "one"], None, {"differ": ["'negative'", "'one'"]}, "do not both"),
    ],
)
def test_each_fault_is_named(names, answer, certificate, reason):
    verdict = judged(names, answer, **certificate)
    assert isinstance(verdict, Rejected) and reason in verdict.reason


@pytest.mark.parametrize(
    ("verdict", "code"),
    [
        (lambda: judged(["one"], "one", {}), "no_invariant"),
        (lambda: judged(["one", "two"], None, {}, differ=["'one'", "'two'"]), "no_invariant"),
        (lambda: judged(["empty", "negative"], "empty"), "empty_output"),
        (lambda: judged(["changing"], "changing"), "unstable"),
        (lambda: judged(["one", "changing"], differ=["'one'", "'changing'"]), "unstable"),
        (lambda: judged(["one", "pivot"], "one"), "query_undecided"),
        (lambda: checked("changing"), "unstable"),
        (lambda: checked("misnamed"), "untestable"),
    ],
)
def test_what_stands_in_the_way(verdict, code):
    found = verdict()
    assert isinstance(found, CouldNotRun) and found.code == code and found.settle


def test_nothing_runs_after_a_query_that_is_undecided(in_process):
    judged(["changing", "one"], "one")
    assert len(in_process[0].requests) == 2


@pytest.mark.parametrize(
    ("answer", "warning"),
    [
        ("dated", "reads the clock"),
        ("half null", "Column m is NULL in every row"),
        ("first", "if the tables' rows are reversed"),
        ("least", None),
    ],
)
def test_what_a_verified_query_leans_on_is_pointed_out(answer, warning):
    assert [warning in each for each in checked(answer).warnings] == [True] * bool(warning)


def test_a_gap_that_leans_on_the_clock_is_pointed_out():
    assert judged(["one", "dated"], differ=["'one'", "'dated'"]).warnings


def test_a_bad_invariant_is_bad_input():
    with pytest.raises(InputError, match="never reads `result`"):
        judged(["one"], "one", {"idle": "SELECT 1"})


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(InputError, match="the extra `data`"):
        judged(["one"], "one")


def test_a_row_in_words():
    assert row_text(["a", "b"], ["1", None]) == "(a = 1, b = NULL)"
    assert row_text(["a"], None) == "no further row"
    assert [row_text(["a"] * n, ["1"] * n).count("…") for n in (12, 13)] == [0, 1]


def test_the_package_offers_only_its_verifier():
    assert not hasattr(sql, "other")


def test_each_survivor_is_compared_with_the_first(in_process):
    judged(["one", "also one", "two"], "one")
    references = [arguments[1] for _, arguments in in_process[0].requests[1:]]
    assert references == [None, QUERIES["one"], QUERIES["one"]]
