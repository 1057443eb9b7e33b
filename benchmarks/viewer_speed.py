"""How the page answers with 5,000 chess nodes, beside the same page with 50. Needs Chromium.

Times are processor time, in the browser that of the page's main thread, so load matters little.
"""

import random
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import chess
from playwright.sync_api import sync_playwright

from reason_tree import Result, solve
from reason_tree.trust.plugins import load_domain
from reason_tree.view.html import page

PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
EXPAND = "window.expand.click()"
KEY = "window.tree.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowDown'}))"
KEYS = 20


def random_tree(size):
    """A real result, with a tree of random legal moves, eight to a node."""
    real, chance = solve("chess", chess.STARTING_FEN, max_nodes=200).model_dump(), random.Random(1)
    nodes, boards = real["tree"][:1], [chess.Board()]
    for number in range(1, size):
        parent = (number - 1) // 8
        board = boards[parent].copy(stack=False)
        move = chance.choice(list(board.legal_moves) or [chess.Move.null()])
        action = board.san_and_push(move)
        boards.append(board)
        nodes.append(
            {"id": number, "parent": parent, "action": action, "fate": "refuted"}
            | {"note": "a random move", "state": {"fen": board.fen(), "move": move.uci()}}
        )
    return Result.model_validate(real | {"tree": nodes})


def measure(browser, path, size):
    result, started = random_tree(size), time.process_time()
    path.write_text(page(result, load_domain("chess")), "utf-8")
    writing = time.process_time() - started
    tab = browser.new_page()
    tab.goto(path.as_uri())
    devtools = tab.context.new_cdp_session(tab)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy():
        tab.evaluate(PAINTED)
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ThreadTime") * 1000

    def cost(act):
        before = busy()
        act()
        return busy() - before

    opening = cost(tab.reload)
    expanding = cost(lambda: tab.evaluate(EXPAND))
    step = statistics.median(cost(lambda: tab.evaluate(KEY)) for _ in range(KEYS))
    assert tab.locator(".row").count() == size and tab.locator("#node .grid").count() == 1
    tab.close()
    print(
        f"{size:>5} nodes: {path.stat().st_size / 1e6:.2f} MB, written in {writing:.2f} s, "
        f"opens in {opening:.0f} ms, expands in {expanding:.0f} ms, {step:.0f} ms a key"
    )


if __name__ == "__main__":
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        for size in (50, 5000):
            measure(browser, Path(folder, "page.html"), size)
