"""The chess verifier by itself, on certificates that no search wrote."""

import chess
import pytest
from pydantic import ValidationError

from reason_tree import solve
from reason_tree.contract import CouldNotRun, NoSolution, Refuted, Rejected, Solved
from reason_tree_adapters.chess.notation import LenientChessProblem
from reason_tree_verifiers.chess import verify as verifying
from reason_tree_verifiers.chess.problem import ChessProblem
from reason_tree_verifiers.chess.verify import verify

SMOTHERED = "5r1k/6pp/7N/3Q4/8/8/8/6K1 w - - 0 1"
LADDER = "k7/8/2K5/8/8/8/8/7R w - - {} 90"
CORNER = "1k6/8/1K6/8/8/8/8/7R b - - 0 1"
BACK_RANK = "6k1/5ppp/8/8/8/8/8/R5K1 b - - 0 1"
STALEMATE = "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"
PROMOTION = "8/5P1k/5K2/8/8/8/8/8 w - - 0 1"


def steps(line):
    return [{move: later} for later, move in enumerate(line.split(), 1)] + [{}]


def answer(fen, line, mate_in=None, **changes):
    first = line.split()[0]
    san = chess.Board(fen).san(chess.Move.from_uci(first))
    return {"move": first, "san": san, "line": line.split(), "mate_in": mate_in} | changes


