"""Knowing a parametrized case in another run."""

import pytest

from reason_tree_verifiers.shared.pytest_runs.identity import CaseNames
from reason_tree_verifiers.shared.pytest_runs.suite import CaseReport, Suite


def run(text):
    """Each word is a case: its id, then a letter for each argument."""
    cases = {f"a.py::t[{word[0]}]": list(word[1:]) for word in text.split()}
    return Suite({name: CaseReport("passed") for name in cases}, cases={"a.py::t": cases})


@pytest.mark.parametrize(
    ("first", "repeat", "other", "names"),
    [
        ("0x 1a 2b", "0x 1a 2b", "0a 1b", "[1],[2]"),
        ("0a 1c", "0a 1c", "0a 1b 2c", "[0],[1] (before),[1]"),
        ("0a 1a", "0a 1a", "1a 0a", "[1],[0]"),
        ("0b", "0b", "0a", "[0]"),
        ("Pp", "Qq", "Rr", "[#1]"),
        ("Pa Qb", "Ra Sb", "Tb", "[#2]"),
        ("Ppx Qpa", "Rqx Sqa", "Tra", "[#2]"),
        ("Pp Bb", "Qq Bb", "Rr Aa", "[#1],[A]"),
        ("Bb", "Bb", "Aa", "[A]"),
    ],
    ids=[
        "a row is added above",
        "a row is removed",
        "equal rows keep their ids",
        "the argument changes under one id",
        "id and argument hold a token",
        "only the id holds a token",
        "a row is added above one with a token",
        "a token excuses no other row",
        "a replaced row is another test",
    ],
)
def test_cases_take_the_names_of_the_first_run(first, repeat, other, names):
    named = CaseNames(run(first), run(repeat)).applied(run(other))
    assert ",".join(named.tests).replace("a.py::t", "") == names
