"""Moves as people write them: no legal one is called illegal, and each reason is the true one."""

import chess
import pytest

from reason_tree_adapters.chess.notation import plain_move, read_fen, read_move
from reason_tree_verifiers.chess.problem import ChessProblem
from reason_tree_verifiers.chess.verify import verify
from stress.domains.chess.rules import Position, uci

BUSY = "r3k2r/1P4b1/8/2PpP3/1b6/2N2N2/1P4P1/R3KB1R w KQkq d6 0 2"
ROOKS = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1"


@pytest.mark.parametrize("fen", [BUSY, ROOKS])
@pytest.mark.parametrize("mirrored", [False, True])
def test_every_spelling_of_every_legal_move(fen, mirrored):
    board = chess.Board(fen).mirror() if mirrored else chess.Board(fen)
    for move in board.legal_moves:
        for text in (move.uci(), move.uci().upper(), board.san(move), board.lan(move)):
            assert read_move(board, text) == move


@pytest.mark.parametrize("fen", [BUSY, ROOKS, "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1"])
def test_the_oracles_rules_agree_with_python_chess(fen):
    board = chess.Board(fen)
    for move, after in Position.read(fen).plays():
        board.push_uci(uci(move))
        assert {uci(reply) for reply, _ in after.plays()} == {m.uci() for m in board.legal_moves}
        assert Position.read(board.fen(en_passant="fen")) == after
        board.pop()


@pytest.mark.parametrize(
    ("fen", "text", "move"),
    [
        (BUSY, "Pxd6", "e5d6 c5d6"),
        (BUSY, "exd6 e.p.", "e5d6"),
        (BUSY, "bxa8=n", "b7a8n"),
        (BUSY, "bb5", "f1b5"),
        (BUSY, "bc4", "f1c4"),
        (BUSY, "b3", "b2b3"),
        (BUSY, "ed6", "e5d6"),
        (BUSY, "e1h1", None),
        (ROOKS, "e1h1", "e1g1"),
        (ROOKS, "e1a1", "e1c1"),
        (ROOKS, "Kc1", "e1c1"),
        (ROOKS, "Kg1", "e1g1"),
        (ROOKS, "000", "e1c1"),
        ("4k3/8/8/3p4/4P3/8/8/4K3 w - -", "xd5", "e4d5"),
        ("4k3/8/8/3p4/4P3/8/8/4K3 w - -", "Pd5", "e4d5"),
        ("4k3/8/8/3p4/4P3/8/8/4K3 w - -", "P:d5", "e4d5"),
        ("4k3/8/8/8/1P6/8/8/4KB2 w - -", "bb5", "f1b5"),
        ("2B1k3/8/n7/1P6/8/8/8/4K3 w - -", "bxa6", "b5a6"),
        ("4k3/8/8/8/8/8/8/K3R3 w - -", "e1g1", "e1g1"),
        ("4k3/8/8/8/8/8/8/R3K3 b Q -", "e8c8", None),
        ("4k3/8/8/R7/8/8/8/R3K3 w - -", "R5a3", "a5a3"),
        ("4k3/8/8/R7/8/8/8/R3K3 w - -", "Ra3", "a1a3 a5a3"),
    ],
)
def test_what_a_text_names(fen, text, move):
    if move and " " in move:
        with pytest.raises(ValueError, match="ambiguous"):
            read_move(chess.Board(fen), text)
    else:
        read = read_move(chess.Board(fen), text)
        assert read is None if move is None else read.uci() == move


@pytest.mark.parametrize("text", ["", "Mf3", "e9", "e4 e5", "--"])
def test_what_is_no_move(text):
    with pytest.raises(ValueError, match="not a move"):
        read_move(chess.Board(), text)


def verdict_on_illegal(fen, text):
    answer = {"move": text, "san": None, "line": [], "mate_in": None}
    return verify(ChessProblem(fen=read_fen(fen).fen()), answer, {"kind": "illegal"})


@pytest.mark.parametrize(
    "text", ["bc4", "bb5", "bxa8=n", "xd6", "Pd6", "Nd4", "Nh4", "e1a1", "Kc1", "O-O-O", "B1e2"]
)
def test_a_text_with_any_legal_reading_is_never_refuted(text):
    assert verdict_on_illegal(BUSY, text).code == "legal_move"


@pytest.mark.parametrize("text", ["0-0", "Ra8+", "1. Ra8", "A1A8", "resigns"])
def test_the_verifier_takes_only_a_move_that_is_written_plainly(text):
    assert verdict_on_illegal(BUSY, text).code == "not_a_move"


KNIGHT = "4k3/8/8/8/8/2N5/8/2R1K3 w - -"
PAWNS = "4k3/P3p3/8/2ppP3/8/5n1P/5PP1/7K w - -"
MIRRORED = "7k/5pp1/5N1p/8/2PPp3/8/p3P3/4K3 b - -"


