"""A result in a terminal, at any width."""

import re
import sys
import time
from datetime import datetime
from io import StringIO

import pytest
from rich.cells import cell_len
from rich.console import Console

from reason_tree import solve
from reason_tree.cli.show import show
from reason_tree.contract import Bars, Candidate, Domain, Span, Table, Text
from reason_tree.view.layout import wrapped
from reason_tree.view.terminal import full_view
from toys import Endless
from viewer.results import altered, drawing, solved, tree

WIDTHS = [30, 40, 80, 200]
DIFF = f"--- a/x\n+++ b/x\n@@ -1,3 +1,3 @@\n \n-\told \n+    return {'a + ' * 60}b\n \n"
GUESS = {"label": "unverified", "outcome": "unknown", "claim": None}


def shown(result, *pictures, width=80):
    console = Console(file=StringIO(), width=width)
    console.print(full_view(result, drawing(lambda result, node: pictures)), crop=False)
    return console.file.getvalue()


def at(moment):
    return datetime.fromisoformat(moment).timestamp()


@pytest.fixture
def system_zone(monkeypatch):
    def set_to(rule):
        monkeypatch.setenv("TZ", rule)
        time.tzset()

    yield set_to
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize("width", WIDTHS)
def test_a_diff_is_printed_as_it_is(width):
    assert f"\n{DIFF}" in shown(solved(), Text(DIFF, kind="diff"), width=width)


@pytest.mark.parametrize("width", WIDTHS)
def test_a_move_a_name_and_an_action_stay_whole(width):
    moves = ["1. Ra6", "2. b7#", "14... Kf8"] * 9
    name, action = (
        f"tests/test_{'long_' * 12}.py::test_it",
        "prices.py:7 if total >= LIMIT or not paid:",
    )
    result = altered(answer_text=" ".join(moves), claim=name, tree=tree([0, 0], action=action))
    text = shown(result, Table(["Test", "After"], [[name, "passes"]]), width=width)
    assert re.findall(r"\d+\.+ \S+", text) == moves
    assert (text.count(name), text.count(action)) == (2, 2)


