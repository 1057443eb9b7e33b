"""Chess: small positions, many of which turn on a draw, castling, en passant or promotion."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import chess

import reason_tree
from reason_tree import InputError, Result
from reason_tree_adapters.chess.notation import plain_move, read_move
from reason_tree_adapters.chess.read import rows
from reason_tree_verifiers.chess import claims
from reason_tree_verifiers.chess.certificate import WrittenMove
from stress import REPOSITORY, Target
from stress.changes import Place
from stress.domains.chess.oracle import oracle
from stress.domains.chess.rules import Position
from stress.sizes import command

__all__ = ["EACH", "FUZZ", "SIZES", "SLICE", "near", "oracle", "results"]

EACH, SLICE = 30, 150

_SPECIAL = [
    "k7/8/2K5/8/8/8/8/7R w - - 97 90",
    "k7/8/2K5/8/8/8/8/7R w - - 98 90",
    "8/5P1k/5K2/8/8/8/8/8 w - -",
    "4rkr1/4p1p1/8/8/8/8/8/4K2R w K -",
    "5Kbr/7k/7p/6pP/7N/8/8/8 w - g6",
    "8/8/6pp/6pk/7p/7K/6P1/8 w - -",
    "kbK5/pp6/1P6/8/8/8/8/R7 w - -",
    "7k/5Q2/6K1/8/8/8/8/8 b - -",
    "R6k/8/6K1/8/8/8/8/8 b - -",
    '[FEN "7k/8/5K2/8/8/8/8/R7 w - - 0 1"] 1. Kg6 Kg8 2. Kf6 Kh8 3. Kg6 Kg8 4. Kf6 Kh8',
]
_BLUNDERS = [
    ("6k1/5ppp/8/8/8/8/8/R5K1 b - -", "Kh8"),
    ("1k6/8/1K6/8/8/8/8/7R b - -", "Ka8"),
    ("4k3/R7/4K3/8/8/8/p7/8 b - -", "a1=N"),
    ("r3k3/8/8/8/8/8/5PPP/1R4K1 w q -", "Rb2"),
]
_LINES = [
    ("q3k3/8/8/1N6/8/8/7P/4K3 w - -", "Nc7+ Kd8 Nxa8 Kc8 h4", {"gain": 2, "within": 2}),
    ("q3k3/8/8/1N6/8/8/7P/4K3 w - -", "Nc7+ Kd8 h3", {"gain": 2, "within": 2}),
    ("3rk3/8/8/8/8/8/3R3P/3R3K w - -", "Rxd8+ Ke7 h3", {"gain": 3, "within": 1}),
    ("k7/8/2K5/8/8/8/8/7R w - -", "Kb6 Kb8 Rh8#", {"mate": 2}),
    ("k7/8/2K5/8/8/8/8/7R w - -", "Kb6 Kb8 Rh7", {"mate": 2}),
    ("k7/8/2K5/8/8/8/8/7R w - -", "Kb6 Ka7", {"mate": 2}),
]


def results(folder: Path, rng: Random) -> Iterator[Result]:
    for mate, other in zip(_mates(rng), _gains_and_keys(rng), strict=False):
        yield from (mate, other)


def _gains_and_keys(rng: Random) -> Iterator[Result]:
    for turn in count():
        board = skirmish(rng)
        moves = sorted(board.legal_moves, key=lambda move: not board.is_capture(move))
        asked: dict[str, Any] = {"gain": rng.randint(1, 4), "within": rng.choice([1, 1, 2])}
        asked |= {"only": turn % 2 == 0, "max_nodes": 5000}
        if turn % 5 == 1:
            yield reason_tree.check("chess", board.fen(), rng.choice(moves[:2]).uci(), **asked)
        elif turn % 5 == 2:
            fen, line, question = rng.choice(_LINES)
            yield reason_tree.check("chess", fen, line, max_nodes=5000, **question)
        elif turn % 5 == 3:
            yield reason_tree.solve("chess", _cornered(rng).fen(), mate=2, only=True)
        else:
            yield reason_tree.solve("chess", board.fen(), **asked)


def skirmish(rng: Random) -> chess.Board:
    """Six men close together, so that there are captures, promotions and stalemates."""
    squares = [square for square in chess.SQUARES if square % 8 < 5 and square > 23]
    while True:
        board = chess.Board(None)
        men = ["K", "k", *rng.sample("RBNPP", 2), *rng.sample("qrbnp", 2)]
        for man, square in zip(men, rng.sample(squares, len(men)), strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(man))
        board.halfmove_clock = rng.choice([0, 0, 0, 0, 98, 99])
        if board.is_valid() and not board.is_game_over():
            return rng.choice([board, board.mirror()])


def _mates(rng: Random) -> Iterator[Result]:
    for turn in count():
        source = rng.choice(_SPECIAL) if turn % 3 == 0 else _cornered(rng).fen()
        limits = {"mate": rng.choice([1, 2, 2]), "max_nodes": 5000}
        board = next(row for row in rows(source) if not isinstance(row, InputError)).board
        moves = [board.san(move) for move in board.legal_moves]
        if turn % 7 == 1:
            yield reason_tree.check("chess", source, _any_move(board, rng), max_nodes=200)
        elif turn % 7 == 2 and moves:
            yield reason_tree.check("chess", source, rng.choice(moves), **limits)
        elif turn % 7 == 3:
            yield reason_tree.check("chess", *rng.choice(_BLUNDERS), max_nodes=2000)
        elif turn % 14 == 6:
            yield reason_tree.solve("chess", source, max_nodes=100)
        else:
            yield reason_tree.solve("chess", source, **limits)


def _cornered(rng: Random) -> chess.Board:
    corner = [square for square in chess.SQUARES if square % 8 > 3 and square > 31]
    while True:
        board, men = chess.Board(None), ["k", "K", rng.choice("QR"), rng.choice("RBNPpnb")]
        for man, square in zip(men, rng.sample(corner, len(men)), strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(man))
        board.halfmove_clock = rng.choice([0, 0, 0, 96, 97, 98, 99, 100])
        if board.is_valid():
            return rng.choice([board, board.mirror()])


def _any_move(board: chess.Board, rng: Random) -> str:
    start = rng.choice(list(board.piece_map()))
    end = chess.square_name((start + rng.choice([1, 2, 7, 8, 9, 16, 17, 55, 56, 57])) % 64)
    man = str(board.piece_at(start)).upper()
    return rng.choice([chess.square_name(start) + end, man + end, man + end, "O-O"])


def near(place: Place, value: Any, result: dict[str, Any]) -> Iterator[Any]:
    board = chess.Board(result["problem"]["fen"])
    rng = Random(f"{place}{board.fen()}")
    moves = rng.sample(list(board.legal_moves), min(4, board.legal_moves.count()))
    if place == ("problem", "fen"):
        yield from (other.fen() for other in _neighbours(board, rng))
    elif place == ("problem", "repeated"):
        for move in (result["answer"] or {}).get("line", []):
            board.push_uci(move)
            yield [*value, board.epd()]
    elif place == ("problem",):
        yield from (value | {"only": not value.get("only")}, value | {"gain": None, "within": None})
    elif place == ("answer",):
        answer: dict[str, Any] = value or {"line": [], "mate_in": None}
        for move in moves:
            line = [move.uci(), *answer["line"][1:]]
            yield answer | {"move": move.uci(), "san": board.san(move), "line": line}
    elif place[-1] in ("move", "instead") or place[:2] == ("answer", "line"):
        yield from (move.uci() for move in moves)
    elif place == ("certificate",) and value:
        yield from ({"kind": kind, "defence": [{}]} for kind in ("no_mate", "misses"))
        yield from ({"kind": kind} for kind in ("illegal", "game_over"))
        yield from _bare_claims(board, value, result)
    elif place == ("certificate", "kind"):
        yield from ("no_mate", "misses")


def _bare_claims(board: chess.Board, proof: Any, result: dict[str, Any]) -> Iterator[Any]:
    """Certificates with nothing in them, which only the verifier's own play can expose."""
    key = (result["answer"] or {}).get("move")
    others = [move.uci() for move in board.legal_moves if move.uci() != key]
    defences: dict[str, Any] = {move: [{}] for move in others}
    yield {"kind": "gain", "points": result["problem"].get("gain", 1), "attack": [{key: 1}, {}]}
    yield {"kind": "no_gain", "defences": defences}
    yield {"kind": "only", "key": proof.get("key", proof), "defences": defences}
    yield proof.get("key")


