"""What people hand in: only moves, whole lines, puzzle sets and pasted positions."""

import copy

import chess.pgn
import pytest

from reason_tree import check, solve, verify
from reason_tree.contract import InputError, Rejected
from reason_tree_adapters.chess import Options, domain
from reason_tree_verifiers.chess.problem import ChessProblem
from reason_tree_verifiers.chess.verify import verifier

SMOTHERED = "r6k/6pp/7N/8/8/1Q6/8/6K1 w - - 0 1"
THREE_KEYS = "k7/8/2K5/8/8/8/8/6Q1 w - - 0 1"
FORK = "q3k3/8/8/1N6/8/8/7P/4K3 w - - 0 1"
LINE = "1. Qg8+ Rxg8 2. Nf7#"


def rejection(result, answer=None, certificate=None, **question):
    problem = ChessProblem(**result.problem | question)
    verdict = verifier.verify(problem, answer or result.answer, certificate or result.certificate)
    assert isinstance(verdict, Rejected)
    return verdict.code


@pytest.mark.parametrize(
    ("fen", "question"), [(SMOTHERED, {"mate": 2}), (FORK, {"gain": 2, "within": 2})]
)
def test_an_only_move_is_verified_and_needs_every_defence(fen, question):
    result = solve("chess", fen, only=True, max_nodes=40_000, **question)
    assert (result.outcome, verify(result).status) == ("solved", "confirmed")
    spoiled = copy.deepcopy(result.certificate)
    spoiled["defences"].popitem()
    assert rejection(result, certificate=spoiled) == "unanswered"
    assert rejection(result, certificate=result.certificate["key"]) == "wrong_kind"


def test_a_cook_refutes_an_answer_and_leaves_the_problem_underdetermined():
    assert check("chess", THREE_KEYS, answer="Qb1", mate=2, only=True).outcome == "refuted"
    assert solve("chess", THREE_KEYS, mate=2, only=True).label == "underdetermined"


def test_a_cook_cannot_be_hidden_behind_a_defence():
    result = check("chess", THREE_KEYS, answer="Qb1", mate=2)
    others = {move.uci() for move in chess.Board(THREE_KEYS).legal_moves} - {"g1b1"}
    defences = {"g1g7": [{"a8b8": 1}, {}]} | {move: [{}] for move in others - {"g1g7"}}
    forged = {"kind": "only", "key": result.certificate, "defences": defences}
    assert rejection(result, certificate=forged, only=True) == "is_mate"


def test_a_cook_must_be_another_move_and_in_time():
    result = check("chess", THREE_KEYS, answer="Qb1", mate=2, only=True)
    twice = result.certificate | {"cook": result.certificate["attack"]}
    assert rejection(result, certificate=twice) == "no_cook"
    assert rejection(result, mate=1) == "mate_too_slow"


def test_the_tree_does_not_imply_an_only_move():
    assert "not ruled out" in solve("chess", THREE_KEYS, mate=2).model_dump_json()


@pytest.mark.parametrize("mate", [2, None])
@pytest.mark.parametrize(
    "line", [LINE, "Qg8+ Rxg8 Nf7#", "b3g8 a8g8 h6f7", "1.Qg8+! {a gift} 1...Rxg8 2.Nf7# 1-0"]
)
def test_a_whole_line_is_verified(line, mate):
    result = check("chess", SMOTHERED, answer=line, mate=mate)
    assert (result.outcome, result.answer["line"]) == ("solved", ["b3g8", "a8g8", "h6f7"])
    assert not result.warnings


@pytest.mark.parametrize(
    ("line", "claim"),
    [
        ("1. Qg8+ Rxg8 2. Nxg8", "After 1. Qg8+ Rxg8, Nxg8 does not force mate in 1 move"),
        ("1. Qg8+ Kxg8 2. Nf7", "After 1. Qg8+, Kxg8 is illegal"),
        ("1. Qg8+ Rxg8 2. Nf7# Kh7", "After 1. Qg8+ Rxg8 2. Nf7#, Kh7 is illegal"),
        ("1. Qb8+ Rxb8 2. Nf7+", "Qb8+ does not force mate in 2 moves or fewer: Rxb8 defends"),
    ],
)
def test_a_line_is_refuted_at_its_first_bad_move(line, claim):
    result = check("chess", SMOTHERED, answer=line, mate=2)
    assert result.outcome == "refuted"
    assert result.claim.startswith(claim)


