"""Certificates of gains, only moves and whole lines, each with one thing wrong."""

from functools import cache

import chess
import pytest

from chess_domain.helpers import answer_of
from reason_tree import check, solve
from reason_tree.contract import Gap, NoSolution, Refuted, Solved
from reason_tree_verifiers.chess import verify as checking
from reason_tree_verifiers.chess.problem import ChessProblem

FORK = "q3k3/8/8/1N6/8/8/7P/4K3 w - - 0 1"
SMOTHERED = "r6k/6pp/7N/8/8/1Q6/8/6K1 w - - 0 1"
BACK_RANK = "2rq2k1/5ppp/8/8/8/8/3Q1PPP/3R2K1 w - - 0 1"
TWO_MATES = "7k/8/6K1/8/8/8/8/RR6 w - - 0 1"
TWO_CAPTURES = "7k/8/8/3q4/8/2N5/7P/K2R4 w - - 0 1"
LOOSE_QUEEN = "3q3k/8/8/8/8/8/7P/K2R4 w - - 0 1"
LONE_PAWN = "7k/8/8/8/8/8/P7/K7 w - - 0 1"
ASKED = {
    "gain": (FORK, "Nc7+", {"gain": 2}),
    "only": (FORK, None, {"gain": 2, "within": 2, "only": True}),
    "no gain": (FORK, None, {"gain": 2, "within": 1}),
    "cooked mate": (TWO_MATES, None, {"mate": 1, "only": True}),
    "cooked gain": (TWO_CAPTURES, "Nxd5", {"gain": 5, "within": 1, "only": True}),
    "mating line": (SMOTHERED, "Qg8+ Rxg8 Nf7#", {"mate": 2}),
    "free line": (SMOTHERED, "Qg8+ Rxg8 Nf7#", {}),
    "gaining line": (FORK, "Nc7+ Kd7 Nxa8", {"gain": 6}),
    "bad line": (SMOTHERED, "Qg8+ Rxg8 Nf5", {"mate": 2}),
    "misses": (LONE_PAWN, "a3", {"gain": 2, "within": 3}),
    "allows": ("r5k1/5ppp/8/8/8/8/5PPP/6K1 w - - 0 1", "Kh1", {}),
    "illegal": (FORK, "Nc6", {}),
    "no mate": (LONE_PAWN, None, {"mate": 1}),
    "game over": ("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", None, {}),
}
ANY_ANSWER = {"move": "h2h3", "san": "h3", "line": ["h2h3"], "mate_in": None}


@cache
def found(name):
    fen, answer, question = ASKED[name]
    options = question | {"max_nodes": 20_000}
    return check("chess", fen, answer, **options) if answer else solve("chess", fen, **options)


def judged(name, question=None, certificate=None, **answer):
    """The verdict on a sound result, with these fields changed."""
    result = found(name)
    return checking.verify(
        ChessProblem(**result.problem | (question or {})),
        answer.get("whole", result.answer and result.answer | answer),
        result.certificate | (certificate or {}),
    )


def after(fen, *line):
    board = chess.Board(fen)
    for move in line:
        board.push_uci(move)
    return board


def denial(fen, move, defence, **question):
    answer = answer_of(fen, move, *defence[0])
    certificate = {"kind": "misses", "defence": defence}
    return checking.verify(ChessProblem(fen=fen, **question), answer, certificate)


def last_move_refuted(fen, line, **question):
    *before, last = line.split()
    answer = answer_of(after(fen, *before).fen(), last)
    move = {"ply": len(before), "answer": answer, "proof": {"kind": "misses", "defence": [{}]}}
    certificate = {"kind": "bad_line", "moves": [move]}
    problem = ChessProblem(fen=fen, **question)
    return checking.verify(problem, answer_of(fen, *before, last), certificate)


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("gain", Solved, "; asked for a gain of 2. Pieces count 1, 3, 3, 5 and 9"),
        ("only", Solved, "; asked for a gain of 2 within 2; asked for the only such move. "),
        ("no gain", NoSolution, "White cannot force a gain of 2 points or mate in 1 move or"),
        ("cooked mate", Gap, "There is no single key"),
        ("cooked gain", Refuted, "both Nxd5 and Rxd5 force a gain of 5 points"),
        ("mating line", Solved, "in the line also forces mate in time. "),
        ("free line", Solved, "in the line also forces mate. "),
        ("gaining line", Solved, "later moves in the line, up to the gain, still force it. "),
        ("bad line", Refuted, "After 1. Qg8+ Rxg8, Nf5 does not force mate in 1 move"),
        ("misses", Refuted, "a3 does not force a gain of 2 points or mate in 3 moves"),
        ("allows", Refuted, "Kh1 allows Ra1#"),
    ],
)
def test_the_sound_result_and_its_claim(name, kind, words):
    assert isinstance(judged(name), kind)
    assert words in judged(name).claim