def _neighbours(board: chess.Board, rng: Random) -> Iterator[chess.Board]:
    """The same position but for one man, one right or the clock."""
    states: list[dict[str, Any]] = [{"halfmove_clock": clock} for clock in (0, 97, 98, 99)]
    for change in [*states, {"turn": not board.turn}, {"castling_rights": 0}, {"ep_square": None}]:
        vars(other := board.copy()).update(change)
        yield other
    for square in board.piece_map():
        man = (other := board.copy()).remove_piece_at(square)
        yield other.copy()
        other.set_piece_at((square + rng.choice([-9, -8, -7, -1, 1, 7, 8, 9])) % 64, man)
        yield other
    for symbol in "pnbrqPNBRQ":
        (other := board.copy()).set_piece_at(rng.randrange(64), chess.Piece.from_symbol(symbol))
        yield other


_BUSY = "r3k2r/1P4b1/8/2PpP3/1b6/2N2N2/1P4P1/R3KB1R w KQkq d6 0 2"


def _read_a_move(text: str) -> None:
    move, position = read_move(chess.Board(_BUSY), text), Position.read(_BUSY)
    if move is None:
        assert position.play(plain_move(text)) is None
        assert claims.illegal(WrittenMove(chess.Board(_BUSY), plain_move(text)))
    else:
        assert position.play(move.uci())


