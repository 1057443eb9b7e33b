"""The page and the chart as files. test_browser.py opens them."""

import json
import re
from html.parser import HTMLParser
from io import StringIO

import pytest
from rich.console import Console

from reason_tree.contract import Bars, Span, Table, Text
from reason_tree.view import html, mermaid
from reason_tree.view.markdown import review
from reason_tree.view.terminal import full_view
from viewer.results import altered, drawing, hostile, solved, tree

HAND = ("arithmetic", "3 3 8 8")


def tags(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def test_solve_check_and_show_write_both(cli, tmp_path):
    files = ("--html", "page.html", "--mermaid", "chart.mmd")
    for command, status, said in [
        (("solve", *HAND, "-o", "result.json"), 0, "solved (verified)"),
        (("check", *HAND, "--answer", "3+3+8+8"), 1, "refuted (verified)"),
        (("show", "result.json"), 0, "solved (verified)"),
    ]:
        assert cli(*command, *files, cwd=tmp_path).returncode == status
        assert f"<title>{said}" in (tmp_path / "page.html").read_text("utf-8")
        assert said.split()[0].upper() in (tmp_path / "chart.mmd").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (("show", "one.json", "--html", "one.json"), "would be overwritten"),
        (("show", "one.json", "--html", "same", "--mermaid", "same"), "would be overwritten"),
        (("show", "one.json", "--html", "nowhere/page.html"), "a folder that exists"),
        (("show", "two.jsonl", "--html", "page.html"), "draws one result"),
        (("solve", "arithmetic", "hands.txt", "--mermaid", "chart.mmd"), "--limit 1"),
    ],
)
def test_a_refusal_changes_no_file(cli, tmp_path, command, message):
    line = solved().model_dump_json() + "\n"
    files = {"one.json": line, "two.jsonl": line * 2, "hands.txt": "1 2 3 4\n3 3 8 8\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    done = cli(*command, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True)
    assert {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()} == files


def test_the_parts_come_in_order():
    page, result = html.page(solved(), None), solved()
    body = page[page.index("<body>") :]
    parts = [
        "Solved",
        "verified",
        result.answer["expression"],
        result.claim,
        "The tree",
        "Budget spent",
    ]
    places = [body.index(part) for part in [*parts, "Narration", "not part of the proof"]]
    assert places == sorted(places)


def footer(result):
    return re.search(r"<footer.*</footer>", html.page(result, None), re.S)[0]


def test_the_footer_says_what_verify_needs():
    problem = {"tables": [{"file": {"path": "orders.csv", "sha256": "0"}}]}
    assert not re.search("original files|--r", footer(solved()))
    tables = footer(altered(domain="sql", problem=problem, root="."))
    assert re.search(r"--root FOLDER.*original files.*orders\.csv", tables)
    assert "--run-code" not in tables
    assert "--run-code" in footer(altered(domain="repair"))
    assert "nothing to verify" in footer(altered(label="unverified", outcome="unknown", claim=None))


def test_a_review_gives_its_findings_in_order_and_the_diff_last():
    pictures = [Text("+new", kind="diff"), Text("the call"), Table(["a"], [["b"]]), Text("a test")]
    text = review(solved(), drawing(lambda result, node: pictures))
    places = [text.index(it) for it in ("Evidence", "the call", "a\nb", "a test", "Answer", "+new")]
    assert places == sorted(places)


def test_a_hostile_result_adds_no_markup():
    found = tags(html.page(hostile(), None))
    assert [tag for tag, _ in found].count("script") == 3
    assert not [tag for tag, named in found if {"src", "href", "onerror"} & set(named)]


def test_a_tree_past_the_limit_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(html, "MAX_NODES", 10)
    page = html.page(altered(tree=tree(range(24))), None)
    view = json.loads(re.search(r'id="view"[^>]*>(.*?)</script>', page)[1])
    assert (len(view["nodes"]), view["omitted"]) == (10, 15)


def test_mermaid_labels_hold_no_syntax():
    _, *lines = mermaid.flowchart(hostile()).splitlines()
    assert len(lines) == 4
    for line in lines:
        label = re.fullmatch(r'  n\d+(?: (?:==>|-\.->) n\d+)?[(\[]"(.*)"[)\]]', line)[1]
        assert not re.search(
            r"""[<>"'`&%*#\[\]{}\\$\x1b\u202e]""", re.sub(r"#\d+;|<br>", "", label)
        )


def test_mermaid_keeps_the_surviving_branch_of_a_large_tree():
    chart = mermaid.flowchart(altered(tree=tree([0] * 500 + [1, 501, 502])))
    assert 'n502 ==> n503("✓ step 503")' in chart
    assert chart.count("->") + chart.count("=>") == mermaid.MAX_NODES - 1
    assert f"{504 - mermaid.MAX_NODES} more nodes" in chart


def test_only_a_solved_result_has_ticks():
    guess = altered(label="unverified", outcome="unknown", claim=None)
    assert "✓" in mermaid.flowchart(solved())
    assert "✓" not in mermaid.flowchart(guess)


@pytest.mark.parametrize("picture", [Text([]), Bars(0, float("nan"), [("a", [Span(0, 1)])])])
def test_a_picture_of_the_wrong_data_does_not_hide_the_verdict(picture):
    console = Console(file=StringIO(), width=100)
    console.print(full_view(solved(), drawing(lambda result, node: [picture])))
    assert console.file.getvalue().startswith("SOLVED (VERIFIED)")
    assert "The picture could not be drawn" in console.file.getvalue()