def test_a_bad_line_is_named_by_its_bad_move():
    assert judged("bad line").text.startswith("Nf5 (1. Qg8+")


@pytest.mark.parametrize("name", [name for name in ASKED if "cooked" not in name])
def test_an_answer_is_needed_or_else_forbidden(name):
    assert judged(name, whole=None if found(name).answer else ANY_ANSWER).code == "wrong_kind"


@pytest.mark.parametrize(
    ("name", "question", "code"),
    [
        ("only", {"only": False}, "wrong_kind"),
        ("cooked mate", {"only": False}, "wrong_kind"),
        ("no gain", {"within": None}, "wrong_kind"),
        ("no gain", {"within": 2}, "plan_too_short"),
        ("allows", {"gain": 2}, "wrong_kind"),
        ("misses", {"within": None}, "no_mate_asked"),
        ("cooked gain", {"gain": 10}, "no_gain"),
    ],
)
def test_a_proof_does_not_carry_over_to_another_question(name, question, code):
    assert judged(name, question).code == code


@pytest.mark.parametrize(
    ("name", "answer", "code"),
    [
        ("gain", {"san": "Nd6+"}, "answer_disagrees"),
        ("gain", {"line": ["b5c7", "e8d7"]}, "wrong_line"),
        ("cooked gain", {"move": "h2h3"}, "answer_disagrees"),
        ("mating line", {"san": "Qb8+"}, "answer_disagrees"),
        ("bad line", {"san": "Qb8+"}, "answer_disagrees"),
        ("bad line", {"line": ["b3g8", "a8g8", "h6f7"]}, "wrong_line"),
    ],
)
def test_a_proof_does_not_vouch_for_another_answer(name, answer, code):
    assert judged(name, **answer).code == code


def test_a_line_is_not_proved_by_a_refutation_of_its_last_move():
    moves = [found("mating line").certificate["moves"][0], *found("bad line").certificate["moves"]]
    line = found("bad line").answer["line"]
    assert judged("mating line", None, {"moves": moves}, line=line).code == "wrong_kind"


def test_a_bad_line_has_one_refuted_move_after_its_first():
    [bad] = found("bad line").certificate["moves"]
    assert judged("bad line", None, {"moves": [bad, bad]}).code == "wrong_line"
    assert last_move_refuted(FORK, "h2h3", gain=2, within=1).code == "wrong_line"


@pytest.mark.parametrize(
    ("fen", "line", "question", "code"),
    [
        (LOOSE_QUEEN, "d1d8 h8g7 h2h3", {"gain": 10, "within": 2}, None),
        (LOOSE_QUEEN, "d1d8 h8g7 h2h3", {"gain": 9, "within": 2}, "wrong_kind"),
        (LOOSE_QUEEN, "d1d8 h8g7 h2h3", {"gain": 10, "within": 1}, "wrong_kind"),
        (
            "7k/8/8/8/7n/6P1/8/R3K3 w - - 0 1",
            "g3h4 h8g7 a1a6 g7h7 a6h6 h7h6 h4h5",
            {"gain": 3, "within": 4},
            "wrong_kind",
        ),
    ],
    ids=["short of the gain", "with it in hand", "past the bound", "after it was made"],
)
def test_only_a_move_that_answers_the_question_can_be_refuted(fen, line, question, code):
    assert getattr(last_move_refuted(fen, line, **question), "code", None) == code


@pytest.mark.parametrize(("gain", "code"), [(6, None), (7, "wrong_line")])
def test_a_line_may_give_back_what_it_won_above_the_gain(gain, code):
    line = ["b5c7", "e8d7", "c7a8", "d7c8", "h2h3", "c8b7", "h3h4", "b7a8", "h4h5"]
    assert getattr(judged("gaining line", {"gain": gain}, line=line), "code", None) == code


