"""`--gain`: what is claimed, against a brute force, and with spoiled certificates."""

import random

import pytest

from chess_domain.helpers import answer_of
from reason_tree import check, solve, verify
from reason_tree.contract import InputError, Refuted, Rejected, Solved
from reason_tree_verifiers.chess.problem import ChessProblem
from reason_tree_verifiers.chess.verify import verifier
from stress.domains.chess import skirmish
from stress.domains.chess.question import Question
from stress.domains.chess.rules import Position

FORK = "q3k3/8/8/1N6/8/8/7P/4K3 w - - 0 1"
FORK_ATTACK = [
    {"b5c7": 1},
    dict.fromkeys(["e8d7", "e8d8", "e8e7", "e8f7", "e8f8"], 2),
    {"c7a8": 3},
    {},
]
QUICK = {"max_nodes": 40_000}


def small_positions(count):
    chance = random.Random(16)
    return [(skirmish(chance), chance.randint(1, 5)) for _ in range(count)]


def by_force(board, points, moves):
    """The question, for a brute force on rules of its own."""
    return Question(Position.read(board.fen()), moves, points)


def verdict(fen, line, certificate, **question):
    return verifier.verify(ChessProblem(fen=fen, **question), answer_of(fen, *line), certificate)


def at_once(fen, move, points):
    certificate = {"kind": "gain", "points": points, "attack": [{move: 1}, {}]}
    return verdict(fen, [move], certificate, gain=points)


@pytest.mark.slow
def test_the_verifier_takes_a_bare_claim_or_denial_only_where_brute_force_does():
    gains = 0
    for board, points in small_positions(60):
        for move in board.legal_moves:
            if board.gives_check(move) and (board.is_capture(move) or move.promotion):
                continue  # It may earn another move, which takes a longer certificate.
            fen, uci = board.fen(), move.uci()
            true = by_force(board, points, 1).forced_by([uci])
            denial = verdict(fen, [uci], {"kind": "misses", "defence": [{}]}, gain=points, within=1)
            assert isinstance(at_once(fen, uci, points), Solved) == true, (fen, uci, points)
            assert isinstance(denial, Refuted) != true, (fen, uci, points)
            gains += true
    assert gains > 5


@pytest.mark.slow
def test_a_gain_in_two_agrees_with_brute_force():
    outcomes = []
    for board, points in small_positions(25):
        forcing = [m for m in board.legal_moves if board.gives_check(m) or board.is_capture(m)]
        for move in forcing[:2] or list(board.legal_moves)[:1]:
            true = by_force(board, points, 2).forced_by([move.uci()])
            asked = {"gain": points, "within": 2, "max_nodes": 20_000}
            outcomes.append(check("chess", board.fen(), answer=move.uci(), **asked).outcome)
            assert outcomes[-1] == ("solved" if true else "refuted"), (board.fen(), move, points)
    assert min(outcomes.count("solved"), outcomes.count("refuted")) > 3


@pytest.mark.slow
def test_an_only_move_agrees_with_brute_force():
    outcomes = []
    for board, points in small_positions(40):
        keys = by_force(board, points, 1).keys()
        for key in keys[:1]:
            asked = {"gain": points, "within": 1, "only": True, "max_nodes": 10_000}
            outcomes.append(check("chess", board.fen(), answer=key, **asked).outcome)
            assert outcomes[-1] == ("solved" if keys == [key] else "refuted"), (board.fen(), key)
    assert {"solved", "refuted"} == set(outcomes)


@pytest.mark.slow
def test_the_verifier_takes_a_bare_only_move_only_where_brute_force_does():
    accepted = []
    for board, points in small_positions(80):
        moves = list(board.legal_moves)
        if any(board.gives_check(m) and (board.is_capture(m) or m.promotion) for m in moves):
            continue  # As above.
        keys = by_force(board, points, 1).keys()
        for key in keys:
            certificate = {
                "kind": "only",
                "key": {"kind": "gain", "points": points, "attack": [{key: 1}, {}]},
                "defences": {move.uci(): [{}] for move in moves if move.uci() != key},
            }
            said = verdict(board.fen(), [key], certificate, gain=points, within=1, only=True)
            accepted.append(isinstance(said, Solved))
            assert accepted[-1] == (keys == [key]), (board.fen(), key, points)
    assert set(accepted) == {True, False}


def test_a_fork_is_verified_with_the_larger_gain():
    result = solve("chess", FORK, gain=2, **QUICK)
    assert result.claim.startswith("Nc7+ wins at least 9 points or mates, in at most 2 moves")
    assert verify(result).status == "confirmed"


def test_without_the_flag_a_fork_is_a_guess_that_names_it():
    result = solve("chess", FORK, max_nodes=5_000)
    assert (result.outcome, result.answer["san"]) == ("unknown", "Nc7+")
    assert "--gain 2" in result.settle[0]


@pytest.mark.parametrize(
    ("answer", "within", "outcome"),
    [
        ("Nc7+", None, "solved"),
        ("Nc7+", 1, "refuted"),
        ("h3", 2, "refuted"),
        ("h3", None, "unknown"),
    ],
)
def test_only_a_bound_lets_a_move_be_refuted(answer, within, outcome):
    result = check("chess", FORK, answer=answer, gain=2, within=within, max_nodes=10_000)
    assert result.outcome == outcome


