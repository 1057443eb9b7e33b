"""The page in real browsers: its verdict and its tree. test_browser_pictures.py has the rest."""

import json
from pathlib import Path

import pytest

from reason_tree import check, solve
from reason_tree.contract import Bars, Grid, Span, Table, Text, validate
from reason_tree.run.controller import Controller
from reason_tree.run.problems import options_of
from reason_tree.trust.plugins import domain_names, load_domain
from reason_tree.trust.threads import block_on
from reason_tree.view import notebook
from viewer.results import AS_SHOWN, HOSTILE, altered, drawing, hostile, solved, tree

pytestmark = pytest.mark.browser

EXAMPLES = Path(__file__).parents[2] / "examples"
SELECTED = '[role="treeitem"][aria-selected="true"]'


def selected(tab):
    return tab.text_content(f"{SELECTED} .action")


def rows(tab):
    return tab.locator('[role="treeitem"]').count()


def test_the_keyboard_reaches_and_works_the_tree(show):
    tab = show(altered(tree=tree([0, 0, 1, 2, 4])))
    for _ in range(10):
        if tab.evaluate("document.activeElement.id") != "tree":
            tab.keyboard.press("Tab")
    for key, action, count in [
        ("ArrowDown", "step 3", 4),
        ("End", "step 2", 4),
        ("ArrowRight", "step 2", 5),
        ("ArrowRight", "step 4", 5),
        ("Enter", "step 4", 6),
        ("ArrowLeft", "step 4", 5),
        ("ArrowLeft", "step 2", 5),
        ("Home", "start", 5),
        ("ArrowUp", "start", 5),
        ("Space", "start", 1),
    ]:
        tab.keyboard.press(key)
        assert (selected(tab), rows(tab)) == (action, count), key
        assert tab.text_content("#node h3 .action") == action


def test_collapsing_moves_the_selection_into_sight(show):
    tab = show(altered(tree=tree([0, 0, 2, 3])))
    tab.click("#expand")
    tab.click("#node-4")
    tab.click("#collapse")
    assert (selected(tab), rows(tab)) == ("step 2", 3)


def test_a_mate_is_walked_defence_by_defence(show):
    import chess

    fen = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"
    result = solve("chess", fen, mate=2)
    board = chess.Board(fen)
    board.push_uci(result.answer["move"])
    legal = {board.san(move) for move in board.legal_moves}
    tab, walked, boards = show(result, load_domain("chess")), set(), set()
    for number in range(1, len(legal) + 1):
        tab.click("#next")
        assert tab.text_content("#place") == f"Defence {number} of {len(legal)}"
        walked.add(selected(tab))
        boards.add(tab.inner_html("#node .grid"))
        assert tab.locator("#node .grid td").count() == 64
        tab.keyboard.press("n")
        assert tab.text_content("#place") == f"Answer to defence {number} of {len(legal)}"
        assert selected(tab).endswith("#")
        assert "checkmated" in tab.text_content("#node figcaption")
    assert walked == legal
    assert len(boards) == len(legal) > 5
    tab.keyboard.press("p")
    assert tab.text_content("#place") == f"Defence {len(legal)} of {len(legal)}"


def test_only_the_arrow_folds_a_branch(show):
    tab = show(altered(tree=tree([0, 1, 2])))
    tab.click(f"{SELECTED} .action")
    assert rows(tab) == 4
    tab.click(f"{SELECTED} .twist")
    assert rows(tab) == 2


def test_the_reply_that_refutes_a_move_gets_no_cross(show):
    result = check("chess", "r6k/6pp/7N/8/8/1Q6/8/6K1 w", "Qb8", mate=2)
    tab = show(result, load_domain("chess"))
    assert tab.text_content(f"{SELECTED} .mark") == "✗"
    tab.click("#next")
    assert (selected(tab), tab.text_content(f"{SELECTED} .mark")) == ("Rxb8", "!")


@pytest.mark.parametrize("target", ["#next", "#node-1"])
def test_on_a_phone_the_whole_board_comes_into_sight(show, target):
    result = solve("chess", "kbK5/pp6/1P6/8/8/8/8/R7 w", mate=2)
    tab = show(result, load_domain("chess"), viewport={"width": 320, "height": 568})
    tab.evaluate("(it) => document.querySelector(it).scrollIntoView(false)", target)
    tab.click(target)
    for part in ("#node .grid", "#next"):
        box = tab.locator(part).bounding_box()
        assert 0 <= box["y"] <= 568 - box["height"]
        assert 0 <= box["x"] <= 320 - box["width"]


# `think` cannot take a step without a model.
@pytest.mark.parametrize("name", [name for name in domain_names() if name != "think"])
def test_every_domain_draws_every_node_on_a_phone(show, name, tmp_path):
    domain = load_domain(name)
    problem = next(iter(domain.examples(tmp_path)))
    result = block_on(Controller(domain, problem, validate(options_of(domain), {})).run)
    tab = show(result, domain, viewport={"width": 360, "height": 740})
    assert tab.locator("figure").count() > 0
    faults = tab.evaluate(
        """() => {
          document.getElementById("expand").click();
          return [document.body, ...document.querySelectorAll(".row")].filter((row) => {
            row.click();
            return document.documentElement.scrollWidth > 360
              || document.querySelector("main").textContent.includes("could not be drawn");
          }).map((row) => row.textContent.slice(0, 80));
        }"""
    )
    assert faults == []


