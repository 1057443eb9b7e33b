"""The main lines of PGN games.

python-chess's reader passes over what it does not recognise, so that `Mf3` is read as the pawn
move `f3` and the game goes on from another position. Here each word has to be understood.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import chess

from reason_tree_adapters.chess.notation import read_fen, read_move

MAX_PLIES = 20_000

_TOKEN = re.compile(
    r"""\[(?P<tag>\w+)\s+"(?P<value>(?:[^"\\]|\\.|"(?!\s*\])){0,999}+)"\s*\]
    | (?P<result>1-0|0-1|1/2-1/2|½-½|\*)
    | (?P<number>\d{1,9})[.…]+
    | (?P<remark>;.*|^%.*|\{[^}]*\}|\$\d+|\d+(?=\s)|\.+|e\.p\.
        |[-+=/!?±∓∞]+(?<!--)(?!\S))
    | (?P<comment>\{.*)
    | (?P<word>[()]|[^\s(){$;*]+|\S)""",
    re.VERBOSE,
)
_STANDARD = ("standard", "chess", "normal", "classical", "from position", "")


@dataclass
class Game:
    line: int = 0
    tags: dict[str, str] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)
    numbers: dict[int, int] = field(default_factory=dict)
    """The move number that stands before a word, by the word's index."""

    def play(self) -> chess.Board:
        """The last position, with the moves on its stack, or a `ValueError`."""
        if (variant := self.tags.get("variant", "")).lower() not in _STANDARD:
            raise ValueError(f"the variant {variant} is not supported, only standard chess")
        if len(self.words) > MAX_PLIES:
            raise ValueError(f"longer than the limit of {MAX_PLIES:,} half-moves")
        board = read_fen(self.tags.get("fen", chess.STARTING_FEN))
        offsets = set()  # A FEN's own move number is often left at 1.
        for index, word in enumerate(self.words):
            place = f"at move {board.fullmove_number}"
            if word in "({)":
                raise ValueError(f"{place}, a {word} has no partner")
            try:
                move = read_move(board, word)
            except ValueError as error:
                raise ValueError(f"{place}, {error}") from None
            if move is None:
                raise ValueError(f"{place}, {word} is illegal in {board.fen()}")
            if index in self.numbers:
                offsets.add(self.numbers[index] - board.fullmove_number)
            if len(offsets) > 1:
                raise ValueError(
                    f"{place}, {word} has the number {self.numbers[index]}; is a move lost?"
                )
            board.push(move)
        return board


def games(lines: Iterable[str]) -> Iterator[Game]:
    """A game ends with its result, or where the next one's tags begin."""
    game, nesting, in_comment = Game(), 0, False

    def finished() -> Game:
        game.words += "(" * bool(nesting) + "{" * in_comment
        return game

    for number, line in enumerate(lines, 1):
        if in_comment and line.startswith('[Event "'):
            yield finished()
            game, nesting, in_comment = Game(), 0, False
        text, in_comment = "{" * in_comment + line.lstrip("\ufeff"), False
        for token in _TOKEN.finditer(text):
            if token["tag"]:
                if game.words or token["tag"].lower() in game.tags:
                    yield finished()
                    game, nesting = Game(), 0
                game.tags[token["tag"].lower()] = token["value"]
            elif token["comment"]:
                in_comment = True
            elif token["word"] == "(":
                nesting += 1
            elif nesting:
                nesting -= token["word"] == ")"
            elif token["number"]:
                game.numbers[len(game.words)] = int(token["number"])
            elif token["word"] and len(game.words) <= MAX_PLIES:
                game.words.append(token["word"])
            elif token["result"] and (game.tags or game.words):
                yield game
                game = Game()
            if game.tags or game.words:
                game.line = game.line or number
    if game.tags or game.words:
        yield finished()
