"""Positions from a FEN, or streamed from a FEN, EPD, PGN or Lichess CSV file."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import chess

from reason_tree.contract import InputError, validate
from reason_tree_adapters.chess.files import lines_of
from reason_tree_adapters.chess.notation import (
    LenientChessProblem,
    read_fen,
    read_move,
    require_standard,
    without_address,
)
from reason_tree_adapters.chess.pgn import games
from reason_tree_verifiers.chess.problem import ChessProblem

_FEN = re.compile(r"[\"']?\b\w+(/\w*){3,}")
_FIELDS = re.compile(r"/\w+ +[wb](?: +[-–—−\w]+){0,2}(?: +\d+){0,2}")
_COMMENT = re.compile(r"%|#(?!\d+[,;\t|])")
"""`#1,` is no comment, but a numbered row."""
_MOVETEXT = re.compile(r'\[\w+\s+"|1\.+\s*[a-hNO][1-8a-h-]')
_WEB_ADDRESS = re.compile(r"\s*(?:https?://|(?:www\.)?lichess\.org/)")
_NO_FEN_IN_ADDRESS = (
    "this address has no FEN of standard chess in it, and nothing is fetched; "
    "copy the FEN or the PGN from its page"
)
_BARE_MOVES = re.compile(r"\s*(?:[a-h][34]|N[acfh]3|[a-h][12][a-h][34])(?:\s+[^\s/]+)*\s*")
"""A game's moves with no numbers."""
_SEPARATORS = ",;\t|"
_PLY_HELP = "give --ply 0 for the FEN as it stands, or --ply 1 to play the first move"
_LICHESS = ("puzzleid", "fen", "moves", "rating", "", "", "", "themes")


class ChessRow(NamedTuple):
    """A position, and what its file says of it. The solution and notes never reach a problem."""

    board: chess.Board
    id: str | None = None
    repeated: tuple[str, ...] = ()
    solution: tuple[str, ...] = ()
    notes: dict[str, str] | None = None
    """A CSV row's cells or an EPD line's operations, by name."""
    guessed_move: str | None = None

    def problem(self, mate: int | None, **question: int | None) -> ChessProblem:
        fields = {"id": self.id, "fen": self.board.fen(), "repeated": self.repeated, **question}
        return validate(
            LenientChessProblem, fields | {"mate": mate, "guessed_move": self.guessed_move}
        )

    def stipulation(self) -> int | None:
        """An EPD line's `dm N` or `bm #N`."""
        notes = self.notes or {}
        stated = re.fullmatch(r"#(\d{1,9})", notes.get("bm", ""))
        stated = stated or re.fullmatch(r"(\d{1,9})", notes.get("dm", ""))
        return int(stated[1]) if stated else None

    def answers(self) -> list[str]:
        """Its own: a line from `Moves` or an `answer` column, or each move of `bm`."""
        notes = self.notes or {}
        if line := notes.get("answer") or " ".join(self.solution):
            return [line]
        return [move for move in notes.get("bm", "").split() if not move.startswith("#")]


def rows(source: str, ply: int | None = None) -> Iterator[ChessRow | InputError]:
    """A bad row is yielded as its error, so that the rest still run."""
    is_file = source == "-" or os.path.exists(source)
    text = source if is_file else without_address(source)
    if not is_file and (_BARE_MOVES.fullmatch(text) or _is_inline(text)):
        yield from _parse(iter(text.splitlines(keepends=True)), "INPUT", ply)
    elif not is_file and _WEB_ADDRESS.match(text):
        raise InputError(_NO_FEN_IN_ADDRESS)
    else:
        yield from _parse(lines_of(source), source, ply)


def _is_inline(source: str) -> bool:
    first = (source.split() or [""])[0]
    return bool(_MOVETEXT.match(source.lstrip()) or (_FEN.match(first) and "." not in first))


def _parse(lines: Iterator[str], name: str, ply: int | None) -> Iterator[ChessRow | InputError]:
    lines = ("\n" if line.startswith("```") else line for line in lines)  # A Markdown fence.
    head = list(islice(lines, 30))
    lines = chain(head, lines)
    if ".pgn" in name.lower()[-8:] or _has_moves(head):
        yield from _games(lines, name, ply)
        return
    header = next((number for number, line in enumerate(head, 1) if _columns(line)), 0)
    columns, above = _columns(head[header - 1]) if header else None, ""
    for number, line in enumerate(lines, 1):
        text = without_address(line.strip())
        empty = not text.strip(_SEPARATORS + '" ') or _COMMENT.match(text)
        if empty or (number < header and not _FEN.search(text)):
            continue
        if named := _columns(text):
            columns, above = named, text
            continue
        plain = not columns and (
            _FEN.match(text) or _WEB_ADDRESS.match(text) or not _FEN.search(text)
        )
        if ply and (plain or "moves" not in (columns or _LICHESS)):
            raise InputError(f"--ply counts moves, and {name} has none to play", field="ply")
        try:
            if name != "INPUT" and not line.endswith("\n") and _shorter(text, above, bool(plain)):
                raise ValueError(
                    "the file ends in the middle of this row. If the row is whole, end its line"
                )
            yield _epd(text) if plain else _puzzle(_cells(line), columns or _LICHESS, ply)
        except (ValueError, csv.Error) as error:
            where = name if name == "INPUT" and len(head) == 1 else f"{name}, line {number}"
            yield InputError(f"{where}: {error}", row=number)
        above = text


def _has_moves(head: list[str]) -> bool:
    return any(_MOVETEXT.match(line.lstrip()) for line in head) or bool(
        _BARE_MOVES.fullmatch("".join(head))
    )