@pytest.mark.parametrize(
    ("fen", "text", "why"),
    [
        (KNIGHT, "Rc8", "the knight on c3 blocks the rook on c1"),
        (KNIGHT, "c1d2", "the rook on c1 cannot reach d2"),
        (KNIGHT, "Nc4", "the knight on c3 cannot reach c4"),
        (KNIGHT, "Qh5", "it is White's move, with no queen"),
        (KNIGHT, "e8e7", "it is White's move, with no piece on e8"),
        (KNIGHT, "Nb1d2", "it is White's move, with no knight on b1"),
        (KNIGHT, "e4", "it is White's move, with no pawn on the e-file"),
        (KNIGHT, "bxa3", "it is White's move, with no pawn on the b-file"),
        (KNIGHT, "3d5", "it is White's move, with no pawn on d3"),
        (KNIGHT, "R2c4", "it is White's move, with no rook on rank 2"),
        (KNIGHT, "Rc3", "White's own knight on c3 is in the way"),
        (KNIGHT, "Rc2=Q", "only a pawn that reaches the last rank promotes"),
        ("2r1k3/8/2p5/8/2n5/8/8/6K1 b - -", "Rc1", "the pawn on c6 blocks the rook on c8"),
        ("4k3/8/8/8/8/2N5/8/R1R1K3 w - -", "Rc8", "the knight on c3 blocks the rook on c1"),
        (
            "4k3/8/8/8/8/8/8/RN2K2R w - -",
            "Rd1",
            "the knight on b1 blocks the rook on a1 and the king on e1 blocks the rook on h1",
        ),
        (PAWNS, "exd6", "the pawn on e5 has nothing to capture on d6"),
        (PAWNS, "e7", "the pawn on e5 cannot reach e7"),
        (PAWNS, "e4", "the pawn on e5 cannot reach e4"),
        (PAWNS, "g5", "the pawn on g2 cannot reach g5"),
        (PAWNS, "f3", "the knight on f3 blocks the pawn on f2"),
        (PAWNS, "f4", "the knight on f3 blocks the pawn on f2"),
        (PAWNS, "gxh3", "White's own pawn on h3 is in the way"),
        (PAWNS, "e6=Q", "only a pawn that reaches the last rank promotes"),
        (PAWNS, "a8", "the pawn on a7 must promote to a queen, rook, bishop or knight"),
        (PAWNS, "a8=K", "the pawn on a7 must promote to a queen, rook, bishop or knight"),
        (PAWNS, "Kg1", "the knight on f3 would attack the king on g1"),
        (MIRRORED, "f5", "the knight on f6 blocks the pawn on f7"),
        (MIRRORED, "e2", "the pawn on e4 cannot reach e2"),
        (MIRRORED, "a1", "the pawn on a2 must promote to a queen, rook, bishop or knight"),
        (
            "4k3/8/8/b7/8/2N5/8/4K3 w - -",
            "Nd5",
            "the knight on c3 is pinned to the king by the bishop on a5",
        ),
        (
            "4k3/8/8/8/4r3/3n4/4P3/4K3 w - -",
            "exd3",
            "it leaves the king in check from the rook on e4",
        ),
        (
            "k7/r1P1K3/8/8/8/8/8/8 w - -",
            "c8=Q",
            "the pawn on c7 is pinned to the king by the rook on a7",
        ),
        (
            "4r2k/8/8/2PpP3/8/8/8/4K3 w - d6",
            "exd6",
            "the pawn on e5 is pinned to the king by the rook on e8",
        ),
        ("4k3/8/8/8/8/8/8/4K2R w K -", "Kh1", "the king on e1 cannot reach h1"),
        ("4k3/8/8/8/8/8/8/4K2R w K -", "e1g1q", "the king on e1 cannot reach g1"),
        ("4k3/8/8/8/8/8/8/4K2R w K -", "e1b1", "the king on e1 cannot reach b1"),
        ("4k3/8/8/8/8/8/8/5K1R w - -", "f1c1", "the king on f1 cannot reach c1"),
        ("4k3/8/8/8/8/8/8/4K2R w - -", "e1g1", "White has no right to castle kingside"),
        ("4k3/8/8/8/8/8/8/R3K2R w K -", "O-O-O", "White has no right to castle queenside"),
        ("rn2k3/8/8/8/8/8/8/4K3 b q -", "O-O-O", "the knight on b8 blocks castling"),
        (
            "4k2r/8/8/8/8/8/8/4KR2 b k -",
            "O-O",
            "the king cannot castle through check, and the rook on f1 attacks f8",
        ),
        *(
            (
                f"{rooks}/8/1k6/8/8/8/8/R3K2R w KQ -",
                text,
                f"the king cannot castle {how} check, and the rook on {file}8 attacks {file}1",
            )
            for rooks, file, text, how in [
                ("4r3", "e", "O-O", "out of"),
                ("5r2", "f", "O-O", "through"),
                ("6r1", "g", "O-O", "into"),
                ("3r4", "d", "O-O-O", "through"),
                ("2r5", "c", "O-O-O", "into"),
            ]
        ),
    ],
)
def test_why_a_move_is_illegal(fen, text, why):
    assert verdict_on_illegal(fen, text).claim.startswith(f"{text} is illegal: {why}. Position")


def test_illegal_castling_is_written_one_way():
    assert [plain_move(text) for text in ("00", "o-o-o")] == ["O-O", "O-O-O"]
