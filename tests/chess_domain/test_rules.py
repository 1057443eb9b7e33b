"""The adapter beside python-chess, and the rules that proofs must get right."""

import random
from operator import attrgetter

import chess
import pytest

from reason_tree import check, solve
from reason_tree.contract import InputError, Status
from reason_tree_adapters.chess.adapter import Chess
from reason_tree_verifiers.chess.problem import ChessProblem
from reason_tree_verifiers.chess.verify import _may_check

SMOTHERED = "5r1k/6pp/7N/3Q4/8/8/8/6K1 w - - 0 1"
STARTS = [
    chess.STARTING_FEN,
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1",
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1",
    "3k4/PP4P1/8/8/8/8/1p4pp/R3K3 w Q - 0 1",
]


@pytest.mark.slow
@pytest.mark.parametrize("fen", STARTS)
def test_random_games_agree_with_python_chess(fen):
    chance, problem = random.Random(fen), ChessProblem(fen=fen)
    adapter = Chess(problem, chess.WHITE, None)
    for _ in range(12):
        board, state = chess.Board(fen), adapter.state(problem)
        while not board.is_game_over() and board.ply() < 40:
            legal = {move.uci(): move for move in board.legal_moves}
            checking = {uci for uci, move in legal.items() if board.gives_check(move)}
            assert sorted(adapter.actions(state)) == sorted(legal)
            assert checking <= set(adapter.forcing(state)) <= set(legal)
            assert checking <= {move.uci() for move in _may_check(board)}
            assert set(adapter.tactics(state)) <= set(legal)
            move = chance.choice(sorted(legal))
            board.push_uci(move)
            state = adapter.transition(state, move)
            assert chess.Board(state.fen()).fen() == board.fen()
            assert (adapter.check(state).status is not Status.OPEN) == board.is_checkmate()
        # The incremental updates agree with a fresh count.
        adapter._start, start = board, adapter._start
        counted = attrgetter("men", "worth", "phase", "pawns")
        assert counted(adapter.state(problem)) == counted(state)
        adapter._start = start


@pytest.mark.parametrize(
    ("fen", "san", "moves"),
    [
        (SMOTHERED, "Qg8+", 2),
        ("kbK5/pp6/1P6/8/8/8/8/R7 w - -", "Ra6", 2),
        ("8/5P1k/5K2/8/8/8/8/8 w - -", "f8=R", 2),  # A queen would stalemate.
        ("6nr/5Ppk/6pp/8/8/8/8/K7 w - -", "f8=N#", 1),
        ("5Kbr/7k/7p/6pP/7N/8/8/8 w - g6", "hxg6#", 1),
        ("6k1/8/8/8/8/8/r4PPP/6K1 b - -", "Ra1#", 1),
        ("6k1/5ppp/8/8/8/8/8/R5K1 w - - 99 300", "Ra8#", 1),  # Mate overrides the fifty moves.
    ],
)
def test_shortest_mates(fen, san, moves):
    result = solve("chess", fen)
    assert (result.outcome, result.answer["san"], result.answer["mate_in"]) == (
        "solved",
        san,
        moves,
    )


@pytest.mark.parametrize(("rank", "outcome"), [("7p", "refuted"), ("7n", "solved")])
def test_en_passant_is_a_defence(rank, outcome):
    assert check("chess", f"8/8/6pp/6pk/{rank}/7K/6P1/8 w - -", "g4", mate=1).outcome == outcome


@pytest.mark.parametrize("answer", ["O-O", "0-0#", "e1g1", "e1h1", "Kg1", "o-o"])
def test_every_spelling_of_castling(answer):
    result = check("chess", "4rkr1/4p1p1/8/8/8/8/8/4K2R w K -", answer)
    assert (result.outcome, result.answer["move"]) == ("solved", "e1g1")


@pytest.mark.parametrize(("clock", "outcome"), [(97, "solved"), (98, "no_solution")])
def test_the_defender_claims_the_fifty_move_draw(clock, outcome):
    assert solve("chess", f"k7/8/2K5/8/8/8/8/7R w - - {clock} 90", mate=2).outcome == outcome


def test_the_defender_claims_a_repetition():
    start = '[FEN "7k/8/5K2/8/8/8/8/R7 w - - 0 1"] 1. Kg6 Kg8 2. Kf6 Kh8'
    assert check("chess", start, "Kg6", mate=2).outcome == "solved"
    assert check("chess", f"{start} 3. Kg6 Kg8 4. Kf6 Kh8", "Kg6", mate=2).outcome == "refuted"


@pytest.mark.parametrize(
    ("fen", "word"),
    [("7k/5Q2/6K1/8/8/8/8/8 b - -", "stalemated"), ("R6k/8/6K1/8/8/8/8/8 b - -", "checkmated")],
)
@pytest.mark.parametrize("mate", [None, 2])
def test_a_finished_game_has_no_move(fen, word, mate):
    result = solve("chess", fen, mate=mate)
    assert (result.outcome, result.answer) == ("no_solution", None)
    assert word in result.claim


def test_bare_kings():
    fen = "8/8/3k4/8/8/3K4/8/8 w - -"
    assert solve("chess", fen, mate=30).outcome == "no_solution"
    result = solve("chess", fen)
    assert result.reason.code == "drawn"
    assert chess.Board(fen).parse_san(result.answer["san"])


@pytest.mark.parametrize(
    ("fen", "fault"),
    [
        ("8/8/8/8/8/8/8/K7 w - -", "Black has no king"),
        ("kk6/8/8/8/8/8/8/K7 w - -", "more than one king"),
        ("k6P/8/8/8/8/8/8/K7 w - -", "first or last rank"),
        ("k6R/8/8/8/8/8/8/K7 w - -", "not to move is in check"),
        ("k7/8/8/8/8/8/8/K7 w KQ -", "castling right"),
        ("k7/8/8/8/8/8/8/K7 w - e6", "en passant"),
        ("k7/8/8/8/P7/8/PPPPPPPP/K7 w - -", "too many pawns"),
        ("bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf - 2 9", "Chess960"),
        ("k7/8/8/8/8/8/8/K6R w - - 150 200", "seventy-five"),
        ("k7/8/8/8/8/8/8/K6R", "whose move"),
        ("k7/8/8/8/8/8/K6R w - -", "expected 8 rows"),
        ("k7/8/8/8/8/8/8/K6R w - - x 1", "not a FEN"),
    ],
)
def test_an_impossible_position_is_refused_by_name(fen, fault):
    with pytest.raises(InputError, match=fault):
        solve("chess", fen)


def test_a_model_is_shown_the_position_and_held_to_legal_moves():
    problem = ChessProblem(fen=SMOTHERED)
    adapter = Chess(problem, chess.WHITE, None)
    state = adapter.state(problem)
    assert SMOTHERED in adapter.prompt(state)
    suggestions = [adapter.parse(state, text) for text in ("Qg8+", "Qg7", "the queen")]
    assert suggestions == ["d5g8", None, None]


def test_remembered_moves_tell_rights_and_turns_apart():
    for rest in ("w Kq d6", "w Kq -", "w q -", "b q -", "b - -"):
        problem = ChessProblem(fen=f"r3k3/8/8/3pP3/8/8/8/4K2R {rest} 0 2")
        adapter = Chess(problem, chess.WHITE, None)
        state, legal = adapter.state(problem), chess.Board(problem.fen).legal_moves
        adapter.actions(state).clear()
        assert sorted(adapter.actions(state)) == sorted(move.uci() for move in legal)