def test_labels_differ_by_more_than_colour(show):
    results = [
        solved(),
        solve("arithmetic", "1 1 1 1"),
        check("arithmetic", "3 3 8 8", "3+3+8+8"),
        solve("arithmetic", "3 3 8 8", max_nodes=3),
        solve("probability", EXAMPLES / "probability/two-scanners.yaml"),
    ]
    tabs = [show(result) for result in results]
    assert [" ".join(tab.text_content("h1").split()) for tab in tabs] == [
        "✓ Solved verified",
        "∅ No solution verified",
        "✗ Refuted verified",
        "? Unknown unverified",
        "≶ Unknown underdetermined",
    ]
    assert ["✓" in tab.text_content("main") for tab in tabs] == [True] + [False] * 4


CONTRASTS = """() => {
  const probe = document.body.appendChild(document.createElement("i"));
  const light = (name) => {
    probe.style.color = `var(--${name})`;
    const [r, g, b] = getComputedStyle(probe).color.match(/\\d+/g)
      .map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  return ["ink", "faint", "good", "bad", "doubt", "open", "accent"].flatMap((ink) =>
    ["page", "card", "well", "accent-wash"].map((paper) => light(paper) / light(ink)));
}"""


# The driver cannot make Firefox prefer the dark.
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_text_is_legible_in_light_and_dark(show):
    """WCAG's AA level asks for 4.5 to 1."""
    assert min(show(solved(), color_scheme="light").evaluate(CONTRASTS)) >= 4.5
    assert max(show(solved(), color_scheme="dark").evaluate(CONTRASTS)) <= 1 / 4.5


def test_hostile_text_stays_text(show):
    bad = HOSTILE
    pictures = [
        *(Text(bad, bad, kind, bad) for kind in ("prose", "code", "diff", bad)),
        Table([bad], [[bad]], bad),
        Grid([[bad]], [bad], [bad], [(0, 0)], bad),
        Bars(0, 1, [(bad, [Span(0, 1, bad), Span(bad, float("nan"))])], [(0, bad)], bad, bad),
        Bars(0, 60, [(bad, [Span(0, 9, "marked", bad), Span(9, 20, "marked", "x")])], zone="UTC"),
    ]
    tab = show(hostile(), drawing(lambda result, node: pictures))
    tab.click("#expand")
    assert tab.locator("#node figure").count() == len(pictures)
    for place in (".answer", "blockquote", "#node td"):
        assert tab.text_content(place) == AS_SHOWN
    for place in (f"{SELECTED} .action", "#node .note"):
        assert tab.text_content(place) == AS_SHOWN.replace("`b`", "‘b’")
    assert tab.evaluate("[window.ran, document.images.length, document.scripts.length]") == [
        None,
        0,
        3,
    ]


def test_a_broken_picture_does_not_hide_the_tree(show):
    broken = [Table(None, 3), "loose", Bars(0, 1, None, zone="UTC")]
    domain = drawing(lambda result, node: broken if node else [1 / 0])
    tab = show(solved(), domain)
    assert "ZeroDivisionError" in tab.text_content("#overview")
    assert tab.text_content("#node").count("could not be drawn") == 3
    assert rows(tab) > 3


@pytest.mark.parametrize(
    "parents",
    [[0] * 4999, range(4999), [number // 8 for number in range(4999)]],
    ids=["wide", "deep", "bushy"],
)
def test_a_step_in_5000_nodes_touches_few_elements(show, parents):
    tab = show(altered(tree=tree(parents)))
    tab.click("#expand")
    assert rows(tab) == 5000
    tab.focus("#tree")
    tab.keyboard.press("End")
    tab.evaluate(
        """() => new MutationObserver((m) => (window.changes = (window.changes ?? 0) + m.length))
          .observe(document.body, { subtree: true, childList: true, attributes: true })"""
    )
    tab.keyboard.press("ArrowUp")
    assert 0 < tab.evaluate("window.changes") < 20
    tab.wait_for_function(
        """(selected) => {
          const { x, y, height } = document.querySelector(selected).getBoundingClientRect();
          return document.elementFromPoint(x + 300, y + height / 2)?.closest(selected);
        }""",
        arg=SELECTED,
    )


def test_the_result_in_the_page_can_be_saved_and_verified(show, cli, download):
    result = altered(details={"large": 10**30, "markup": HOSTILE})
    saved = download(show(result), "#save")
    assert json.loads(saved.read_bytes()) == result.model_dump(mode="json")
    assert cli("verify", saved).returncode == 0


def test_the_verdict_needs_no_script(show):
    assert solved().claim in show(solved(), java_script_enabled=False).inner_text("#verdict")


def test_a_notebook_cell_shows_the_tree(show):
    tab = show(None, markup='<meta charset="utf-8">' + notebook.bundle(hostile())["text/html"])
    frame = tab.frame_locator("iframe")
    frame.locator("#node-2").click()
    assert frame.locator("#node pre").text_content() == AS_SHOWN
    assert tab.evaluate("[window.ran, document.images.length]") == [None, 0]
