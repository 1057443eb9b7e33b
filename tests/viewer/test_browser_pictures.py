"""Patches, tables and charts in real browsers."""

import subprocess
from datetime import datetime

import pytest

from reason_tree.contract import Bars, Span, Table, Text
from reason_tree.view import notebook
from viewer.results import drawing, solved

pytestmark = pytest.mark.browser

HEADER = "--- a/x.txt\n+++ b/x.txt\n@@ -1,3 +1,3 @@\n"
OLD, NEW = "\ufeffé\r\n\told\x0c \r\n\r\n", "\ufeffé\r\n\t</script>\u202e\x1b\r\n\r\n"
PATCH = f"{HEADER} \ufeffé\r\n-\told\x0c \r\n+\t</script>\u202e\x1b\r\n \r\n"
PLAIN_PATCH = f"{HEADER} a\n-\told \n+\tnew\n \n"


@pytest.fixture
def draw(show):
    return lambda *pictures, **settings: show(
        solved(), drawing(lambda result, node: [] if node else pictures), **settings
    )


def at(moment):
    return datetime.fromisoformat(moment).timestamp()


def day(*spans, zone="Europe/Berlin"):
    return Bars(at("2027-03-27T22:00Z"), at("2027-03-28T20:00Z"), [("ana", spans)], zone=zone)


CALL = Span(at("2027-03-28T14:30Z"), at("2027-03-28T15:30Z"), "marked", "call")


def pasted(tab):
    tab.evaluate(
        """() => {
          document.body.appendChild(document.createElement("textarea")).focus();
          document.onpaste = (event) => (window.pasted = event.clipboardData.getData("text/plain"));
        }"""
    )
    tab.keyboard.press("ControlOrMeta+v")
    return tab.evaluate("window.pasted")


def test_a_downloaded_patch_has_its_exact_bytes_and_applies(draw, download, tmp_path):
    tab = draw(Text(PATCH, kind="diff", file="mend.patch"))
    saved = download(tab, "text=Download mend.patch")
    assert saved.read_bytes() == PATCH.encode()
    (tmp_path / "x.txt").write_bytes(OLD.encode())
    subprocess.run(["git", "apply", saved], cwd=tmp_path, check=True)
    assert (tmp_path / "x.txt").read_bytes() == NEW.encode()


def test_the_copy_button_gives_the_exact_text(draw):
    tab = draw(Text(PATCH, kind="diff"))
    tab.click(".copy")
    assert (tab.text_content(".copy"), pasted(tab)) == ("Copied", PATCH)


def test_the_copy_button_works_in_a_notebooks_frame(show, monkeypatch):
    patch = f"{PATCH}+ not yet on the clipboard\r\n"
    domain = drawing(lambda result, node: [] if node else [Text(patch, kind="diff")])
    monkeypatch.setattr(notebook, "domain_if_installed", lambda name: domain)
    tab = show(None, markup='<meta charset="utf-8">' + notebook.bundle(solved())["text/html"])
    tab.frame_locator("iframe").locator(".copy").click()
    tab.click("summary")
    assert pasted(tab) == patch


def test_a_patch_selected_by_hand_keeps_its_blank_lines(draw):
    tab = draw(Text(PLAIN_PATCH, kind="diff"))
    tab.click(".diff")
    tab.evaluate("getSelection().selectAllChildren(document.querySelector('.diff'))")
    tab.keyboard.press("ControlOrMeta+c")
    assert pasted(tab).rstrip("\n") == PLAIN_PATCH.rstrip("\n")


def test_a_long_name_leaves_the_last_column_in_sight(draw):
    rows = [[f"tests/test_x.py::test_{'long_' * 20}", "failed", "passed"]]
    tab = draw(Table(["Test", "Before", "After"], rows), viewport={"width": 320, "height": 568})
    assert (
        tab.evaluate("((it) => it.scrollWidth - it.clientWidth)(document.querySelector('.sheet'))")
        == 0
    )


def test_a_proposal_hides_neither_the_busy_time_nor_the_clash(draw):
    clash = Span(CALL.start, CALL.start + 1800, "clash", "ana is busy")
    tab = draw(day(Span(CALL.start - 3600, clash.end), clash, CALL))
    on_top = tab.evaluate(
        """() => {
          const box = document.querySelector(".span.marked").getBoundingClientRect();
          const seen = (across, down) =>
            document.elementFromPoint(box.x + across * box.width, box.y + down * box.height);
          return [seen(0.25, 0.5), seen(0.25, 0.15), seen(0.75, 0.5)].map((it) => it.className);
        }"""
    )
    assert on_top == ["span solid", "span clash", "span marked"]


def test_times_are_exact_and_in_the_readers_zone_until_another_is_chosen(draw):
    tab = draw(day(CALL), timezone_id="Asia/Tokyo")
    own = "Sun 2027-03-28 23:30 to Mon 2027-03-29 00:30"
    assert tab.text_content(".own") == f"call: {own} Asia/Tokyo"
    assert tab.locator(".times td").all_text_contents() == [own, "call", "ana"]
    tab.select_option(".zone", "Europe/Berlin")
    tab.hover(".chart > .track .marked")
    title = tab.get_attribute(".chart > .track .marked", "title")
    assert title == "call: Sun 2027-03-28 16:30-17:30 Europe/Berlin"
    # The clocks go forward that night, so 03:00 is two hours after midnight.
    places = tab.evaluate(
        "[...document.querySelectorAll('.axis span')].map((it) => [it.textContent, it.style.left])"
    )
    hours = {tick: round(float(left[:-1]) * 22 / 100) for tick, left in places[:3]}
    assert hours == {"Sun 28": 1, "03:00": 3, "06:00": 6}


def test_an_answer_is_not_repeated_for_a_reader_in_its_zone(draw):
    assert draw(day(CALL), timezone_id="Europe/Paris").locator(".own").count() == 0


def test_a_zone_that_the_browser_lacks_is_not_offered(draw):
    tab = draw(day(CALL, zone="Mars/Olympus"), timezone_id="Asia/Tokyo")
    assert tab.locator(".zone option").all_text_contents() == ["Asia/Tokyo (yours)", "UTC"]


def test_times_of_no_zone_are_never_converted(draw):
    tab = draw(day(CALL, zone=""), timezone_id="Asia/Tokyo")
    assert tab.text_content(".times td") == "Sun 2027-03-28 14:30-15:30"
    assert tab.locator(".own, .zone").count() == 0
