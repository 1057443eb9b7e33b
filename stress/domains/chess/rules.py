"""The rules of chess once more, plainly, so that the oracle leans on neither of the libraries."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

Square = tuple[int, int]
Move = tuple[Square, Square, str]

_STRAIGHT = [(0, 1), (1, 0), (0, -1), (-1, 0)]
_SLANTED = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
_WAYS = {
    "r": _STRAIGHT,
    "b": _SLANTED,
    "q": _STRAIGHT + _SLANTED,
    "k": _STRAIGHT + _SLANTED,
    "n": [(x, y) for x, y in product((1, -1, 2, -2), repeat=2) if abs(x) != abs(y)],
}
_ROOKS = {"K": (7, 0), "Q": (0, 0), "k": (7, 7), "q": (0, 7)}


def square(name: str) -> Square:
    return ord(name[0]) - ord("a"), int(name[1]) - 1


def name(place: Square) -> str:
    return f"{'abcdefgh'[place[0]]}{place[1] + 1}"


def uci(move: Move) -> str:
    return f"{name(move[0])}{name(move[1])}{move[2]}"


class Position(NamedTuple):
    men: dict[Square, str]
    white: bool
    rights: frozenset[str]
    passed: Square | None
    clock: int

    @staticmethod
    def read(fen: str) -> "Position":
        rows, turn, rights, passed, clock = [
            *fen.split(),
            *["-", "-", "0"][len(fen.split()) - 2 :],
        ][:5]
        spread = "".join("." * int(sign) if sign.isdigit() else sign for sign in rows).split("/")
        men = {(x, 7 - y): m for y, row in enumerate(spread) for x, m in enumerate(row) if m != "."}
        skipped = None if passed == "-" else square(passed)
        return Position(men, turn == "w", frozenset(rights) - {"-"}, skipped, int(clock))

    def identity(self) -> object:
        """What the repetition rule compares."""
        capture = self.passed and any(
            end == self.passed and self.men[start] in "Pp" for (start, end, _), _ in self.plays()
        )
        return (
            frozenset(self.men.items()),
            self.white,
            self.rights,
            self.passed if capture else None,
        )

    def in_check(self, white: bool) -> bool:
        king = next(place for place, man in self.men.items() if man == "kK"[white])
        return self._attacked(king, not white)

    def mated(self) -> bool:
        return self.in_check(self.white) and not any(self.plays())

    def plays(self) -> Iterator[tuple[Move, "Position"]]:
        """Each legal move, and the position after it."""
        for move in self._tries():
            if not (after := self._after(move)).in_check(self.white):
                yield move, after

    def play(self, written: str) -> "Position | None":
        return next(
            (after for move, after in self.plays() if written in self.spellings(move)), None
        )

    def spellings(self, move: Move) -> set[str]:
        """UCI, and SAN without its check mark, however much of the starting square it gives."""
        start, end, promotion = move
        man, origin = self.men[start].upper(), name(start)
        endings = [promotion, promotion.upper(), f"={promotion}", f"={promotion.upper()}"]
        starts = [origin, *(man + part for part in ("", *origin, origin))]
        starts += [origin[0], ""][: 1 + (start[0] == end[0])] if man == "P" else []
        ways = product(starts, ("", "x", "-"), endings if promotion else [""])
        written = {f"{first}{mark}{name(end)}{last}" for first, mark, last in ways}
        if man == "K" and abs(start[0] - end[0]) == 2:
            wing, rook = ("O-O", "h") if end[0] == 6 else ("O-O-O", "a")
            written |= {wing, f"{origin}{rook}{origin[1]}"}
        return written

    def _rays(self, start: Square, kind: str) -> Iterator[Square]:
        for dx, dy in _WAYS[kind]:
            x, y = start[0] + dx, start[1] + dy
            while 0 <= x < 8 and 0 <= y < 8:
                yield x, y
                if kind in "kn" or (x, y) in self.men:
                    break
                x, y = x + dx, y + dy

    def _attacked(self, place: Square, by_white: bool) -> bool:
        for start, man in self.men.items():
            if man.isupper() != by_white:
                continue
            dx, dy = abs(place[0] - start[0]), place[1] - start[1]
            if man in "Pp":
                if (dx, dy) == (1, 1 if by_white else -1):
                    return True
            elif (dx * abs(dy) in (0, 2) or dx == abs(dy)) and place in self._rays(
                start, man.lower()
            ):
                return True
        return False

    def _tries(self) -> Iterator[Move]:
        for start, man in self.men.items():
            if man.isupper() == self.white:
                pawn = man in "Pp"
                for end in self._pawn_steps(start) if pawn else self._rays(start, man.lower()):
                    if end not in self.men or self.men[end].isupper() != self.white:
                        promotions = "qrbn" if pawn and end[1] in (0, 7) else [""]
                        yield from ((start, end, each) for each in promotions)
        for right in sorted(self.rights):
            (x, y), way = _ROOKS[right], 1 if right in "Kk" else -1
            clear = not any((file, y) in self.men for file in range(4 + way, x, way))
            safe = not any(self._attacked((file, y), not self.white) for file in (4, 4 + way))
            if right.isupper() == self.white and clear and safe:
                yield (4, y), (4 + 2 * way, y), ""

    def _pawn_steps(self, start: Square) -> Iterator[Square]:
        (x, y), way = start, 1 if self.white else -1
        if (x, y + way) not in self.men:
            yield x, y + way
            if y == (1 if self.white else 6) and (x, y + 2 * way) not in self.men:
                yield x, y + 2 * way
        for end in ((x - 1, y + way), (x + 1, y + way)):
            if end in self.men or end == self.passed:
                yield end

    def _after(self, move: Move) -> "Position":
        start, end, promotion = move
        men = dict(self.men)
        man = men.pop(start)
        pawn, rights = man in "Pp", self.rights
        men[end] = (promotion.upper() if self.white else promotion) or man
        if pawn and end == self.passed:
            del men[end[0], start[1]]
        if man in "Kk" and abs(start[0] - end[0]) == 2:
            men[(start[0] + end[0]) // 2, end[1]] = men.pop((7 if end[0] == 6 else 0, end[1]))
        if rights:
            rights = frozenset(
                r for r in rights if not {start, end} & {_ROOKS[r], (4, _ROOKS[r][1])}
            )
        leapt = pawn and abs(start[1] - end[1]) == 2
        passed = (start[0], (start[1] + end[1]) // 2) if leapt else None
        clock = 0 if pawn or end in self.men else self.clock + 1
        return Position(men, not self.white, rights, passed, clock)
