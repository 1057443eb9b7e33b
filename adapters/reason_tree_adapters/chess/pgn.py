"""The main lines of PGN games.

python-chess's reader passes over what it does not recognise, so that `Mf3` is read as the pawn
move `f3` and the game goes on from another position. Here each word has to be understood.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import chess

from reason_tree_adapters.chess.notation import read_fen, read_move, require_standard

MAX_PLIES = 20_000

_TAG = r"""\[\s*(?P<tag>\w+)\s+"(?P<value>(?:[^"\\]|\\.|"(?!\s*\])){0,999}+)"\s*\]"""
_TOKEN = re.compile(
    _TAG
    + r"""
    | (?P<result>1\ ?[-–]\ ?0|0\ ?[-–]\ ?1|(?:1/2|½)\ ?[-–]\ ?(?:1/2|½)|\*)
    | (?P<number>[1-9]\d{0,8})(?P<dots>(?:\s?[.…])++|(?=\s))
    | (?P<comment>;.*|\{[^}]*\})
    | (?P<open_comment>\{.*)
    | (?P<remark>^%.*|\$\d+|\.+|e\.p\.|[-+=/!?±∓∞]+(?<!--)(?!\S))
    | (?P<word>[()]|[^\s(){$;*]+|\S)""",
    re.VERBOSE,
)
_NULL_MOVES = ("--", "Z0", "0000", "@@@@")
_MOVE = r"(?:[KQRBN♔-♟]?[a-h]?[1-8]?[-x]?[a-h][1-8]|[O0]-[O0])[^\s;,]*+"
_ONLY_MOVES = re.compile(rf"(?:[\s;,\d.…]*+{_MOVE})++[\s;,]*+")
_SUSPECT = re.compile(rf";(?:.*?\d[.…]++)?\s*+{_MOVE}|\{{.*\{{")
"""A `;` before moves, or a `{` that runs into the next `{`."""


@dataclass
class PgnGame:
    line: int = 0
    tags: dict[str, str] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)
    numbers: dict[int, tuple[int, bool]] = field(default_factory=dict)
    """By a word's index: the move number before it, and whether its dots say that Black moves."""
    suspect: str = ""
    """A comment that may have swallowed moves. A later move number would show the loss."""
    has_result: bool = False

    def play(self) -> chess.Board:
        """The last position, with the moves on its stack, or a `ValueError`."""
        require_standard(self.tags.get("variant", ""))
        if len(self.words) > MAX_PLIES:
            raise ValueError(f"longer than the limit of {MAX_PLIES:,} half-moves")
        if self.tags.get("setup") == "1" and "fen" not in self.tags:
            raise ValueError("its SetUp tag promises a starting position, and it has no FEN tag")
        board = read_fen(self.tags.get("fen", chess.STARTING_FEN))
        # A FEN's own move number is often left at 1, so there the first number sets the count.
        offset = None if "fen" in self.tags else 0
        for index, word in enumerate(self.words):
            try:
                if index in self.numbers:
                    number, black = self.numbers[index]
                    offset = number - board.fullmove_number if offset is None else offset
                    if number != board.fullmove_number + offset or (black and board.turn):
                        label = f"{number}{'...' if black else '.'}"
                        raise ValueError(f"{word} is numbered {label} Is a move or a FEN tag lost?")
                board.push(_legal_move(board, word))
            except ValueError as error:
                raise ValueError(f"at move {board.fullmove_number}, {error}") from None
        self._require_whole()
        return board

    def _require_whole(self) -> None:
        if self.suspect.startswith("{"):
            raise ValueError(f"a {{ has no partner in {self.suspect[:40]!r}; close it with }}")
        # Prose that mentions a move, with the result still to come, is only a comment.
        if self.suspect and (not self.has_result or _ONLY_MOVES.fullmatch(self.suspect)):
            raise ValueError(
                f"in PGN a ; starts a comment, which would hide {self.suspect[:40]!r}. "
                "Remove the ; to play those moves, or put a comment in {braces}"
            )
        result_expected = "result" in self.tags or not (self.words or "fen" in self.tags)
        if result_expected and not self.has_result:
            raise ValueError("it ends with no result, and may be cut short. If it is whole, add *")


def _legal_move(board: chess.Board, word: str) -> chess.Move:
    if word in "({)":
        raise ValueError(f"a {word} has no partner")
    if word in _NULL_MOVES:
        raise ValueError(f"{word} is a null move, and not a move of chess")
    if not (move := read_move(board, word)):
        raise ValueError(f"{word} is illegal in {board.fen()}")
    return move


def games(lines: Iterable[str]) -> Iterator[PgnGame]:
    """A game ends with its result, or where the next one's tags begin."""
    game, nesting, in_comment = PgnGame(), 0, False

    def finished() -> PgnGame:
        game.words += "(" * bool(nesting) + "{" * in_comment
        return game

    for number, line in enumerate(lines, 1):
        if in_comment and re.fullmatch(_TAG, line.strip()):
            yield finished()
            game, nesting, in_comment = PgnGame(), 0, False
        text, in_comment = "{" * in_comment + line, False
        for token in _TOKEN.finditer(text):
            if tag := (token["tag"] or "").lower():
                # Other tags, such as Annotator, may be repeated within one game.
                opens = tag in ("event", "fen", next(iter(game.tags), None))
                if game.words or (opens and tag in game.tags):
                    yield finished()
                    game, nesting = PgnGame(), 0
                game.tags[tag] = token["value"]
            elif token["comment"] or token["open_comment"]:
                in_comment = bool(token["open_comment"])
                if not nesting and (game.words or game.tags) and _SUSPECT.match(token[0]):
                    game.suspect = game.suspect or token[0].strip()
            elif token["word"] == "(":
                nesting += 1
            elif nesting:
                nesting -= token["word"] == ")"
            elif token["number"]:
                black = "…" in token["dots"] or token["dots"].count(".") > 2
                if game.numbers or "fen" not in game.tags:
                    game.suspect = ""
                game.numbers[len(game.words)] = int(token["number"]), black
            elif token["word"] and len(game.words) <= MAX_PLIES:
                game.words.append(token["word"])
            elif token["result"] and (game.tags or game.words):
                game.has_result = True
                yield game
                game = PgnGame()
            if game.tags or game.words:
                game.line = game.line or number
    if game.tags or game.words:
        yield finished()
