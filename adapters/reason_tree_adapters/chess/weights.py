"""What each feature of a position is worth, in hundredths of a pawn.

A worth is a complex number: its real part counts in the middlegame and its imaginary part in
the ending, so that one addition keeps both up to date. Ranks count from the owner's side.

The weights were fitted together, so one alone means little. docs/chess.md has the method.
"""

from reason_tree_adapters.chess.geometry import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK

Worths = tuple[complex, ...]

# fmt: off
MATERIAL: Worths = (0, 73+104j, 258+337j, 254+370j, 285+622j, 686+1122j, 0)
BY_RANK: dict[int, Worths] = {
    PAWN:   (0, -25-13j, -32-22j, -25-16j, 1-11j, 47-6j, 44+98j, 0),
    KNIGHT: (-60-27j, -40+5j, -18+27j, 19+12j, 37+17j, 42+12j, 22-16j, -20-38j),
    BISHOP: (-46-8j, -3-14j, 14-2j, 3+11j, 18+9j, 43+8j, -11+4j, -49+13j),
    ROOK:   (-8-8j, -4-14j, 11-17j, -23+8j, -30+19j, 5+3j, -8+24j, 2+27j),
    QUEEN:  (-3-35j, 8-19j, -8+19j, -16+39j, -23+44j, -4+5j, -12+10j, 37-51j),
    KING:   (73-34j, 98-30j, 29-36j, -24-25j, -91+18j, -85+54j, -19+45j, 10+34j),
}
BY_FILE_FROM_THE_EDGE: dict[int, Worths] = {
    PAWN:   (-17+11j, 7+3j, -5+3j, -11-5j),
    KNIGHT: (-23-28j, -10-9j, 6+14j, 4+24j),
    BISHOP: (-18-15j, -6+10j, -10+11j, -14+14j),
    ROOK:   (-27+1j, -2+3j, -20+19j, -22+14j),
    QUEEN:  (-1-23j, 3-14j, -14+26j, -21+24j),
    KING:   (40-11j, 22+8j, -18+9j, -46-2j),
}

BY_DISTANCE_TO_THEIR_KING: dict[int, Worths] = {
    PAWN:   (0, -47-23j, 22+4j, -5+8j, -6+7j, -5+10j, -9+8j, 21-12j),
    KNIGHT: (0, 27-14j, 8+6j, 9+14j, -28+18j, -28-4j, -15-10j, -10-10j),
    BISHOP: (0, -6-35j, 21-5j, -3+14j, -12+15j, -19+17j, -13+13j, -3-5j),
    ROOK:   (0, 31-34j, 49-18j, 10+8j, -19+16j, -42+17j, -37+13j, -45+24j),
    QUEEN:  (0, 0, 51+37j, 10+23j, 0-1j, -20+3j, -21-18j, -40-28j),
}
BY_DISTANCE_TO_OUR_KING: dict[int, Worths] = {
    PAWN:   (0, 23+17j, -4+11j, -2+1j, -7-7j, -34-6j, -24-13j, 4-16j),
    KNIGHT: (0, 39-6j, 21+0j, 1+5j, -20+11j, -13+9j, -17-7j, -27-3j),
    BISHOP: (0, 30-2j, 22+2j, -1+3j, -1+2j, -15+5j, -15-1j, -25+9j),
    ROOK:   (0, -8-7j, 0-4j, -3-1j, -23+7j, -22+12j, -7+11j, -5+6j),
    QUEEN:  (0, 2-34j, 7-14j, 4-23j, -23+12j, -11+20j, -9+27j, -9+9j),
}
AIMS_AT_THEIR_KING = {BISHOP: 20+9j, QUEEN: 10-9j}
"""On a diagonal that runs past it."""
LEVEL_WITH_THEIR_KING = {ROOK: 12-5j, QUEEN: 5-15j}
"""On its rank or file, or the next."""
SHELTER_BY_DISTANCE: Worths = (0, 18-20j, 31-18j)
HALF_OPEN_FILE, OPEN_FILE = 7+32j, 53+14j

BY_NUMBER_OF_PAWNS: Worths = (94-55j, -16+10j, -19+20j, -56+33j)
ISOLATED, DOUBLED, CANDIDATE_FOR_EACH_RANK = -4-3j, 4-30j, -1+9j
CONNECTED: Worths = (0, -1+2j, 9+8j, 7+10j, 0+14j, -20+27j, 42+34j)
PASSED: Worths = (0, -8+36j, 9+26j, -15+60j, -3+69j, 15+97j, 44+98j)
PASSED_AND_CONNECTED: Worths = (0, 26-16j, 5-8j, 16-4j, 25+8j, 35+24j, 42+34j)

# For a passed pawn in an ending, by rank. The steps are a king's, to the square in front of it.
THEIR_STEP: Worths = (0, 1-4j, -20+6j, 5+11j, -31+27j, -55+50j, -39+47j)
OUR_STEP: Worths = (0, -2-2j, 5-6j, -26-7j, -1-13j, 24-21j, 33-23j)
BLOCKED: Worths = (0, -17-11j, -5+6j, -13-15j, -6-22j, -8-30j, 38-106j)
RUNAWAY, RUNAWAY_FOR_EACH_RANK = 0-86j, 0+78j
# fmt: on