def test_no_gain_in_time_is_proved_for_every_move():
    result = solve("chess", FORK, gain=2, within=1, **QUICK)
    assert (result.outcome, result.certificate["kind"]) == ("no_solution", "no_gain")


def test_a_mate_counts_as_a_gain():
    result = solve("chess", "5r1k/6pp/7N/3Q4/8/8/8/6K1 w - -", gain=20, **QUICK)
    assert (result.outcome, result.answer["mate_in"]) == ("solved", 2)


@pytest.mark.parametrize("within", [None, 1])
def test_a_mate_in_one_is_checked_as_a_mate(within):
    result = check("chess", "6k1/5ppp/8/8/8/8/8/R3K3 w - -", answer="Ra8#", gain=2, within=within)
    assert (result.outcome, result.answer["mate_in"]) == ("solved", 1)


@pytest.mark.slow
def test_a_gain_that_passes_over_a_mate_gets_a_warning():
    result = check("chess", "6k1/5ppp/8/8/7n/6P1/8/R3K3 w - -", answer="gxh4", gain=3, **QUICK)
    assert result.outcome == "solved"
    assert "prefers Ra8#" in result.warnings[0]


@pytest.mark.parametrize(
    ("fen", "move", "points", "holds"),
    [
        ("7k/8/8/3pP3/8/8/8/K7 w - d6 0 2", "e5d6", 1, True),
        ("8/P6k/8/8/8/8/8/K7 w - - 0 1", "a7a8q", 8, True),
        ("8/P6k/8/8/8/8/8/K7 w - - 0 1", "a7a8q", 9, False),
        ("7k/5n2/8/8/8/8/8/K4Q2 w - - 0 1", "f1f7", 3, False),  # Stalemate.
        ("7k/8/8/8/3q4/8/4N3/1K6 w - - 0 1", "e2d4", 9, False),  # A knight cannot mate.
        ("7k/8/4p3/3n4/8/8/8/K2R4 w - - 0 1", "d1d5", 1, False),  # It is retaken.
        ("7k/8/8/8/1p1n4/8/8/1R2K3 w - - 0 1", "b1b4", 1, False),  # The free move is a fork.
        ("7k/8/8/8/7n/6P1/p7/4K3 w - - 0 1", "g3h4", 3, False),  # Black promotes.
        ("k2r4/8/8/8/3Q4/8/8/7K b - - 0 1", "d8d4", 9, True),
        ("3r3k/8/8/3n4/8/8/K2R4/3R4 w - - 0 1", "d2d5", 3, True),  # The second rook retakes.
        ("7k/8/8/p7/P7/8/8/K5R1 w - - 0 1", "g1g5", 1, False),  # It is not yet in hand.
        ("3rn1k1/5ppp/8/3b4/8/1Q6/5PPP/4R1K1 w - - 0 1", "b3d5", 3, True),  # Retaking allows mate.
        ("1r5k/8/8/8/7n/6P1/5PPP/6K1 w - - 0 1", "g3h4", 3, False),  # The free move mates.
    ],
)
def test_the_terms_of_a_gain(fen, move, points, holds):
    assert isinstance(at_once(fen, move, points), Solved) == holds


@pytest.mark.parametrize(
    ("change", "question", "code"),
    [
        ({"points": 10}, {"gain": 2}, "no_gain"),
        ({"points": 1}, {"gain": 2}, "gain_too_small"),
        ({}, {}, "gain_too_small"),
        ({}, {"gain": 2, "within": 1}, "gain_too_slow"),
        ({}, {"gain": 2, "within": 2, "only": True}, "wrong_kind"),
        ({"attack": [{"b5c7": 1}, {}]}, {"gain": 2}, "no_gain"),
        ({"attack": [{"b5c7": 1}, {"e8d7": 2}, *FORK_ATTACK[2:]]}, {"gain": 2}, "unanswered"),
        ({"attack": [*FORK_ATTACK[:2], {"h2h3": 3}, {}]}, {"gain": 2}, "no_gain"),
        ({"attack": [*FORK_ATTACK[:2], {}]}, {"gain": 2}, "no_gain"),
    ],
)
def test_a_spoiled_gain_is_rejected(change, question, code):
    line, sound = ["b5c7", "e8d7", "c7a8"], {"kind": "gain", "points": 9, "attack": FORK_ATTACK}
    assert isinstance(verdict(FORK, line, sound, gain=2), Solved)
    spoiled = verdict(FORK, line, sound | change, **question)
    assert isinstance(spoiled, Rejected)
    assert spoiled.code == code


@pytest.mark.parametrize(
    ("defence", "code"), [([{}], "plan_too_short"), ([{"e8d7": 1}, {}], "is_gain")]
)
def test_a_false_defence_is_rejected(defence, code):
    certificate = {"kind": "misses", "defence": defence}
    assert verdict(FORK, ["b5c7", *defence[0]], certificate, gain=2, within=2).code == code


@pytest.mark.parametrize(
    "flags", [{"gain": 2, "mate": 2}, {"within": 2}, {"gain": 2, "only": True}]
)
def test_flags_that_ask_no_exact_question_are_refused(flags):
    with pytest.raises(InputError, match="--mate"):
        solve("chess", FORK, **flags)