def test_a_line_may_give_the_gain_back_to_mate():
    result = check("chess", BACK_RANK, "Qxd8+ Rxd8", gain=6, max_nodes=8_000)
    answer = result.answer | {"line": ["d2d8", "c8d8", "d1d8"]}
    verdict = checking.verify(ChessProblem(**result.problem), answer, result.certificate)
    assert isinstance(verdict, Solved)


@pytest.mark.parametrize(("line", "code"), [(["b5c7"], "drawn"), (["b5c7", "e8d7"], "no_gain")])
def test_a_repetition_stops_a_gain(line, code):
    repeated = [after(FORK, *line).epd()]
    assert judged("gain", {"repeated": repeated}).code == code
    defence = [{"e8d7": 1}, {}] if line[1:] else [{}]
    assert isinstance(denial(FORK, "b5c7", defence, gain=2, within=2, repeated=repeated), Refuted)


def test_a_mate_on_the_fiftieth_move_is_a_gain():
    fen = "7k/8/6K1/8/8/8/8/R7 w - - 99 80"
    certificate = {"kind": "gain", "points": 2, "attack": [{"a1a8": 1}, {}]}
    verdict = checking.verify(ChessProblem(fen=fen, gain=2), answer_of(fen, "a1a8"), certificate)
    assert isinstance(verdict, Solved)


@pytest.mark.parametrize(
    ("fen", "defence", "within", "code"),
    [
        (LONE_PAWN, [{"h8g8": 1}, {}], 2, None),
        (LONE_PAWN, [{"h8g8": 1}, {}], 1, "plan_too_long"),
        (LONE_PAWN, [{"h8g8": 1}, {}, {}], 2, "unused_step"),
        (LONE_PAWN, [{"h8g8": 1}, {"a3a5": 2}, {}], 2, "illegal_move"),
        ("7k/5Q2/8/8/8/8/P7/K7 w - - 0 1", [{}], 2, None),
    ],
)
def test_the_shape_of_a_defence(fen, defence, within, code):
    assert getattr(denial(fen, "a2a3", defence, gain=2, within=within), "code", None) == code


@pytest.mark.parametrize(
    ("fen", "move", "gain", "left"),
    [
        (LOOSE_QUEEN, "d1d8", 9, 1),
        (LOOSE_QUEEN, "d1d8", 10, 0),
        ("7k/P7/8/8/8/8/8/K7 w - - 0 1", "a7a8q", 8, 1),
        ("7k/8/4p3/3n4/8/8/8/K2R4 w - - 0 1", "d1d5", 3, 0),
    ],
)
def test_only_a_check_that_reaches_the_gain_uses_no_move(fen, move, gain, left):
    assert ChessProblem(fen=fen, gain=gain, within=1).after([move]).within == left
    verdict = denial(fen, move, [{}], gain=gain, within=1)
    assert getattr(verdict, "code", None) == ("plan_too_short" if left else None)


def test_a_check_that_takes_nothing_uses_a_move_even_with_the_gain_in_hand():
    line = ["d1d8", "h8g7", "d8d7"]
    problem = ChessProblem(fen=LOOSE_QUEEN, gain=9, within=3, only=True)
    assert ChessProblem(fen=LOOSE_QUEEN, mate=3).after(line).mate == 1
    assert (problem.after(line).within, problem.after(line).only) == (2, False)
    walk = checking.GainWalk(problem.after(line[:2]), [{}], 0)
    assert walk.denies(chess.Move.from_uci(line[2]), 1) is walk


@pytest.mark.parametrize(
    ("limit", "value", "code"),
    [("MAX_POSITIONS", 8, "too_large"), ("MAX_MATE", 1, "too_large"), ("MAX_MATE", 2, None)],
)
def test_a_gain_that_is_too_large_to_play_out_is_not_judged(monkeypatch, limit, value, code):
    found("gain")
    monkeypatch.setattr(checking, limit, value)
    assert getattr(judged("gain"), "code", None) == code


def test_a_problem_stores_no_option_that_was_not_given():
    assert [*ChessProblem(fen=FORK).model_dump()] == ["id", "fen", "mate", "repeated"]
    assert ChessProblem(fen=FORK, guessed_move="Ke8").model_dump()["guessed_move"] == "Ke8"
