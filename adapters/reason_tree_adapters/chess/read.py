"""Positions from a FEN, or streamed from a FEN, EPD, PGN or Lichess CSV file, perhaps `.zst`."""

import csv
import io
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from typing import IO, NamedTuple

import chess

from reason_tree.contract import InputError, validate
from reason_tree_adapters.chess.notation import LenientChessProblem, read_fen
from reason_tree_adapters.chess.pgn import games
from reason_tree_verifiers.chess.problem import ChessProblem

MAX_LINE = 1_000_000

_FEN = re.compile(r"[\"']?\b\w+(/\w*){3,}")
_MOVETEXT = re.compile(r'\[\w+\s+"|1\.+\s*[a-hNO][1-8a-h-]')
_SEPARATORS = ",;\t|"
_LICHESS = ("puzzleid", "fen", "moves", "rating", "", "", "", "themes")


class ChessRow(NamedTuple):
    """A position, and what its file says of it. The solution and notes never reach a problem."""

    board: chess.Board
    id: str | None = None
    repeated: tuple[str, ...] = ()
    solution: tuple[str, ...] = ()
    notes: dict[str, str] | None = None
    """A CSV row's cells or an EPD line's operations, by name."""

    def problem(self, mate: int | None) -> ChessProblem:
        fields = {"id": self.id, "fen": self.board.fen(), "repeated": self.repeated}
        return validate(LenientChessProblem, fields | {"mate": mate})


def rows(source: str, ply: int | None = None) -> Iterator[ChessRow | InputError]:
    """A bad row is yielded as its error, so that the rest still run."""
    if source != "-" and not os.path.exists(source) and _is_inline(source):
        yield from _parse(iter(source.splitlines(keepends=True)), "INPUT", ply)
    else:
        yield from _parse(_lines(source), source, ply)


def _is_inline(source: str) -> bool:
    first = (source.split() or [""])[0]
    return bool(_MOVETEXT.match(source.lstrip()) or (_FEN.match(first) and "." not in first))


def _lines(source: str) -> Iterator[str]:
    with ExitStack() as stack:
        damage: tuple[type[Exception], ...] = ()
        try:
            stream: IO[bytes] = sys.stdin.buffer
            if source != "-":
                stream = stack.enter_context(open(source, "rb"))
            if source.lower().endswith(".zst"):
                import zstandard

                damage = (zstandard.ZstdError,)
                stream = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
            # Only names and comments are ever outside ASCII, and PGN's own standard is Latin-1.
            text = io.TextIOWrapper(stream, "utf-8-sig", errors="replace")
            stack.callback(text.detach)
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    message = f"{source}, line {number}: longer than {MAX_LINE:,} characters"
                    raise InputError(message, "too_large", row=number)
                if "\0" in line:
                    raise InputError(f"{source}: not UTF-8 text; save it as UTF-8", "unreadable")
                yield line
        except OSError as error:
            message = f"cannot read {source}: {error.strerror}. Give a file, or a FEN in quotes."
            raise InputError(message, "unreadable") from None
        except damage as error:
            raise InputError(f"cannot unpack {source}: {error}", "unreadable") from None


def _parse(lines: Iterator[str], name: str, ply: int | None) -> Iterator[ChessRow | InputError]:
    head = list(islice(lines, 30))
    lines = chain(head, lines)
    if ".pgn" in name.lower()[-8:] or any(_MOVETEXT.match(line.lstrip()) for line in head):
        yield from _games(lines, name, ply)
        return
    if ply is not None:
        raise InputError(f"--ply is for PGN games, and {name} is not PGN", field="ply")
    header = next((number for number, line in enumerate(head, 1) if _columns(line)), 0)
    columns = _columns(head[header - 1]) if header else None
    for number, line in enumerate(lines, 1):
        text = line.strip()
        empty = not text.strip(_SEPARATORS + '" ') or text.startswith("#")
        if empty or (number < header and not _FEN.search(text)):
            continue
        if named := _columns(text):
            columns = named
            continue
        try:
            plain = not columns and (_FEN.match(text) or not _FEN.search(text))
            yield _epd(text) if plain else _puzzle(_cells(line), columns or _LICHESS)
        except (ValueError, csv.Error) as error:
            where = name if name == "INPUT" and len(head) == 1 else f"{name}, line {number}"
            yield InputError(f"{where}: {error}", row=number)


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


def _puzzle(cells: list[str], columns: Iterable[str]) -> ChessRow:
    """A Lichess puzzle starts after the first of its moves."""
    notes = dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
    if not notes["fen"]:
        raise ValueError("this row has no FEN")
    board, moves = read_fen(notes["fen"]), notes.get("moves", "").split()
    if "moves" in notes or "puzzleid" in notes:
        if not moves:
            raise ValueError("Moves is missing, and a puzzle starts after the first of them")
        try:
            if not board.push_uci(moves[0]):
                raise chess.IllegalMoveError
        except ValueError:
            raise ValueError(f"{moves[0][:20]!r} is not a legal move in {notes['fen']}") from None
    name = notes.get("puzzleid") or notes.get("id") or None
    return ChessRow(board, name, solution=tuple(moves[1:]), notes=notes)


def _epd(line: str) -> ChessRow:
    """A FEN with or without its counters, and then any EPD operations."""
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
    seen, earlier = Counter([board.epd()]), board.copy()
    for _ in range(min(board.halfmove_clock, len(board.move_stack))):
        earlier.pop()
        seen[earlier.epd()] += 1
    if seen[board.epd()] >= 5:
        raise ValueError("the game is already drawn by fivefold repetition; try an earlier --ply")
    repeated = tuple(epd for epd, times in seen.items() if times > 1)
    return ChessRow(read_fen(board.fen()), tags.get("puzzleid") or tags.get("gameid"), repeated)
