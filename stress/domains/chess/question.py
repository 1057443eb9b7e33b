"""A chess question, answered by trying every move."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from stress import TooHard
from stress.domains.chess.rules import Position, uci

MAX_POSITIONS = 30_000

_POINTS = {"p": 1, "n": 3, "b": 3, "r": 5, "q": 9, "k": 0}


@dataclass(frozen=True)
class Question:
    """`moves` bounds the mate or the gain, and `drawn` holds the positions already seen twice."""

    start: Position
    moves: int | None = None
    gain: int | None = None
    drawn: frozenset[object] = frozenset()
    tried: Iterator[int] = field(default_factory=count)

    def keys(self) -> list[str]:
        return [uci(move) for move, _ in self.start.plays() if self.forced_by([uci(move)])]

    def forced_by(self, opening: Sequence[str]) -> bool:
        """Whether the mover gets what is asked, if play opens so. With no bound, try a few."""
        for moves in (1, 2, 3) if self.moves is None else (self.moves,):
            if self.gain is None and self.mates(opening, moves, self.start.white):
                return True
            if self.gain is not None and self._gains(self.start, moves, opening):
                return True
        if self.moves is None:
            raise TooHard
        return False

    def after(self, line: Sequence[str]) -> "Question":
        position, used, seen = self.start, 0, Counter([self.start.identity()])
        for move in line:
            [following] = self._following(position, [move])
            used += position.white == self.start.white and not self._is_free(position, following)
            seen[(position := following).identity()] += 1
        return replace(
            self,
            start=position,
            moves=None if self.moves is None else self.moves - used,
            gain=None if self.gain is None else self.gain - self.won(position),
            drawn=self.drawn | {each for each in seen if seen[each] > 1},
        )

    def won(self, position: Position) -> int:
        return _lead(position, self.start.white) - _lead(self.start, self.start.white)

    def mates(self, opening: Sequence[str], moves: int, white: bool) -> bool:
        """Whether that side mates in so many moves of its own."""

        def wins(position: Position, left: int, opening: Sequence[str]) -> bool:
            attacking = position.white == white
            if position.mated():
                return not attacking
            if left <= 0 or self._is_drawn(position):
                return False
            following = self._following(position, opening)
            outcomes = (wins(after, left - attacking, opening[1:]) for after in following)
            return any(outcomes) if attacking else bool(following) and all(outcomes)

        return wins(self.start, moves, opening)

    def _gains(self, position: Position, left: int, opening: Sequence[str]) -> bool:
        if self._is_drawn(position):
            return False
        for after in self._following(position, opening):
            if after.mated() or (not after.in_check(after.white) and self._kept(after, True)):
                return True
            later = left - (not self._is_free(position, after))
            if later > 0 and not self._is_drawn(after):
                replies = self._following(after, opening[1:])
                if replies and all(self._gains(reply, later, opening[2:]) for reply in replies):
                    return True
        return False

    def _kept(self, position: Position, free_move: bool = False) -> bool:
        attacking, checked = position.white == self.start.white, position.in_check(position.white)
        if not (following := self._following(position, [])):
            return checked and not attacking
        if self._is_drawn(position):
            return False
        if not checked and self._is_ahead(position) == attacking:  # The side to move stops here.
            return attacking
        outcomes = (
            self._kept(after)
            for after in following
            if free_move or checked or self.won(after) != self.won(position)
        )
        return any(outcomes) if attacking else all(outcomes)

    def _is_ahead(self, position: Position) -> bool:
        return self.gain is not None and self.won(position) >= self.gain

    def _is_free(self, before: Position, after: Position) -> bool:
        takes = self.won(after) > self.won(before)
        return takes and after.in_check(after.white) and self._is_ahead(after)

    def _is_drawn(self, position: Position) -> bool:
        repeated = bool(self.drawn) and position.identity() in self.drawn
        claimed = position is not self.start and (position.clock >= 100 or repeated)
        return claimed or _nobody_can_mate(position)

    def _following(self, position: Position, opening: Sequence[str]) -> list[Position]:
        if next(self.tried) > MAX_POSITIONS:
            raise TooHard
        if not opening:
            return [after for _, after in position.plays()]
        chosen = position.play(opening[0])
        assert chosen, f"{opening[0]} is not legal"
        return [chosen]


def _lead(position: Position, white: bool) -> int:
    men = position.men.values()
    return sum(_POINTS[man.lower()] * (1 if man.isupper() == white else -1) for man in men)


def _nobody_can_mate(position: Position) -> bool:
    men = {place: man.lower() for place, man in position.men.items() if man not in "Kk"}
    one_colour = len({(x + y) % 2 for x, y in men}) <= 1
    return [*men.values()] == ["n"] or (set(men.values()) <= {"b"} and one_colour)
