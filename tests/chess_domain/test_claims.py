"""What `solve` and `check` claim, and what `verify` makes of a spoiled claim."""

import copy
import random

import chess
import pytest

import reason_tree
from reason_tree import check, solve, verify
from reason_tree.contract import InputError, Rejected
from reason_tree_verifiers.chess.problem import ChessProblem
from reason_tree_verifiers.chess.verify import verifier

SMOTHERED = "5r1k/6pp/7N/3Q4/8/8/8/6K1 w - - 0 1"
ZUGZWANG = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"
SCHOLAR = "r1bqkbnr/pppp1ppp/2n5/4p2Q/2B1P3/8/PPPP1PPP/RNB1K1NR b KQkq - 3 3"
QUICK = {"max_nodes": 20_000}


def mates_by_force(board, moves):
    def after(move, then):
        board.push(move)
        try:
            return then()
        finally:
            board.pop()

    def lost():
        replies = list(board.legal_moves)
        if not replies or moves == 1:
            return board.is_checkmate()
        return all(after(reply, lambda: mates_by_force(board, moves - 1)) for reply in replies)

    return any(after(move, lost) for move in list(board.legal_moves))


def cornered_kings(count):
    chance = random.Random(1)
    while count:
        board = chess.Board(None)
        near = [square for square in chess.SQUARES if square % 8 > 2 and square > 31]
        for man, square in zip(
            ["k", "K", *chance.sample("QRRBNPpnb", 3)], chance.sample(near, 5), strict=True
        ):
            board.set_piece_at(square, chess.Piece.from_symbol(man))
        if board.is_valid() and not board.is_game_over():
            count -= 1
            yield board


@pytest.mark.slow
def test_mate_in_two_agrees_with_brute_force():
    outcomes = []
    for board in cornered_kings(40):
        outcomes.append(solve("chess", board.fen(), mate=2).outcome)
        assert outcomes[-1] == ("solved" if mates_by_force(board, 2) else "no_solution"), (
            board.fen()
        )
    assert 3 < outcomes.count("solved") < 37


@pytest.mark.parametrize("strategy", ["proof", "alphabeta", "beam", "best-first"])
def test_any_strategy_ends_with_a_whole_proof(strategy):
    result = solve("chess", SMOTHERED, strategy=strategy, mate=2, **QUICK)
    assert (result.outcome, result.answer["line"]) == ("solved", ["d5g8", "f8g8", "h6f7"])


def test_a_generous_bound_still_gives_the_shortest_mate():
    assert solve("chess", ZUGZWANG, mate=12).answer["mate_in"] == 2


@pytest.mark.slow
def test_a_best_move_that_is_no_mate_is_an_opinion():
    result = solve("chess", "r3k3/8/8/3N4/8/8/6PP/6K1 w - -", **QUICK)
    assert (result.label, result.answer["san"]) == ("unverified", "Nc7+")
    assert (result.answer["mate_in"], result.certificate) == (None, None)
    assert result.details["score"] >= result.details["rivals"][0]["score"]
    chess.Board(result.problem["fen"]).variation_san(
        map(chess.Move.from_uci, result.answer["line"])
    )


@pytest.mark.parametrize("limit", [{"max_nodes": 1}, {"max_nodes": 40}, {"timeout": 1e-6}])
@pytest.mark.parametrize("mate", [None, 4])
def test_the_smallest_budget_gives_a_legal_move(limit, mate):
    result = solve("chess", SCHOLAR, mate=mate, **limit)
    assert result.label == "unverified"
    assert chess.Board(SCHOLAR).parse_uci(result.answer["move"])
    assert check("chess", SCHOLAR, "g6", mate=mate, **limit).answer["san"] == "g6"


def test_an_illegal_move_is_refuted_in_words():
    result = check("chess", "4k3/8/8/8/8/2N5/8/2R1K3 w - -", "1. Rc8+")
    assert (result.outcome, result.answer_text) == ("refuted", "Rc8")
    assert "the knight on c3 blocks the rook" in result.claim


@pytest.mark.parametrize("answer", ["Qg8+", "d5g8", "1. Qg8+!!", "Qd5-g8", "♕g8", "D5G8", " qg8 "])
def test_a_move_as_people_write_it(answer):
    assert check("chess", SMOTHERED, answer).outcome == "solved"