@pytest.mark.parametrize(
    ("line", "within", "outcome"),
    [
        ("1. Nc7+ Kd8 2. Nxa8", 2, "solved"),
        ("1. Nc7+ Kd8 2. Nxa8 Kc8 3. h4", 2, "solved"),
        ("1. Nc7+ Kd8 2. Nxa8 Kc8 3. Qh4", 2, "refuted"),
        ("1. Nc7+ Kd8 2. h3", 2, "refuted"),
        ("1. Nc7+ Kd8 2. h3", None, "unknown"),
    ],
)
def test_a_line_is_held_to_a_gain_until_it_is_reached(line, within, outcome):
    result = check("chess", FORK, answer=line, gain=2, within=within, max_nodes=6_000)
    assert result.outcome == outcome
    assert bool(result.warnings) == line.endswith(" h4")


def test_a_move_after_the_gain_cannot_refute_a_line():
    result = check("chess", FORK, answer="Nc7+ Kd8 h3", gain=2, within=2, max_nodes=6_000)
    late = {"move": "h2h3", "san": "h3", "line": ["h2h3"], "mate_in": None}
    moves = [{"ply": 4, "answer": late, "proof": {"kind": "misses", "defence": [{}]}}]
    answer = result.answer | {"line": ["b5c7", "e8d8", "c7a8", "d8c8", "h2h3"]}
    assert (
        rejection(result, answer, result.certificate | {"moves": moves}, within=3) == "wrong_kind"
    )


def test_each_move_of_a_line_needs_its_own_proof():
    result = check("chess", SMOTHERED, answer=LINE, mate=2)
    wrong = result.answer | {"line": ["b3g8", "a8g8", "h6g8"]}
    assert rejection(result, answer=wrong) == "wrong_line"
    first = result.certificate | {"moves": result.certificate["moves"][:1]}
    assert rejection(result, certificate=first) == "wrong_line"


def test_a_good_move_cannot_pass_for_the_bad_one_of_a_line():
    result = check("chess", SMOTHERED, answer=LINE, mate=2)
    forged = {"kind": "bad_line", "moves": result.certificate["moves"][1:]}
    assert rejection(result, result.answer | {"mate_in": None}, forged) == "wrong_kind"


@pytest.mark.parametrize(
    "text", ["Qg8+ Nf7#", "Qg8+, Nf7+", "Qg8+ then mate", "b3 g8", "b8a8 b3g8 a8g8"]
)
def test_text_that_is_no_line_is_not_refuted(text):
    with pytest.raises(InputError):
        check("chess", SMOTHERED, answer=text, mate=2)


@pytest.mark.parametrize(("answer", "words"), [("Qg8#", "as mate"), ("Qxg8+", "as a capture")])
def test_a_false_mark_gets_a_warning(answer, words):
    result = check("chess", SMOTHERED, answer=answer)
    assert result.outcome == "solved"
    assert words in result.warnings[0]


def test_a_wrong_move_is_explained():
    message = check("chess", SMOTHERED, answer="Qb8+", max_nodes=8_000).reason.message
    assert "loses the queen to Rxb8" in message
    assert "mate in 2" in message


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"{SMOTHERED[:-4]} bm Qg8+ Qb8+; dm 2;\n", [(2, "Qg8+"), (2, "Qb8+")]),
        (f"FEN,answer\n{SMOTHERED},{LINE}\n", [(None, LINE)]),
        (
            "PuzzleId,FEN,Moves\na,1r5k/6pp/7N/8/8/1Q6/8/6K1 b - - 0 1,b8a8 b3g8 a8g8 h6f7\n",
            [(None, "b3g8 a8g8 h6f7")],
        ),
    ],
)
def test_a_row_gives_its_own_answer(tmp_path, content, expected):
    (path := tmp_path / "set.txt").write_text(content)
    pairs = domain.read_answered(str(path), Options())
    assert [(problem.mate, answer) for problem, answer in pairs] == expected


@pytest.mark.parametrize(
    "text",
    [
        SMOTHERED.replace(" ", "_"),
        SMOTHERED.replace(" ", "%20"),
        f"https://lichess.org/analysis/standard/{SMOTHERED.replace(' ', '_')}?color=white",
        f"lichess.org/editor?fen={SMOTHERED.replace(' ', '+')}",
    ],
)
def test_a_fen_is_read_from_an_address(text):
    assert domain.read(text, Options()).fen == SMOTHERED


def test_moves_need_no_numbers():
    numbered = domain.read("1. e4 e5 2. Nf3", Options())
    assert domain.read("e4 e5 Nf3", Options()) == numbered
    assert domain.read("e2e4 e7e5 g1f3", Options()) == numbered


def test_the_pgn_has_every_defence(tmp_path):
    solve("chess", FORK, gain=2, pgn=tmp_path / "proof.pgn", max_nodes=40_000)
    with (tmp_path / "proof.pgn").open() as file:
        game = chess.pgn.read_game(file)
    assert (game.errors, game.board().fen()) == ([], FORK)
    assert [reply.next().san() for reply in game.next().variations] == ["Nxa8"] * 5