def mates(fen, line, attack=None, changes=None, **problem):
    given = answer(fen, line, (len(line.split()) + 1) // 2) | (changes or {})
    certificate = {"kind": "mate", "attack": attack or steps(line)}
    return verify(LenientChessProblem(fen=fen, **problem), given, certificate)


def no_mate(fen, mate, defence=({},), **problem):
    problem = LenientChessProblem(fen=fen, mate=mate, **problem)
    return verify(problem, None, {"kind": "no_mate", "defence": defence})


def misses(fen, mate, line, defence=None, changes=None, **problem):
    certificate = {"kind": "misses", "defence": defence or steps(line.partition(" ")[2])}
    given = answer(fen, line) | (changes or {})
    return verify(LenientChessProblem(fen=fen, mate=mate, **problem), given, certificate)


def allows(changes=None, **certificate):
    proof = {"kind": "allows", "attack": steps("a1a8"), "instead": "h7h6", "defence": [{}]}
    given = answer(BACK_RANK, "g8h8 a1a8") | (changes or {})
    return verify(LenientChessProblem(fen=BACK_RANK), given, proof | certificate)


def illegal(text, **changes):
    given = {"move": text, "san": None, "line": [], "mate_in": None} | changes
    return verify(LenientChessProblem(fen=SMOTHERED), given, {"kind": "illegal"})


def game_over(fen, given=None):
    return verify(LenientChessProblem(fen=fen), given, {"kind": "game_over"})


def any_reply(fen):
    """Every move, each met by the first legal reply."""
    board, plan = chess.Board(fen), [{}]
    last = board.legal_moves.count() + 1
    for move in list(board.legal_moves):
        board.push(move)
        plan[0][move.uci()] = len(plan)
        plan.append({reply.uci(): last for reply in list(board.legal_moves)[:1]})
        board.pop()
    return [*plan, {}]


SMOTHER = "d5g8 f8g8 h6f7"
CLIMB = "c6b6 a8b8 h1h8"
PAWN = "k7/8/8/8/8/8/7P/7K w - - 0 1"


def test_the_claim_of_a_mate():
    assert mates(SMOTHERED, SMOTHER, mate=2, repeated=[CORNER, CORNER]) == Solved(
        f"Qg8+ forces mate in at most 2 moves, against every defence. Position: {SMOTHERED}; "
        "asked for mate in 2; positions already seen twice: 1.",
        text="Qg8+, mate in 2 (1. Qg8+ Rxg8 2. Nf7#)",
    )


def test_the_claim_of_no_mate():
    assert no_mate(PAWN, 2, any_reply(PAWN)) == NoSolution(
        f"White has no forced mate in 2 moves or fewer. Position: {PAWN}; asked for mate in 2."
    )


def test_the_claim_of_a_missed_mate():
    assert misses(SMOTHERED, 2, "h6f7 h8g8") == Refuted(
        "Nf7+ does not force mate in 2 moves or fewer: Kg8 defends. "
        f"Position: {SMOTHERED}; asked for mate in 2.",
        text="Nf7+ (1. Nf7+ Kg8)",
    )
    assert "or fewer: it is stalemate. " in misses(PROMOTION, 2, "f7f8q").claim
    assert "in 1 move or fewer. Position" in misses(SMOTHERED, 1, "d5g8").claim


def test_the_claim_of_an_allowed_mate():
    assert allows() == Refuted(
        "Kh8 allows Ra8#, which forces mate in at most 1 move; "
        f"after h6, White has no forced mate in 1 or fewer. Position: {BACK_RANK}.",
        text="Kh8 (1... Kh8 2. Ra8#)",
    )


def test_the_claim_of_an_illegal_move():
    assert illegal("Qh4") == Refuted(
        f"Qh4 is illegal: the queen on d5 cannot reach h4. Position: {SMOTHERED}.", text="Qh4"
    )


def test_the_claim_of_a_finished_game():
    assert game_over(STALEMATE).claim.startswith("Black has no legal move, being stalemated")
    assert "being checkmated" in game_over("R6k/8/6K1/8/8/8/8/8 b - -").claim


SEEN = "k7/8/1K6/8/8/8/8/7R b - -"
FORGERIES = {
    ("slower than asked", "mate_too_slow"): lambda: mates(SMOTHERED, SMOTHER, mate=1),
    ("another mate_in", "wrong_mate_in"): lambda: mates(SMOTHERED, SMOTHER, changes={"mate_in": 3}),
    ("a short line", "wrong_line"): lambda: mates(SMOTHERED, SMOTHER, changes={"line": ["d5g8"]}),
    ("a line off the plan", "wrong_line"): lambda: mates(
        SMOTHERED, SMOTHER, changes={"line": ["d5g8", "h8g8", "h6f7"]}
    ),
    ("another SAN", "answer_disagrees"): lambda: mates(SMOTHERED, SMOTHER, changes={"san": "Qg8#"}),
    ("a line for another move", "answer_disagrees"): lambda: mates(
        SMOTHERED, SMOTHER, changes={"move": "d5d1", "san": "Qd1"}
    ),
    ("SAN for UCI", "illegal_move"): lambda: mates(SMOTHERED, SMOTHER, changes={"move": "Qg8+"}),
    ("an attack that stalemates", "not_mate"): lambda: mates(PROMOTION, "f7f8q"),
    ("an empty attack", "not_mate"): lambda: mates(SMOTHERED, "d5g8", [{}]),
    ("a step that loops", "bad_step"): lambda: mates(SMOTHERED, "d5g8", [{"d5g8": 1}, {"f8g8": 1}]),
    ("a step past the end", "bad_step"): lambda: mates(
        SMOTHERED, "d5g8", [{"d5g8": 1, "d5d1": 2}, {}]
    ),
    ("a spare attacking step", "unused_step"): lambda: mates(
        SMOTHERED, SMOTHER, [*steps(SMOTHER), {}]
    ),
    ("a spare defending step", "unused_step"): lambda: no_mate(SMOTHERED, 1, [{}, {}]),
    ("an illegal reply", "illegal_move"): lambda: mates(SMOTHERED, "d5g8 h8g8 h6f7"),
    ("a move after mate", "illegal_move"): lambda: mates(SMOTHERED, f"{SMOTHER} h8h7"),
    ("two attacking moves", "several_moves"): lambda: mates(
        SMOTHERED, SMOTHER, [{"d5g8": 1, "d5d1": 1}, *steps(SMOTHER)[1:]]
    ),
    ("a reply left out", "unanswered"): lambda: mates(SMOTHERED, "h6f7 h8g8 f7h6"),
    ("the fifty-move rule", "drawn"): lambda: mates(LADDER.format(98), CLIMB),
    ("a third repetition", "drawn"): lambda: mates(LADDER.format(0), CLIMB, repeated=[SEEN]),
    ("insufficient material", "drawn"): lambda: mates(PROMOTION, "f7f8n"),
    ("the attacker is mated", "not_mate"): lambda: mates(
        "2r5/8/8/8/8/8/p2Q2PP/k6K w - -", "d2c1 c8c1"
    ),
    ("no mate was asked for", "no_mate_asked"): lambda: no_mate(SMOTHERED, None),
    ("an empty defence", "plan_too_short"): lambda: no_mate(SMOTHERED, 2),
    ("an en passant mate overlooked", "is_mate"): lambda: no_mate(
        "5Kbr/7k/7p/6pP/7N/8/8/8 w - g6", 1
    ),
    ("a last move that mates", "is_mate"): lambda: misses(SMOTHERED, 2, "d5g8 f8g8"),
    ("a mate called a miss", "is_mate"): lambda: misses(
        "6k1/5ppp/8/8/8/8/8/R5K1 w - - 99 90", 1, "a1a8"
    ),
    ("a defence that stops early", "plan_too_short"): lambda: misses(SMOTHERED, 2, "d5g8"),
    ("a defence past the bound", "plan_too_long"): lambda: misses(SMOTHERED, 1, "d5g8 f8g8"),
    ("two defending moves", "several_moves"): lambda: misses(
        SMOTHERED, 2, "h6f7 h8g8", [{"h8g8": 1, "f8f7": 1}, {}]
    ),
    ("an attacking move left out", "unanswered"): lambda: no_mate(
        PAWN, 2, [{"h1g1": 1, "h1g2": 1, "h2h3": 1}, {}]
    ),
    ("a miss with a mate_in", "wrong_mate_in"): lambda: misses(
        SMOTHERED, 1, "d5g8", changes={"mate_in": 2}
    ),
    ("a miss with a short line", "wrong_line"): lambda: misses(
        SMOTHERED, 2, "h6f7 h8g8", changes={"line": ["h6f7"]}
    ),
    ("a miss with a long line", "wrong_line"): lambda: misses(
        SMOTHERED, 1, "d5g8", changes={"line": ["d5g8", "a", "b"]}
    ),
    ("an illegal alternative", "illegal_move"): lambda: allows(instead="g8g7"),
    ("an alternative that is mated too", "is_mate"): lambda: allows(instead="g8h8"),
    ("another mating reply", "wrong_line"): lambda: allows({"line": ["g8h8", "a1a7"]}),
    ("a blunder with a mate_in", "wrong_mate_in"): lambda: allows({"mate_in": 1}),
    ("a legal move called illegal", "legal_move"): lambda: illegal("d5g8"),
    ("words for a move", "not_a_move"): lambda: illegal("resigns"),
    ("an illegal move with its mark", "not_a_move"): lambda: illegal("Qh4+"),
    ("an illegal move with a SAN", "answer_disagrees"): lambda: illegal("Qh4", san="Qh4"),
    ("a game that goes on", "game_not_over"): lambda: game_over(SMOTHERED),
    ("a finished game with an answer", "wrong_kind"): lambda: game_over(
        STALEMATE, answer(SMOTHERED, "d5g8")
    ),
}


@pytest.mark.parametrize(("forgery", "code"), FORGERIES)
def test_a_forgery_is_rejected_by_its_flaw(forgery, code):
    verdict = FORGERIES[forgery, code]()
    assert isinstance(verdict, Rejected) and verdict.code == code


def test_a_rejection_gives_the_line_that_leads_to_the_flaw():
    assert mates(SMOTHERED, "h6f7 h8g8 f7h6").reason == "after 1. Nf7+, Rxf7 is not answered"
    assert mates(SMOTHERED, "d5g8", [{}]).reason.startswith("at the start, ")


def test_the_line_shown_is_a_longest_defence():
    fen = "4QN2/5K2/8/7k/8/8/8/8 w - -"
    attack = [{"e8a4": 1}, {"h5g5": 2, "h5h6": 5}, {"f8g6": 3}, {"g5f5": 4, "g5h5": 5, "g5h6": 5}]
    attack += [{"a4f4": 6}, {"a4h4": 6}, {}]
    assert isinstance(mates(fen, "e8a4 h5g5 f8g6 g5h5 a4h4", attack), Solved)
    assert mates(fen, "e8a4 h5h6 a4h4", attack, {"mate_in": 3}).code == "wrong_line"
    before = "4QN2/5K2/7k/8/8/8/8/8 b - -"
    proof = {"kind": "allows", "attack": attack, "instead": "h6g5", "defence": [{}]}
    short = answer(before, "h6h5 e8a4 h5h6 a4h4")
    assert verify(LenientChessProblem(fen=before), short, proof).code == "wrong_line"


def test_white_can_allow_mate_too():
    fen = chess.Board(BACK_RANK).mirror().fen()
    proof = {"kind": "allows", "attack": steps("a8a1"), "instead": "h2h3", "defence": [{}]}
    assert (
        "Black has no"
        in verify(LenientChessProblem(fen=fen), answer(fen, "g1h1 a8a1"), proof).claim
    )


def test_a_position_that_two_lines_reach_is_played_once(monkeypatch):
    played, listing = [], verifying.PlanWalk._moves

    def counted(walk, step, choosing):
        played.append(walk.board.fen())
        return listing(walk, step, choosing)

    monkeypatch.setattr(verifying.PlanWalk, "_moves", counted)
    attack = [{"g5e5": 1}, {"f7f6": 4, "f7f8": 2}, {"h7h8q": 3}, {"f8f7": 6}, {"h7h8q": 5}]
    attack += [{"f6f7": 6}, {"h8g7": 7}, {}]
    verdict = mates("8/5k1P/7K/6R1/8/8/8/8 w - -", "g5e5 f7f6 h7h8q f6f7 h8g7", attack)
    assert isinstance(verdict, Solved) and len(played) == len(set(played)) == 7
    played.clear()
    # The two pawns' moves reach one position in either order.
    fen = "k7/8/8/8/8/8/P6P/7K w - -"
    certificate = solve("chess", fen, mate=3).certificate
    played.clear()
    assert isinstance(no_mate(fen, 3, certificate["defence"]), NoSolution)
    assert len(played) == len(set(played))


def test_no_draw_is_claimed_before_the_first_move_or_against_mate():
    mate_in_one = "6k1/5ppp/8/8/8/8/8/R5K1 w - - 120 90"
    assert isinstance(mates(LADDER.format(97), CLIMB, repeated=[SMOTHERED]), Solved)
    assert isinstance(mates(mate_in_one, "a1a8", repeated=[mate_in_one]), Solved)
    assert isinstance(no_mate(mate_in_one, 1, repeated=[mate_in_one]), Rejected)


def test_a_draw_is_a_defence():
    assert isinstance(misses(LADDER.format(99), 2, "c6b6"), Refuted)
    assert isinstance(misses(LADDER.format(0), 2, "c6b6", repeated=[SEEN]), Refuted)
    assert isinstance(no_mate("k7/8/8/8/8/8/8/KN6 w - -", 9), NoSolution)


def test_a_side_that_cannot_move_has_no_mate():
    assert isinstance(no_mate(STALEMATE, 3), NoSolution)
    assert isinstance(no_mate("R6k/8/6K1/8/8/8/8/8 b - -", 3), NoSolution)


@pytest.mark.parametrize(
    "fen",
    [
        "5k2/8/8/8/8/8/8/4K2R w K -",
        "8/8/8/R2pP2k/8/8/8/4K3 w - d6",
        "6k1/8/8/2Pp4/8/8/B7/K7 w - d6",
        "4k3/1P6/8/8/4N3/8/1B6/K3R3 w - -",
        "4k3/8/8/8/6N1/8/8/KB5R w - -",
    ],
)
def test_no_check_is_overlooked_as_a_last_move(fen):
    for board in (chess.Board(fen), chess.Board(fen).mirror()):
        assert set(filter(board.gives_check, board.legal_moves)) <= set(verifying._may_check(board))


def test_positions_differ_by_turn_rights_and_a_possible_en_passant():
    fens = [
        f"r3k3/8/8/2pPp3/8/8/8/4K3 {rest}"
        for rest in ("w q c6", "w q e6", "w q -", "w - -", "b q -")
    ]
    fens += ["r3k3/8/8/2pPP3/8/8/8/4K3 w q -", "r3k3/8/8/2pP1p2/8/8/8/4K3 w q -"]
    assert len({verifying._identity(chess.Board(fen)) for fen in fens}) == len(fens)
    passed, plain = (chess.Board(f"4k3/8/8/p7/8/8/8/4K3 w - {square}") for square in ("a6", "-"))
    assert verifying._identity(passed) == verifying._identity(plain)


@pytest.mark.parametrize(
    ("limit", "enough", "verdict"),
    [
        ("MAX_MATE", 2, lambda: mates(SMOTHERED, SMOTHER)),
        ("MAX_POSITIONS", 6, lambda: no_mate(PAWN, 2, any_reply(PAWN))),
    ],
)
def test_a_certificate_past_a_limit_gets_no_verdict(monkeypatch, limit, enough, verdict):
    monkeypatch.setattr(verifying, limit, enough)
    assert isinstance(verdict(), Solved | NoSolution)
    monkeypatch.setattr(verifying, limit, enough - 1)
    assert isinstance(verdict(), CouldNotRun) and verdict().code == "too_large"


@pytest.mark.parametrize(
    ("fen", "fault"),
    [
        ("8/8/8/8/8/8/8/K7 w - -", "': Black has no king"),
        ("k7/8/8/8/8/8/8/K7 w KQ -", "': a castling right has no king and rook .* none\\) "),
        ("1r2k3/8/8/8/8/8/8/1R2K3 w Qq -", "Chess960"),
        ("k6R/8/8/8/8/8/8/K7 w - -", "': the side that is not to move is in check "),
        ("k7/8/8/8/8/8/8/K6R w - - 150 200", "seventy-five"),
        ("k7/8/8/8/8/8/8/K6R", "whose move"),
        ("4k2r/8/8/8/8/8/8/R3K3 w", "who may castle; add Qk, or -"),
        ("k7/8/8/8/8/8/K6R w - -", "not a FEN"),
        (SMOTHERED + "0" * 200, "too long"),
    ],
)
def test_a_position_that_is_impossible_or_unclear_is_refused(fen, fault):
    with pytest.raises(ValidationError, match=fault):
        LenientChessProblem(fen=fen)


@pytest.mark.parametrize(
    "fen", ["r6k/6pp/7N/8/8/1Q6/8/6K1 w", "4k2r/8/8/8/8/8/8/R3K3 w -", SMOTHERED.ljust(300)]
)
def test_what_a_fen_may_leave_out(fen):
    assert LenientChessProblem(fen=fen).fen.endswith(" w - - 0 1")


@pytest.mark.parametrize(
    "given", [{"fen": SEEN}, {"fen": f"{SEEN} 0"}, {"fen": CORNER, "repeated": [CORNER]}]
)
def test_the_verifier_fills_in_no_field_of_a_fen(given):
    with pytest.raises(ValidationError):
        ChessProblem(**given)


def test_the_longest_fen():
    assert ChessProblem(fen=SMOTHERED.ljust(200)).fen == SMOTHERED
    with pytest.raises(ValidationError, match="too long"):
        ChessProblem(fen=SMOTHERED.ljust(201))
