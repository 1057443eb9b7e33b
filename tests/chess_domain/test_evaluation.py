"""The score only guides, so these ask for what any player would agree with."""

import random

import chess
import pytest

from reason_tree_adapters.chess.adapter import Chess
from reason_tree_adapters.chess.notation import LenientChessProblem


def score(fen, side=chess.WHITE):
    problem = LenientChessProblem(fen=fen)
    adapter = Chess(problem, side, None)
    return adapter.check(adapter.state(problem)).score


def test_the_colours_are_scored_alike():
    chance, board = random.Random(3), chess.Board()
    while not board.is_game_over() and board.ply() < 240:
        if board.ply() % 12 == 0:
            mirrored = score(board.mirror().fen(), chess.BLACK)
            assert score(board.fen()) == pytest.approx(mirrored, abs=0.011)
        board.push(chance.choice(list(board.legal_moves)))


@pytest.mark.parametrize(
    ("better", "worse", "by"),
    [
        pytest.param("8/7k/8/1P6/8/8/8/K7 w", "8/3k4/8/1P6/8/8/8/K7 w", 2, id="a runaway pawn"),
        pytest.param("6bk/8/8/8/8/8/P7/KR6 w", "6bk/8/8/8/8/8/8/KR6 w", 2, id="a last pawn"),
        pytest.param(
            "3qk3/pp4pp/8/8/8/8/PP4PP/2RQK3 w", "3qk3/pp4pp/8/8/8/8/PP4PP/1R1QK3 w", 0, id="a file"
        ),
    ],
)
def test_what_it_prefers(better, worse, by):
    assert score(better) > score(worse) + by


def test_a_lead_with_no_pawns_counts_only_if_it_can_mate():
    assert score("7k/7p/8/8/8/8/8/KB6 w") < 0.6 < 4 < score("7k/7p/8/8/8/8/8/KBN5 w")