@pytest.mark.parametrize(("answer", "words"), [("e4 now", "not a move"), ("Rd1", "Rad1 or Rhd1")])
def test_what_names_no_single_move_is_bad_input(answer, words):
    with pytest.raises(InputError, match=words):
        check("chess", "4k3/8/8/8/8/8/4K3/R6R w - -", answer)


def test_missing_the_mate_asked_for_is_refuted_with_the_defence():
    result = check("chess", SMOTHERED, "Nf7+", mate=2)
    assert (result.outcome, result.answer["line"][0]) == ("refuted", "h6f7")
    assert "defends" in result.claim
    assert "stalemate" in check("chess", "8/5P1k/5K2/8/8/8/8/8 w - -", "f8=Q", mate=2).claim


def test_allowing_an_avoidable_mate_is_refuted():
    result = check("chess", SCHOLAR, "Nf6", **QUICK)
    assert (result.outcome, result.answer["line"]) == ("refuted", ["g8f6", "h5f7"])


def test_allowing_a_mate_that_cannot_be_avoided_is_not():
    assert check("chess", "kbK5/pp6/RP6/8/8/8/8/8 b - -", "bxa6", **QUICK).label == "unverified"


@pytest.mark.slow
def test_a_move_that_is_merely_worse_is_unverified():
    result = check("chess", "r3k3/8/8/3N4/8/8/6PP/6K1 w - -", "h4", **QUICK)
    assert (result.label, result.details["favourite"]["san"]) == ("unverified", "Nc7+")


@pytest.fixture(
    scope="module",
    params=[
        lambda: solve("chess", ZUGZWANG),
        lambda: solve("chess", "6k1/5pp1/7p/8/8/8/6PP/3R2K1 w - -", mate=2),
        lambda: check("chess", ZUGZWANG, "Ra2", mate=3),
        lambda: check("chess", "3r2k1/5ppp/8/8/8/8/1r3PPP/2R3K1 w - -", "Rc6", **QUICK),
    ],
    ids=["mate", "no_mate", "misses", "allows"],
)
def honest(request):
    result = request.param().model_dump(mode="json")
    assert verify(result).status == "confirmed"
    return result


def test_dropping_any_move_from_a_certificate_is_rejected(honest):
    problem, certificate, dropped = ChessProblem(**honest["problem"]), honest["certificate"], 0
    for name in certificate.keys() & {"attack", "defence"}:
        moves = [(number, move) for number, step in enumerate(certificate[name]) for move in step]
        for number, move in moves[:60]:
            spoiled = copy.deepcopy(certificate)
            del spoiled[name][number][move]
            assert isinstance(verifier.verify(problem, honest["answer"], spoiled), Rejected)
            dropped += 1
    assert dropped


def test_changing_the_answer_problem_or_label_is_rejected(honest):
    problem, answer = honest["problem"], honest["answer"] or {"move": "d1d8", "san": "Rd8+"}
    changes = [
        {"label": "unverified", "outcome": "unknown"},
        {"outcome": "solved" if honest["outcome"] != "solved" else "refuted"},
        {"problem": problem | {"fen": SMOTHERED}},
        {"problem": problem | {"mate": 4}},
        {"answer": answer | {"line": [answer["move"]], "mate_in": 1}},
        {"answer": answer | {"line": [*answer.get("line", []), "a1a2"], "mate_in": None}},
    ]
    for change in changes:
        assert verify(honest | change).status == "rejected", change


@pytest.mark.parametrize(("answer", "move"), [("bc4", "f1c4"), ("bxa6", "b5a6"), ("Bxa6", None)])
def test_a_lower_case_b_is_a_pawn_if_it_can_be(answer, move):
    result = check("chess", "4k3/8/n7/1P6/8/8/8/4KB2 w - -", answer, max_nodes=10)
    assert result.answer["line"][:1] == ([move] if move else [])


def test_a_bad_line_is_named_for_its_bad_move():
    result = reason_tree.check(
        "chess", "q3k3/8/8/1N6/8/8/7P/4K3 w - -", "Nc7+ Kd8 h3", gain=2, within=2
    )
    assert result.answer_text.startswith("h3 (1. Nc7+ Kd8 2. h3")
