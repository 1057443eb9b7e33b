"""The chess verifier by itself, on certificates that no search wrote."""

import chess
import pytest
from pydantic import ValidationError

from reason_tree import solve
from reason_tree.contract import CouldNotRun, NoSolution, Refuted, Rejected, Solved
from reason_tree_verifiers.chess import plans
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
    return verify(ChessProblem(fen=fen, **problem), given, certificate)


def no_mate(fen, mate, defence=({},), **problem):
    problem = ChessProblem(fen=fen, mate=mate, **problem)
    return verify(problem, None, {"kind": "no_mate", "defence": defence})


def misses(fen, mate, line, defence=None, changes=None, **problem):
    certificate = {"kind": "misses", "defence": defence or steps(line.partition(" ")[2])}
    given = answer(fen, line) | (changes or {})
    return verify(ChessProblem(fen=fen, mate=mate, **problem), given, certificate)


def allows(changes=None, **certificate):
    proof = {"kind": "allows", "attack": steps("a1a8"), "instead": "h7h6", "defence": [{}]}
    given = answer(BACK_RANK, "g8h8 a1a8") | (changes or {})
    return verify(ChessProblem(fen=BACK_RANK), given, proof | certificate)


def illegal(text, **changes):
    given = {"move": text, "san": None, "line": [], "mate_in": None} | changes
    return verify(ChessProblem(fen=SMOTHERED), given, {"kind": "illegal"})


def game_over(fen, given=None):
    return verify(ChessProblem(fen=fen), given, {"kind": "game_over"})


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


def test_each_claim_word_for_word():
    assert mates(SMOTHERED, SMOTHER, mate=2, repeated=[CORNER, CORNER]) == Solved(
        f"Qg8+ forces mate in at most 2 moves, against every defence. Position: {SMOTHERED}; "
        "asked for mate in 2; positions already seen twice: 1.",
        text="Qg8+, mate in 2 (1. Qg8+ Rxg8 2. Nf7#)",
    )
    assert no_mate(PAWN, 2, any_reply(PAWN)) == NoSolution(
        f"White has no forced mate in 2 moves or fewer. Position: {PAWN}; asked for mate in 2."
    )
    assert misses(SMOTHERED, 2, "h6f7 h8g8") == Refuted(
        "Nf7+ does not force mate in 2 moves or fewer: Kg8 defends. "
        f"Position: {SMOTHERED}; asked for mate in 2.",
        text="Nf7+ (1. Nf7+ Kg8)",
    )
    assert "or fewer: it is stalemate. " in misses(PROMOTION, 2, "f7f8q").claim
    assert "in 1 move or fewer. Position" in misses(SMOTHERED, 1, "d5g8").claim
    assert allows() == Refuted(
        "Kh8 allows Ra8#, which forces mate in at most 1 move; "
        f"after h6, White has no forced mate in 1 or fewer. Position: {BACK_RANK}.",
        text="Kh8 (1... Kh8 2. Ra8#)",
    )
    assert illegal("Qh4") == Refuted(
        f"Qh4 is illegal: the queen on d5 cannot reach h4. Position: {SMOTHERED}.", text="Qh4"
    )
    assert game_over(STALEMATE).claim.startswith("Black has no legal move, being stalemated")
    assert "being checkmated" in game_over("R6k/8/6K1/8/8/8/8/8 b - -").claim


