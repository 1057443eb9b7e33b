"""What a position is worth to White, by the weights in weights.py."""

from dataclasses import dataclass
from functools import lru_cache

import chess

from reason_tree_adapters.chess import weights
from reason_tree_adapters.chess.geometry import BLACK, KING, PAWN, ROOK, diagonals

PHASES = (0, 0, 1, 1, 2, 4, 0, 0) * 2
"""By man. The sum over the board falls from `OPENING` to 0 as pieces come off."""
OPENING, ENDING = 24, 10

_DISTANCE = [bytes(chess.square_distance(a, b) for b in chess.SQUARES) for a in chess.SQUARES]
_RUNAWAYS = [rank and weights.RUNAWAY + weights.RUNAWAY_FOR_EACH_RANK * rank for rank in range(8)]
_PIECE_PRICES = [0, 0, 3, 3, 5, 9, 0, 0, 0, 0, -3, -3, -5, -9, 0, 0]


def _ahead(square: int, colour: bool) -> int:
    """The squares from which a pawn could stop this one."""
    rank, file = divmod(square, 8)
    ranks = chess.BB_RANKS[rank + 1 :] if colour else chess.BB_RANKS[:rank]
    return sum(ranks) & sum(chess.BB_FILES[max(file - 1, 0) : file + 2])


_AHEAD = [[_ahead(square, colour) for square in chess.SQUARES] for colour in (False, True)]


def blend(phase: int) -> complex:
    """A worth times this has the score as its real part."""
    middlegame = min(phase, OPENING) / OPENING
    return complex(middlegame, middlegame - 1)


def placements(board: chess.Board) -> list[list[complex]]:
    """Each man's worth on each square, with the kings and open files taken to stay as they are.

    Following them move by move is slower, and solves no more puzzles.
    """
    table = [[0j] * 64 for _ in range(16)]
    for base, sign, view in ((0, 1, board), (BLACK, -1, board.mirror())):
        for square in chess.SQUARES:
            seen = square if sign > 0 else chess.square_mirror(square)
            for piece, worth in _square_worths(view, seen).items():
                table[base + piece][square] = sign * worth
    return table


def _square_worths(board: chess.Board, square: int) -> dict[int, complex]:
    """What a square is worth to each White man."""
    rank, file = divmod(square, 8)
    worths = {
        piece: weights.MATERIAL[piece]
        + weights.BY_RANK[piece][rank]
        + weights.BY_FILE_FROM_THE_EDGE[piece][min(file, 7 - file)]
        for piece in chess.PIECE_TYPES
    }
    ours, theirs = board.king(chess.WHITE) or 0, board.king(chess.BLACK) or 0
    to_ours, to_theirs = _DISTANCE[square][ours], _DISTANCE[square][theirs]
    aims = diagonals(square, 0) & chess.BB_KING_ATTACKS[theirs]
    level = abs(file - theirs % 8) < 2 or abs(rank - theirs // 8) < 2
    for piece in range(PAWN, KING):
        worths[piece] += (
            weights.BY_DISTANCE_TO_OUR_KING[piece][to_ours]
            + weights.BY_DISTANCE_TO_THEIR_KING[piece][to_theirs]
            + (weights.AIMS_AT_THEIR_KING.get(piece, 0) if aims else 0)
            + (weights.LEVEL_WITH_THEIR_KING.get(piece, 0) if level else 0)
        )
    if to_ours < 3 and _AHEAD[chess.WHITE][ours] >> square & 1:
        worths[PAWN] += weights.SHELTER_BY_DISTANCE[to_ours]
    pawns = board.pawns & chess.BB_FILES[file]
    if not pawns & board.occupied_co[chess.WHITE]:
        worths[ROOK] += weights.HALF_OPEN_FILE if pawns else weights.OPEN_FILE
    return worths


@dataclass(frozen=True, slots=True)
class Pawns:
    white: int
    black: int
    worth: complex
    passed: tuple[tuple[bool, int, int, int], ...]
    """Each passed pawn's colour and rank, its next square and its last."""


def _surroundings(square: int, colour: bool) -> tuple[int, ...]:
    """A pawn's rank and next square, and where it has blockers, stoppers, partners and helpers."""
    rank, file = divmod(square, 8)
    step, own_file = (square + (8 if colour else -8)) % 64, chess.BB_FILES[file]
    stoppers, behind = _AHEAD[colour][square], chess.BB_PAWN_ATTACKS[not colour]
    helpers = _AHEAD[not colour][step] & ~own_file
    partners = behind[square] | behind[step]
    return rank if colour else 7 - rank, step, stoppers & own_file, stoppers, partners, helpers


_SURROUNDINGS = [[_surroundings(at, colour) for at in chess.SQUARES] for colour in (False, True)]


@lru_cache(maxsize=1 << 15)
def pawns_on(white: int, black: int) -> Pawns:
    worths, passed = [], []
    for colour, own, others in ((True, white, black), (False, black, white)):
        surroundings, left = _SURROUNDINGS[colour], own
        worth = weights.BY_NUMBER_OF_PAWNS[min(own.bit_count(), 3)]
        while left:
            square = left.bit_length() - 1
            left ^= 1 << square
            rank, step, blockers, stoppers, partners, helpers = surroundings[square]
            if own & partners:
                worth += weights.CONNECTED[rank]
            elif not own & (helpers | stoppers ^ blockers):
                worth += weights.ISOLATED
            if own & blockers:
                worth += weights.DOUBLED
            if others & blockers:
                continue
            if not others & stoppers:
                worth += weights.PASSED[rank]
                worth += weights.PASSED_AND_CONNECTED[rank] if own & partners else 0
                passed.append((colour, rank, step, square % 8 + 56 * colour))
            elif (others & stoppers).bit_count() <= (own & helpers).bit_count():
                worth += weights.CANDIDATE_FOR_EACH_RANK * rank
        worths.append(worth)
    return Pawns(white, black, worths[0] - worths[1], tuple(passed))


def in_an_ending(
    worth: complex, pawns: Pawns, men: bytearray, white_to_move: bool, phase: int
) -> complex:
    """Add the races between kings and passed pawns, and scale down a lead that cannot win."""
    if pawns.passed:
        kings, runaways = (men.index(BLACK + KING), men.index(KING)), [0, 0]
        for colour, rank, step, last in pawns.passed:
            chaser, steps = kings[not colour], _DISTANCE[step]
            lead = weights.THEIR_STEP[rank] * steps[chaser]
            lead += weights.OUR_STEP[rank] * steps[kings[colour]]
            if men[step]:
                lead += weights.BLOCKED[rank]
            worth += lead if colour else -lead
            if not phase and rank > runaways[colour]:  # The rule of the square.
                chase = _DISTANCE[last][chaser] - (white_to_move != colour)
                runaways[colour] = rank if chase > 7 - rank or chase > 5 else runaways[colour]
        if not phase:
            worth += _RUNAWAYS[runaways[chess.WHITE]] - _RUNAWAYS[runaways[chess.BLACK]]
    # With no pawns, a lead of a minor piece or less seldom wins.
    if not (pawns.white if worth.imag > 0 else pawns.black):
        extra = sum(map(_PIECE_PRICES.__getitem__, men.replace(b"\0", b"")))
        if (extra if worth.imag > 0 else -extra) < 4:
            return worth / 8
    return worth