@pytest.mark.parametrize("width", WIDTHS)
def test_whatever_can_be_wrapped_fits(width):
    words = "東京 words to wrap " * 20
    bars = Bars(0, 86_400, [(words[:50], [Span(0, 9, "solid", "taken")])], [], words, words, "UTC")
    result = altered(claim=words, settle=[words], tree=tree([0, 0], note=words))
    text = shown(result, Text(words), Table(["a", "b", "c"], [[words] * 3]), bars, width=width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert text.count("wrap") >= 20 * 8


def test_no_strategy_score_or_backtick_is_shown():
    search = solved().search.model_dump() | {"strategy": "dfs@1%,dfs@2%", "stopped_by": "nodes"}
    nodes = [node | {"score": 9.751 + node["id"]} for node in tree([0, 0], note="is `x`")]
    text = shown(altered(claim="It keeps `a b`.", search=search, tree=nodes))
    assert "It keeps ‘a b’." in text
    assert not re.search(r"dfs|\.751|`|stopped", text)


def test_the_backticks_of_an_answer_and_of_code_are_kept():
    query = "SELECT `a b` FROM t"
    assert shown(altered(answer_text=query), Text(query, kind="code")).count(query) == 2


def test_a_tree_that_only_repeats_the_answer_is_left_out():
    assert "step" not in shown(altered(tree=tree([0, 1, 2])))
    assert "step" in shown(altered(tree=tree([0, 1, 1])))


def test_a_long_wrong_answer_does_not_bury_the_claim():
    rows = "\n".join(f"row {number}" for number in range(300))
    assert "row 299" in shown(altered(answer_text=rows))
    text = shown(altered(answer_text=rows, outcome="refuted"))
    assert re.search(r"(?s)Claim.*Wrong answer.*row 4\n +and 295 more lines", text)


def test_a_long_answer_that_a_table_gives_again_is_cut_short():
    result = altered(answer_text="\n".join(f"duty {number}" for number in range(30)))
    assert "duty 29" in shown(result, Table(["Day", "early", "late"], [["1", "a", "b"]] * 14))
    assert "duty 29" not in shown(result, Table(["Day", "early", "late"], [["1", "a", "b"]] * 15))


def test_a_line_that_runs_on_is_told_from_the_next():
    text = shown(solved(), Text("1. a first line that is too long\n2. next"), width=30)
    assert "  1. a first line that is too\n    long\n  2. next\n" in text


def test_a_rival_to_a_guess_is_said_to_be_rated_lower():
    nodes = [node | {"score": -node["id"]} for node in tree([0, 0, 2])]
    assert "step 2  rated lower; then step 3" in shown(altered(tree=nodes, **GUESS))


def test_an_explanation_comes_between_the_answer_and_the_claim():
    text = shown(altered(details={"explanation": "It loses the queen."}))
    assert re.findall(r"^  (Answer|Why|Claim) ", text, re.M) == ["Answer", "Why", "Claim"]


@pytest.mark.parametrize(
    ("stated", "own"),
    [
        ("Wed 2027-03-10 15:15-16:00", "Wed 2027-03-10 16:15-17:00 CET"),
        ("Wed 2027-03-10 22:30-23:30", "Wed 2027-03-10 23:30 to Thu 2027-03-11 00:30 CET"),
        ("Sat 2027-03-27 23:00 to Sun 2027-03-28 02:00", "Sun 2027-03-28 00:00 CET-04:00 CEST"),
    ],
)
def test_an_answer_in_utc_is_given_in_the_systems_zone(system_zone, stated, own):
    system_zone("CET-1CEST,M3.5.0,M10.5.0/3")
    result = altered(answer_text=f"call: {stated} UTC")
    assert f"Answer  call: {own}\n" in shown(result, Bars(0, 60, [], zone="UTC"))
    assert f"{stated} UTC" in shown(result)


def test_a_chart_keeps_the_zone_that_the_problem_names(system_zone):
    system_zone("EST5")
    start = at("2027-03-10T03:30Z")
    text = shown(solved(), Bars(start, start + 7200, [("a", [])], zone="Asia/Kolkata"))
    assert "Wed 2027-03-10 09:00-11:00 Asia/Kolkata" in text
    assert re.search(r"^ +09:00 +10:00$", text, re.M)


def test_a_clash_is_drawn_over_all_else_and_the_key_names_it():
    spans = [Span(4, 5, "clash"), Span(4, 8, "marked", "call"), Span(0, 5), Span(9, 10, "unknown")]
    text = shown(solved(), Bars(0, 10, [("a", spans)], zone=""), width=64)
    assert re.search(r"a ▒+X+█+·+\?+\n", text)
    assert "█ call   X clash   ▒ busy   ? not known" in text


@pytest.mark.parametrize("picture", [Bars(0, 1, [], zone="../x"), Bars(0, 1e300, [], zone="")])
def test_a_clock_that_cannot_be_read_does_not_hide_the_verdict(picture):
    assert re.match(r"SOLVED.*could not be drawn", shown(solved(), picture), re.S)


@pytest.mark.parametrize(
    ("limit", "flag"), [({"max_nodes": 5}, "--max-nodes"), ({"max_depth": 2}, "--max-depth")]
)
def test_advice_names_the_limit_that_ended_the_search(limit, flag):
    def conclude(run, finding):
        return Candidate(None, settle=["Try more --max-nodes.", "Or ask someone."])

    domain = Domain(name="endless", problem=int, adapter=lambda run: Endless(), conclude=conclude)
    first, second = solve(domain, 0, **limit).settle
    assert (flag in first, second) == (True, "Or ask someone.")


def test_warnings_follow_the_answer(tmp_path, capfd, monkeypatch):
    (tmp_path / "saved.json").write_text(altered(warnings=["Set `zone`."]).model_dump_json())
    monkeypatch.setattr("sys.stderr", sys.stdout)
    show([str(tmp_path / "saved.json")])
    lines = capfd.readouterr().out.splitlines()
    assert (lines[0][:6], lines[-1]) == ("SOLVED", "warning: Set ‘zone’.")


def test_a_position_stays_on_one_line_where_it_fits():
    fen = "r6k/6pp/7N/8/8/1Q6/8/6K1 w - - 0 1"
    assert wrapped(f"White to move in {fen}.", 45) == ["White to move in", f"{fen}."]