SEEN = "k7/8/1K6/8/8/8/8/7R b - -"
FORGERIES = {
    "mate in 1 was asked for": lambda: mates(SMOTHERED, SMOTHER, mate=1),
    "mate_in differs": lambda: mates(SMOTHERED, SMOTHER, changes={"mate_in": 3}),
    "not a longest line": lambda: mates(SMOTHERED, SMOTHER, changes={"line": ["d5g8"]}),
    "longest line of": lambda: mates(
        SMOTHERED, SMOTHER, changes={"line": ["d5g8", "h8g8", "h6f7"]}
    ),
    "do not agree": lambda: mates(SMOTHERED, SMOTHER, changes={"san": "Qg8#"}),
    "SAN and line": lambda: mates(SMOTHERED, SMOTHER, changes={"move": "d5d1", "san": "Qd1"}),
    "not a legal move in UCI": lambda: mates(SMOTHERED, SMOTHER, changes={"move": "Qg8+"}),
    "after 1. f8=Q, the plan ends, and it is not mate": lambda: mates(PROMOTION, "f7f8q"),
    "at the start, the plan ends": lambda: mates(SMOTHERED, "d5g8", [{}]),
    "step 1 does not lead": lambda: mates(SMOTHERED, "d5g8", [{"d5g8": 1}, {"f8g8": 1}]),
    "step 0 does not lead": lambda: mates(SMOTHERED, "d5g8", [{"d5g8": 1, "d5d1": 2}, {}]),
    "no line reaches": lambda: mates(SMOTHERED, SMOTHER, [*steps(SMOTHER), {}]),
    "steps that no line": lambda: no_mate(SMOTHERED, 1, [{}, {}]),
    "'h8g8' is not a legal move": lambda: mates(SMOTHERED, "d5g8 h8g8 h6f7"),
    "'h8h7' is not a legal": lambda: mates(SMOTHERED, f"{SMOTHER} h8h7"),
    "more than one move": lambda: mates(
        SMOTHERED, SMOTHER, [{"d5g8": 1, "d5d1": 1}, *steps(SMOTHER)[1:]]
    ),
    "Rxf7 is not answered": lambda: mates(SMOTHERED, "h6f7 h8g8 f7h6"),
    "fifty-move": lambda: mates(LADDER.format(98), CLIMB),
    "threefold": lambda: mates(LADDER.format(0), CLIMB, repeated=[SEEN]),
    "insufficient material": lambda: mates(PROMOTION, "f7f8n"),
    # The attacker is the one who is mated.
    "Rxc1#, the plan ends": lambda: mates("2r5/8/8/8/8/8/p2Q2PP/k6K w - -", "d2c1 c8c1"),
    "asks for no mate": lambda: no_mate(SMOTHERED, None),
    "the attack goes on": lambda: no_mate(SMOTHERED, 2),
    "hxg6# is mate": lambda: no_mate("5Kbr/7k/7p/6pP/7N/8/8/8 w - g6", 1),
    "Nf7# is mate": lambda: misses(SMOTHERED, 2, "d5g8 f8g8"),
    "it is mate": lambda: misses("6k1/5ppp/8/8/8/8/8/R5K1 w - - 99 90", 1, "a1a8"),
    "after 1. Qg8+, the plan ends": lambda: misses(SMOTHERED, 2, "d5g8"),
    "past the last move": lambda: misses(SMOTHERED, 1, "d5g8 f8g8"),
    "gives more than one": lambda: misses(SMOTHERED, 2, "h6f7 h8g8", [{"h8g8": 1, "f8f7": 1}, {}]),
    "h4 is not answered": lambda: no_mate(PAWN, 2, [{"h1g1": 1, "h1g2": 1, "h2h3": 1}, {}]),
    "mate_in must be null": lambda: misses(SMOTHERED, 1, "d5g8", changes={"mate_in": 2}),
    "must follow the defence": lambda: misses(
        SMOTHERED, 2, "h6f7 h8g8", changes={"line": ["h6f7"]}
    ),
    "follow the defence": lambda: misses(
        SMOTHERED, 1, "d5g8", changes={"line": ["d5g8", "a", "b"]}
    ),
    "instead is not legal": lambda: allows(instead="g8g7"),
    "Ra8# is mate": lambda: allows(instead="g8h8"),
    "is not a longest": lambda: allows({"line": ["g8h8", "a1a7"]}),
    "null for a move that is mated": lambda: allows({"mate_in": 1}),
    "d5g8 is a legal move": lambda: illegal("d5g8"),
    "not a move": lambda: illegal("resigns"),
    "written plainly": lambda: illegal("Qh4+"),
    "no SAN": lambda: illegal("Qh4", san="Qh4"),
    "there is a legal move": lambda: game_over(SMOTHERED),
    "does not go with": lambda: game_over(STALEMATE, answer(SMOTHERED, "d5g8")),
}


@pytest.mark.parametrize("flaw", FORGERIES)
def test_a_forgery_is_rejected_by_its_flaw(flaw):
    verdict = FORGERIES[flaw]()
    assert isinstance(verdict, Rejected) and flaw in verdict.reason


