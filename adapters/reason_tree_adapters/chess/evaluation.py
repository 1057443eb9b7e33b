"""What a position is worth to White, in hundredths of a pawn.

A worth is a complex number: its real part counts in the middlegame and its imaginary part in
the ending, so that one addition keeps both up to date.
"""

from dataclasses import dataclass
from functools import lru_cache

import chess

from reason_tree_adapters.chess.geometry import (
    BISHOP,
    BLACK,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    diagonals,
)

PHASES = (0, 0, 1, 1, 2, 4, 0, 0) * 2
"""By man. The sum over the board falls from `OPENING` to 0 as pieces come off."""
OPENING, ENDING = 24, 10
TEMPO = 10

_MATERIAL = (0, 85 + 115j, 330 + 310j, 345 + 325j, 470 + 550j, 1000 + 1000j, 0)
_ADVANCE = (0, 0, 0, 4 + 4j, 10 + 12j, 25 + 28j, 60 + 55j, 0)
_PASSED = (0, 5, 10, 22, 45, 80, 120, 0)
_DISTANCE = [bytes(chess.square_distance(a, b) for b in chess.SQUARES) for a in chess.SQUARES]


def blend(phase: int) -> complex:
    """A worth times this has the score as its real part."""
    middlegame = min(phase, OPENING) / OPENING
    return complex(middlegame, middlegame - 1)


def placements(board: chess.Board) -> list[list[complex]]:
    """Each man's worth on each square, with the kings taken to stay near where they are now."""
    table = [[0j] * 64 for _ in range(16)]
    for colour, base, sign in ((chess.WHITE, 0, 1), (chess.BLACK, BLACK, -1)):
        enemy = board.king(not colour) or 0
        for square in chess.SQUARES:
            worths = _posts(square if colour else chess.square_mirror(square))
            for piece, danger in _king_danger(square, enemy).items():
                worths[piece] += danger
            for piece, worth in worths.items():
                table[base + piece][square] = sign * (_MATERIAL[piece] + worth)
    return table


def _posts(square: int) -> dict[int, complex]:
    """What a square is worth to each White man, wherever the others stand."""
    rank, file = divmod(square, 8)
    inward = min(file, 7 - file)
    central, forward = inward + min(rank, 7 - rank), min(rank, 5)
    return {
        PAWN: _ADVANCE[rank] + 4 * inward * (rank > 1) - 4,
        KNIGHT: complex(9 * central + 4 * forward - 38, 8 * central - 26),
        BISHOP: complex(4 * central - 10 - 10 * (rank == 0), 4 * central - 12),
        ROOK: complex(4 * inward + 25 * (rank == 6) - 5, 2 * rank + 12 * (rank == 6) - 6),
        QUEEN: complex(2 * central - 6, 6 * central - 18),
        KING: complex((20, 20, 0, -15)[inward] - 30 * min(rank, 4), 11 * central + 4 * forward),
    }


def _king_danger(square: int, king: int) -> dict[int, int]:
    """What each man threatens from a square, by how near it is and whether it is in line."""
    near = max(9 - chess.square_manhattan_distance(square, king), 0)
    beside = abs(square % 8 - king % 8) < 2 or abs(square // 8 - king // 8) < 2
    return {
        PAWN: 25 * (_DISTANCE[square][king] <= 2),
        KNIGHT: 9 * near,
        BISHOP: 2 * near + 20 * bool(diagonals(square, 0) & chess.BB_KING_ATTACKS[king]),
        ROOK: 3 * near + 25 * beside,
        QUEEN: 15 * near,
    }


@dataclass(frozen=True, slots=True)
class Pawns:
    white: int
    black: int
    worth: complex
    passed: tuple[tuple[bool, int, bytes, bytes], ...]
    """Each passed pawn's colour and rank, and the distances to its next square and its last."""


def _ahead(square: int, colour: bool) -> int:
    """The squares from which a pawn could stop this one."""
    rank, file = divmod(square, 8)
    ranks = chess.BB_RANKS[rank + 1 :] if colour else chess.BB_RANKS[:rank]
    return sum(ranks) & sum(chess.BB_FILES[max(file - 1, 0) : file + 2])


_AHEAD = [[_ahead(square, colour) for square in chess.SQUARES] for colour in (False, True)]


@lru_cache(maxsize=1 << 15)
def pawns_on(white: int, black: int) -> Pawns:
    worth, passed = 0j, []
    for colour, own, others in ((True, white, black), (False, black, white)):
        ahead = _AHEAD[colour]
        while own:
            square = own.bit_length() - 1
            own ^= 1 << square
            if not ahead[square] & others:
                rank, sign = (square // 8, 1) if colour else (7 - square // 8, -1)
                worth += sign * _PASSED[rank] * (0.5 + 1j)
                last = square % 8 + 56 * colour
                passed.append((colour, rank, _DISTANCE[square + 8 * sign], _DISTANCE[last]))
    return Pawns(white, black, worth, tuple(passed))


def races(pawns: Pawns, men: bytearray, white_to_move: bool, phase: int) -> complex:
    """In an ending: how well the kings escort and stop the passed pawns."""
    kings, worth, runaways = (men.index(BLACK + KING), men.index(KING)), 0.0, [0, 0]
    for colour, rank, to_next, to_last in pawns.passed:
        chaser = kings[not colour]
        lead = _PASSED[rank] * (2 * to_next[chaser] - to_next[kings[colour]] - 3) / 10
        worth += lead if colour else -lead
        if not phase and min(7 - rank, 5) < to_last[chaser] - (white_to_move != colour):
            runaways[colour] = max(runaways[colour], 300 + 40 * rank)
    return (worth + runaways[True] - runaways[False]) * 1j