def _shorter(last: str, above: str, plain: bool) -> bool:
    """Whether the last row lacks a part that the row above has: a FEN's field, a cell or a `;`."""
    fields = [len(fen[0].split()) if (fen := _FIELDS.search(row)) else 0 for row in (last, above)]
    if fields[0] < fields[1]:
        return True
    if plain:
        return above.endswith(";") and not last.endswith(";")
    return len(_cells(last)) < len(_cells(above))


def _cells(line: str) -> list[str]:
    separator = max(_SEPARATORS, key=line.count)
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _columns(line: str) -> list[str] | None:
    """The names in a header row."""
    if "fen" not in line[:1000].lower() or _FEN.search(line[:1000]):
        return None
    names = [re.sub(r"[\W_]", "", cell).lower() for cell in _cells(line[:1000])]
    return names if "fen" in names and not line.startswith("#") else None


def _puzzle(cells: list[str], columns: Sequence[str], ply: int | None) -> ChessRow:
    notes = dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
    if columns.count("fen") > 1:
        raise ValueError("two columns are named FEN; rename one")
    if not notes["fen"]:
        raise ValueError("this row has no FEN")
    require_standard(notes.get("variant", ""))
    board, moves, guess = read_fen(notes["fen"]), notes.get("moves", "").split(), None
    if ply is None:
        ply = int("moves" in notes or "puzzleid" in notes)
        guess = _guessed_move(moves, "puzzleid" in notes) if ply else None
    if ply > len(moves):
        raise ValueError(f"--ply is {ply}, and Moves has only {len(moves)}")
    for word in moves[:ply]:
        if not (move := read_move(board, word)):
            raise ValueError(f"{word[:20]!r} is not a legal move in {board.fen()}")
        board.push(move)
    name = notes.get("puzzleid") or notes.get("id") or None
    return ChessRow(board, name, _seen_twice(board), tuple(moves[ply:]), notes, guess)


def _guessed_move(moves: list[str], has_puzzle_id: bool) -> str | None:
    """A Lichess puzzle starts after the first of its moves. Return it if the row may not be one.

    Lichess gives the opponent's move and then a solution, so always an even number.
    """
    if not moves:
        raise ValueError(f"Moves is missing, and a Lichess puzzle starts after one; {_PLY_HELP}")
    if len(moves) % 2 and not has_puzzle_id:
        raise ValueError(f"Moves may be a solution, or start with the opponent's move; {_PLY_HELP}")
    return None if has_puzzle_id and len(moves) % 2 == 0 else moves[0]


def _epd(line: str) -> ChessRow:
    """A FEN with or without its counters, and then any EPD operations."""
    if _WEB_ADDRESS.match(line):
        raise ValueError(_NO_FEN_IN_ADDRESS)
    if not _FEN.match(line):
        raise ValueError(f"{line[:60]!r} is not a FEN, an EPD line or a Lichess row")
    parts = re.match(r"[\"']?((?:[^\s;,\"']+\s*){1,4}(?:-?\d\S*?\b\s*){0,2})[\"']?(.*)", line)
    assert parts
    fields, notes = parts[1].split(), {}
    if len(fields) == 4 and re.fullmatch(r"\S\s+\d+", parts[2].strip()):
        fields += parts[2].split()  # A mistyped counter, such as `x 1`, is no operation.
    for name, value in re.findall(r'\b(\w+)\s+((?:"[^"]*"|[^;])*)', parts[2]):
        notes[name] = value.strip().strip('"')
    if parts[2].startswith(",") and parts[2].strip(", "):
        raise ValueError("there is more after the FEN; name the columns in a header row")
    if re.search(r"(?<![\w/])(?:\w+/){7}\w+ [wb] ", re.sub(r'"[^"]*"', "", parts[2])):
        raise ValueError("a second FEN follows on this line; give each a line of its own")
    if "moves" in notes:
        raise ValueError("moves follow the FEN; give the position after them, or the game as PGN")
    # Unread counters could hide a fifty-move draw, and `+2+0` marks three-check chess.
    if re.match(r"\.|[^a-zA-Z#]*\d" if len(fields) < 6 else r"\+\d\+", parts[2]):
        raise ValueError(f"cannot read {parts[2][:20]!r}; a FEN ends with two counters, as in 0 1")
    if len(fields) == 4:
        fields += [notes.get("hmvc", "0"), notes.get("fmvn", "1")]
    return ChessRow(read_fen(" ".join(fields)), notes.get("id"), notes=notes)


def _games(lines: Iterator[str], name: str, ply: int | None) -> Iterator[ChessRow | InputError]:
    for number, game in enumerate(games(lines), 1):
        try:
            yield _at_ply(game.play(), game.tags, ply)
        except ValueError as error:
            yield InputError(f"{name}, game {number} (line {game.line}): {error}", row=number)


def _at_ply(board: chess.Board, tags: dict[str, str], ply: int | None) -> ChessRow:
    played = len(board.move_stack)
    if ply is not None and ply > played:
        raise ValueError(f"--ply is {ply}, and the game has only {played} half-moves")
    for _ in range(0 if ply is None else played - ply):
        board.pop()
    name = tags.get("puzzleid") or tags.get("gameid")
    return ChessRow(read_fen(board.fen()), name, _seen_twice(board))


def _seen_twice(board: chess.Board) -> tuple[str, ...]:
    if len(board.move_stack) < 4:
        return ()
    seen, earlier = Counter([board.epd()]), board.copy()
    for _ in range(min(board.halfmove_clock, len(board.move_stack))):
        earlier.pop()
        seen[earlier.epd()] += 1
    if seen[board.epd()] >= 5:
        raise ValueError("the game is already drawn by fivefold repetition; try an earlier --ply")
    return tuple(epd for epd, times in seen.items() if times > 1)