def test_the_line_shown_is_a_longest_defence():
    fen = "4QN2/5K2/8/7k/8/8/8/8 w - -"
    attack = [{"e8a4": 1}, {"h5g5": 2, "h5h6": 5}, {"f8g6": 3}, {"g5f5": 4, "g5h5": 5, "g5h6": 5}]
    attack += [{"a4f4": 6}, {"a4h4": 6}, {}]
    assert isinstance(mates(fen, "e8a4 h5g5 f8g6 g5h5 a4h4", attack), Solved)
    assert "longest" in mates(fen, "e8a4 h5h6 a4h4", attack, {"mate_in": 3}).reason
    before = "4QN2/5K2/7k/8/8/8/8/8 b - -"
    proof = {"kind": "allows", "attack": attack, "instead": "h6g5", "defence": [{}]}
    short = answer(before, "h6h5 e8a4 h5h6 a4h4")
    assert "longest" in verify(ChessProblem(fen=before), short, proof).reason


def test_white_can_allow_mate_too():
    fen = chess.Board(BACK_RANK).mirror().fen()
    proof = {"kind": "allows", "attack": steps("a8a1"), "instead": "h2h3", "defence": [{}]}
    assert "Black has no" in verify(ChessProblem(fen=fen), answer(fen, "g1h1 a8a1"), proof).claim


def test_a_position_that_two_lines_reach_is_played_once(monkeypatch):
    played, listing = [], plans.Walk._moves

    def counted(walk, step, choosing):
        played.append(walk.board.fen())
        return listing(walk, step, choosing)

    monkeypatch.setattr(plans.Walk, "_moves", counted)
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


def test_a_draw_counts_only_once_a_move_is_played_and_never_against_mate():
    mate_in_one = "6k1/5ppp/8/8/8/8/8/R5K1 w - - 120 90"
    assert isinstance(mates(LADDER.format(97), CLIMB, repeated=[SMOTHERED]), Solved)
    assert isinstance(mates(mate_in_one, "a1a8", repeated=[mate_in_one]), Solved)
    assert isinstance(no_mate(mate_in_one, 1, repeated=[mate_in_one]), Rejected)
    assert isinstance(misses(LADDER.format(99), 2, "c6b6"), Refuted)
    assert isinstance(misses(LADDER.format(0), 2, "c6b6", repeated=[SEEN]), Refuted)
    assert isinstance(no_mate("k7/8/8/8/8/8/8/KN6 w - -", 9), NoSolution)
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
        assert set(filter(board.gives_check, board.legal_moves)) <= set(plans._may_check(board))


def test_positions_differ_by_turn_rights_and_a_possible_en_passant():
    fens = [
        f"r3k3/8/8/2pPp3/8/8/8/4K3 {rest}"
        for rest in ("w q c6", "w q e6", "w q -", "w - -", "b q -")
    ]
    fens += ["r3k3/8/8/2pPP3/8/8/8/4K3 w q -", "r3k3/8/8/2pP1p2/8/8/8/4K3 w q -"]
    assert len({plans._identity(chess.Board(fen)) for fen in fens}) == len(fens)
    passed, plain = (chess.Board(f"4k3/8/8/p7/8/8/8/4K3 w - {square}") for square in ("a6", "-"))
    assert plans._identity(passed) == plans._identity(plain)


@pytest.mark.parametrize(
    ("limit", "enough", "verdict"),
    [
        ("MAX_MATE", 2, lambda: mates(SMOTHERED, SMOTHER)),
        ("MAX_POSITIONS", 6, lambda: no_mate(PAWN, 2, any_reply(PAWN))),
    ],
)
def test_a_certificate_past_a_limit_is_not_judged(monkeypatch, limit, enough, verdict):
    monkeypatch.setattr(plans, limit, enough)
    assert isinstance(verdict(), Solved | NoSolution)
    monkeypatch.setattr(plans, limit, enough - 1)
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
        (SMOTHERED.ljust(201), "too long"),
    ],
)
def test_a_position_that_is_impossible_or_unclear_is_refused(fen, fault):
    with pytest.raises(ValidationError, match=fault):
        ChessProblem(fen=fen)


@pytest.mark.parametrize(
    "fen", ["r6k/6pp/7N/8/8/1Q6/8/6K1 w", "4k2r/8/8/8/8/8/8/R3K3 w -", SMOTHERED.ljust(200)]
)
def test_what_a_fen_may_leave_out(fen):
    assert ChessProblem(fen=fen).fen.endswith(" w - - 0 1")