def _read_a_file(path: Path) -> None:
    for row in rows(str(path)):
        if not isinstance(row, InputError):
            row.problem(None)


def _example(name: str) -> str:
    return (REPOSITORY / "examples/chess" / name).read_text("utf-8")


def _many_puzzles(folder: Path, scale: int) -> Callable[[], object]:
    rng, path = Random(0), folder / "positions.fen"
    path.write_text("\n".join(_cornered(rng).fen() for _ in range(30 * scale)))
    return lambda: command("solve", "chess", path, "--mate", 2, "--json", "--jobs", 1)


def _long_search(folder: Path, scale: int) -> Callable[[], object]:
    fen = "r1bq1rk1/pp2bppp/2n1pn2/3p4/2PP4/2N2N2/PP2BPPP/R2QKB1R w KQ -"
    return lambda: reason_tree.solve("chess", fen, max_nodes=100_000 * scale)


def _long_file(folder: Path, scale: int) -> Callable[[], object]:
    (path := folder / "games.pgn").write_text(_example("legal-trap.pgn") * 200 * scale)
    return lambda: _read_a_file(path)


FUZZ = {
    "move": Target(
        _read_a_move,
        [
            "1. O-O-O+!",
            "e1h1",
            "bxa8=Q",
            "B7B8N",
            "exd6 e.p.",
            "♘f3-d4",
            "Ncd5",
            "bc4",
            "Pxd6",
            "Ra8",
        ],
        (ValueError,),
    ),
    "fen": Target(
        _read_a_file,
        [_BUSY, _example("mates.epd"), f'{_SPECIAL[2]} hmvc 9; id "a";'],
        suffix=".epd",
    ),
    "pgn": Target(
        _read_a_file,
        [_example("legal-trap.pgn"), _SPECIAL[-1], "1.e4 {a\nb} e5 (1... c5 (1... d5)) $1 ; c\n*"],
        suffix=".pgn",
    ),
    "puzzles": Target(_read_a_file, [_example("puzzles.csv")], suffix=".csv"),
}
SIZES = {
    "a file of 30 mates in 2": _many_puzzles,
    "a search of 100,000 nodes": _long_search,
    "reading 200 games": _long_file,
}
