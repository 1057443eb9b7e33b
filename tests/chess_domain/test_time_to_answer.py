"""Stopping early, what the rivals' scores mean, and an engine's choice with our proof."""

import re
import shutil
import sys

import pytest

from reason_tree import solve, verify
from reason_tree.contract import Case
from reason_tree_adapters.chess import domain

FORK = "q3k3/8/8/1N6/8/8/7P/4K3 w - - 0 1"
STOCKFISH = shutil.which("stockfish") or shutil.which("stockfish", path="/usr/games")

STUBBORN = """#!{python}
import sys
for line in sys.stdin:
    if line.startswith("uci") and "new" not in line: print("uciok", flush=True)
    if line.startswith("isready"): print("readyok", flush=True)
    if line.startswith("go"): print("info score cp 250 pv {move}\\nbestmove {move}", flush=True)
"""


def engine_that_plays(move, folder):
    engine = folder / "engine"
    engine.write_text(STUBBORN.format(python=sys.executable, move=move))
    engine.chmod(0o755)
    return engine


@pytest.mark.slow
def test_a_plain_puzzle_takes_a_small_part_of_the_default_budget():
    result = solve("chess", FORK)
    assert (result.answer["san"], result.search.stopped_by) == ("Nc7+", "settled")
    assert result.search.nodes < result.search.budget.nodes / 20


def test_a_gain_that_runs_out_of_nodes_says_so_though_its_move_had_settled():
    assert solve("chess", FORK, gain=30, max_nodes=20_000).search.stopped_by == "nodes"


def test_a_rival_that_allows_mate_in_one_gets_no_score():
    """Kg1 and the king's pawns make room. a4 allows Rd1#."""
    result = solve("chess", "3r3k/6pp/8/8/8/P7/6PP/7K w - -", strategy="settle:4")
    rivals = {rival["san"]: rival["score"] for rival in result.details["rivals"]}
    assert [san for san, score in rivals.items() if score is None] == ["a4"]
    assert next(node.note for node in result.tree if node.action == "a4").endswith("after Rd1#")


def test_a_lost_position_gets_its_score_in_words_and_no_advice_to_look_for_mate():
    result = solve("chess", "3r3k/6pp/8/8/8/P7/6PP/7K w - -", strategy="settle:2")
    assert re.search(r"rated about \d pawns behind", result.answer_text)
    assert result.settle == ["Only a mate or a gain can be proved, and the search sees neither."]


@pytest.mark.slow
def test_the_engine_chooses_the_move(tmp_path):
    result = solve("chess", FORK, engine=engine_that_plays("h2h3", tmp_path), max_nodes=5_000)
    assert (result.label, result.answer["san"], result.details["score"]) == (
        "unverified",
        "h3",
        2.5,
    )
    assert "the engine's opinion" in result.reason.message


@pytest.mark.slow
@pytest.mark.parametrize(("move", "outcome"), [("b5c7", "solved"), ("h2h3", "unknown")])
def test_the_engines_move_gains_only_if_that_is_proved(tmp_path, move, outcome):
    engine = engine_that_plays(move, tmp_path)
    result = solve("chess", FORK, gain=2, engine=engine, max_nodes=5_000)
    assert (result.answer["move"], result.outcome) == (move, outcome)


@pytest.mark.slow
def test_the_search_chooses_if_the_engine_fails(tmp_path):
    result = solve(
        "chess", FORK, gain=2, engine=engine_that_plays("a1a2", tmp_path), max_nodes=40_000
    )
    assert (result.outcome, result.answer["san"]) == ("solved", "Nc7+")
    assert "The engine failed" in result.warnings[0]


@pytest.mark.slow
@pytest.mark.skipif(not STOCKFISH, reason="needs Stockfish")
def test_an_engine_advises_the_later_moves_of_a_gain():
    fen = "3nk2r/3qbppp/4bp2/1p6/4Q3/2P1P3/PP1N2PP/R3K1NR b KQk -"
    result = solve("chess", fen, gain=2, engine=STOCKFISH, max_nodes=100_000)
    assert (result.outcome, result.answer["san"]) == ("solved", "Bd5")
    assert result.details["engine_questions"] > 1
    assert verify(result).status == "confirmed"


def test_a_gain_column_poses_a_benchmark_case_with_that_gain(tmp_path):
    path = tmp_path / "puzzles.csv"
    path.write_text("PuzzleId,FEN,Moves,Gain\nx,1q2k3/8/8/1N6/8/8/7P/4K3 b - - 0 1,b8a8 b5c7,2\n")
    case: Case = next(domain.cases(path))
    assert case.problem.gain == 2
    marks = domain.grade(solve("chess", case.problem, max_nodes=8_000), case.key)
    assert marks["verified and right"]


MATE_IN_FOUR = "5r2/k5p1/pq5p/4Q3/5r2/8/5PPP/R1R3K1 b - - 0 34"


def test_a_mate_that_is_only_glimpsed_gets_no_score_in_pawns():
    result = solve("chess", MATE_IN_FOUR, strategy="settle", max_nodes=1_000)
    assert result.answer_text.startswith("Qxf2+, seems to mate") and result.details["score"] is None


@pytest.mark.parametrize(("nodes", "share"), [(5_000, 10), (200_000, 5), (2_000_000, 1)])
def test_a_small_budget_gives_the_search_for_a_mate_a_larger_share(nodes, share):
    result = solve("chess", MATE_IN_FOUR, max_nodes=nodes)
    assert (result.label, result.search.strategy) == ("verified", f"proof@{share}%,settle")
