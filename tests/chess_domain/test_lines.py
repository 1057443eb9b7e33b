"""A line is held to the question to its end, and a wrong move is explained."""

import io

import chess.pgn
import pytest

from reason_tree import Scorer, check, solve, verify
from reason_tree.contract import InputError
from reason_tree_adapters.chess import Options, domain, export
from reason_tree_verifiers.chess.problem import ChessProblem
from reason_tree_verifiers.chess.verify import verifier

SMOTHERED = "r6k/6pp/7N/8/8/1Q6/8/6K1 w - - 0 1"
FORK = "q3k3/8/8/1N6/8/8/7P/4K3 w - - 0 1"
BACK_RANK = "2rq2k1/5ppp/8/8/8/8/3Q1PPP/3R2K1 w - - 0 1"
ROOK_ENDING = "7k/8/5K2/8/8/8/8/R7 w - - 0 1"
QUICK = {"max_nodes": 8_000}


@pytest.fixture(scope="module")
def only_fork():
    return solve("chess", FORK, gain=2, within=2, only=True, max_nodes=20_000)


@pytest.mark.parametrize(
    ("last", "within", "outcome"),
    [("Kf1", None, "unknown"), ("Kf1", 2, "refuted"), ("Rxd8#", 1, "solved")],
)
def test_a_capture_that_is_retaken_does_not_end_the_question(last, within, outcome):
    result = check("chess", BACK_RANK, f"Qxd8+ Rxd8 {last}", gain=2, within=within, **QUICK)
    assert result.outcome == outcome


@pytest.mark.parametrize(("last", "code"), [("g1f1", "wrong_line"), ("d1d8", None)])
def test_proofs_may_stop_early_only_if_the_line_ends_with_the_gain(last, code):
    result = check("chess", BACK_RANK, "Qxd8+ Rxd8", gain=2, **QUICK)
    answer = result.answer | {"line": ["d2d8", "c8d8", last]}
    verdict = verifier.verify(ChessProblem(**result.problem), answer, result.certificate)
    assert getattr(verdict, "code", None) == code


def test_a_line_that_gives_the_gain_back_is_not_verified():
    fen = "r2q2k1/5ppp/2r5/3N4/8/8/5PPP/2RQ2K1 w - -"
    result = check("chess", fen, "1. Rxc6 Qe8 2. Qe2 Qxe2", gain=2, **QUICK)
    assert (result.outcome, result.reason.code) == ("unknown", "seems_wrong")
    assert "Qe2 loses the queen to Qxe2" in result.reason.message


def test_the_line_of_a_move_that_seems_wrong_ends_where_the_piece_is_lost():
    result = check("chess", SMOTHERED, "Qb8+", **QUICK)
    assert "loses the queen to Rxb8 (1. Qb8+ Rxb8). " in result.reason.message


def test_a_line_cannot_mate_through_a_threefold_repetition():
    line = "1. Kg6 Kg8 2. Kf6 Kh8 3. Kg6 Kg8 4. Kf6 Kh8 5. Kg6 Kg8 6. Ra8#"
    result = check("chess", ROOK_ENDING, line, mate=8)
    assert (result.outcome, result.certificate["moves"][0]["ply"]) == ("refuted", 6)


@pytest.mark.slow
def test_with_no_question_a_later_move_that_allows_mate_is_refuted():
    fen = "r1bqkbnr/pppp1ppp/2n5/4p3/2B1P3/8/PPPP1PPP/RNBQK1NR b KQkq - 0 3"
    result = check("chess", fen, "3... Bc5 4. Qh5 Nf6 5. Qxf7#", max_nodes=30_000)
    assert result.claim.startswith("After 3... Bc5 4. Qh5, Nf6 allows Qxf7#")
    assert verify(result).status == "confirmed"


@pytest.mark.parametrize(
    ("fen", "move", "explanation"),
    [
        (SMOTHERED, "Qb8+", "Qb8+ misses mate in 2 and loses the queen to Rxb8 (1. Qb8+ Rxb8)."),
        (
            "8/5P1k/5K2/8/8/8/8/8 w - -",
            "f8=Q",
            "f8=Q misses mate in 2 and gives stalemate (1. f8=Q).",
        ),
        ("3r3k/2q3pp/8/8/8/8/3R2PP/3R3K w - -", "Rxd8+", None),  # A trade, with no mate to miss.
    ],
)
def test_a_refuted_move_is_explained(fen, move, explanation):
    result = check("chess", fen, move, mate=2 if explanation else 1)
    assert (result.outcome, result.details.get("explanation")) == ("refuted", explanation)


def test_the_line_of_a_loss_ends_where_the_piece_is_lost():
    result = check("chess", FORK, "Na7", gain=2, within=2, **QUICK)
    assert result.details["explanation"].endswith("loses the knight to Qxa7 (1. Na7 Qxa7).")


def test_a_scorers_feedback_leads_with_the_explanation_and_keeps_the_key_back():
    feedback = Scorer("chess", mate=2)(SMOTHERED, "Qb8+").feedback
    assert feedback.startswith("Qb8+ misses mate in 2 and loses the queen to Rxb8")
    assert "Qg8" not in feedback


@pytest.mark.parametrize(
    "line",
    ["1 Qg8+ Rxg8 2 Nf7#", "Qg8+ -> Rxg8 -> Nf7#", "1. Qg8+ ! (1. Qb8+ (1. h3)) Rxg8 2. Nf7#"],
)
def test_a_line_as_books_and_programs_write_it(line):
    assert check("chess", SMOTHERED, line, mate=2).answer["line"] == ["b3g8", "a8g8", "h6f7"]


def test_a_line_may_be_a_list_of_moves():
    assert check("chess", SMOTHERED, ["Qg8+", "Rxg8", "Nf7#"], mate=2).outcome == "solved"


def test_a_second_thought_in_brackets_is_no_variation():
    with pytest.raises(InputError):
        check("chess", SMOTHERED, "Qb8+ (1. Qg8+ is better)", mate=2)


@pytest.mark.parametrize("header", ["", "FEN\n"])
def test_a_file_may_hold_addresses(read, header):
    address = f"https://lichess.org/analysis/{SMOTHERED.replace(' ', '_')}"
    assert [each.fen for each in read("links.txt", f"{header}{address}\n")] == [SMOTHERED]


def test_a_file_may_hold_moves_with_no_numbers(read):
    assert read("game.txt", "e4 e5\nNf3\n") == [domain.read("1. e4 e5 2. Nf3", Options())]


def test_an_address_with_no_position_in_it_is_refused():
    with pytest.raises(InputError, match="copy the FEN"):
        domain.read("https://lichess.org/training/03mXu", Options())


def test_the_pgn_of_an_only_move_has_every_other_move_and_its_defence(only_fork):
    game = chess.pgn.read_game(io.StringIO(export.proof_as_pgn(only_fork)))
    key, *others = game.variations
    assert (game.errors, key.san(), len(others)) == ([], "Nc7+", 12)
    assert all(other.nags == {chess.pgn.NAG_MISTAKE} and other.next() for other in others)


def test_a_gain_is_drawn_with_its_line_its_material_and_its_rivals(only_fork):
    _, end, material, rivals = domain.picture(only_fork, None)
    assert end.title.endswith("Nxa8. White is 9 points up on the start")
    assert [row[-1] for row in material.rows] == ["Black, by 5", "White, by 4"]
    assert sum(len(moves.split(", ")) for moves, _ in rivals.rows) == 12
