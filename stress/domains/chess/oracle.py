"""Judge a chess claim by trying every move."""

import re
from collections.abc import Iterator
from functools import cache

from stress import Said, TooHard
from stress.domains.chess.rules import Position, square, uci

MAX_POSITIONS = 30_000

_LETTERS = {"pawn": "p", "knight": "n", "bishop": "b", "rook": "r", "queen": "q", "king": "k"}


def oracle(said: Said) -> bool:
    fen, asked = said.problem["fen"], int(said.problem.get("mate") or 0)
    repeated = tuple(said.problem.get("repeated", ()))
    start, answer = Position.read(fen), said.answer
    finding, _, question = said.claim.removesuffix(".").partition(". Position: ")
    named, *terms = question.split("; ")
    seen = len({Position.read(each).identity() for each in repeated})
    due = [f"asked for mate in {asked}"] * bool(asked)
    due += [f"positions already seen twice: {seen}"] * bool(seen)
    stated = Position.read(named)
    if (stated.identity(), stated.clock, terms) != (start.identity(), start.clock, due):
        return False
    mover, other = ("White", "Black") if start.white else ("Black", "White")

    def mates(first: str | None, moves: int, ours: bool = True) -> bool:
        return _forced(fen, repeated, first, moves, start.white == ours)

    def reads(pattern: str) -> list[str]:
        found = re.fullmatch(pattern, finding)
        return [group.rstrip("+#") for group in found.groups("")] + [""] if found else []

    if said.outcome == "no_solution":
        if reads(f"{mover} has no legal move, being {'check' if start.mated() else 'stale'}mated"):
            return not any(start.plays())
        no_mate = reads(f"{mover} has no forced mate in {asked} moves? or fewer")
        return bool(no_mate) and not mates(None, asked)
    if said.outcome == "refuted" and (words := reads(r"(\S+) is illegal: (.*)")):
        men = re.findall(
            rf"({'|'.join(_LETTERS)}) on ([a-h][1-8])",
            re.sub(r"with no .*|attack the king on ..", "", words[1]),
        )
        there = all(start.men.get(square(at), "").lower() == _LETTERS[man] for man, at in men)
        return words[0] == answer["move"] and start.play(words[0]) is None and there
    line = list(_line(start, answer["line"]))
    move = answer["move"]
    if answer["line"][:1] != [move] or len(line) != len(answer["line"]):
        return False
    if (
        not finding.startswith(f"{answer['san']} ")
        or start.play(answer["san"].rstrip("+#")) != line[0]
    ):
        return False
    if said.outcome == "solved":
        moves = answer["mate_in"]
        claimed = reads(rf"\S+ forces mate in at most {moves} moves?, against every defence")
        return (
            bool(claimed) and moves <= (asked or moves) and line[-1].mated() and mates(move, moves)
        )
    if answer["mate_in"] is not None:
        return False
    if words := reads(
        rf"\S+ does not force mate in {asked} moves? or fewer"
        r"(?:: (\S+) defends|: (it is stalemate))?"
    ):
        stalemate = not any(line[0].plays())
        defended = not words[0] or not mates(f"{move} {words[0]}", asked)
        return not mates(move, asked) and defended and bool(words[1]) == stalemate
    if words := reads(
        r"\S+ allows (\S+), which forces mate in at most (\d+) moves?; "
        rf"after (\S+), {other} has no forced mate in \2 or fewer"
    ):
        reply, moves, instead = words[0], int(words[1]), words[2]
        return mates(f"{move} {reply}", moves, False) and not mates(instead, moves, False)
    return False


def _line(position: Position, moves: list[str]) -> Iterator[Position]:
    for move in moves:
        legal = {uci(each): after for each, after in position.plays()}
        if move not in legal:
            return
        yield (position := legal[move])


@cache
def _forced(
    fen: str, repeated: tuple[str, ...], first: str | None, moves: int, white: bool
) -> bool:
    """Whether that side mates in so many moves of its own, if play opens with `first`."""
    drawn = {Position.read(each).identity() for each in repeated}
    budget = iter(range(MAX_POSITIONS))

    def wins(position: Position, left: int, forced: list[str], played: bool) -> bool:
        if next(budget, None) is None:
            raise TooHard
        attacking = position.white == white
        if position.mated():
            return not attacking
        if not left or (
            played and (position.clock >= 100 or (drawn and position.identity() in drawn))
        ):
            return False
        following = [after for _, after in position.plays()]
        if forced:
            chosen = position.play(forced[0])
            assert chosen, f"{forced[0]} is not legal"
            following = [chosen]
        outcomes = (wins(after, left - attacking, forced[1:], True) for after in following)
        return any(outcomes) if attacking else bool(following) and all(outcomes)

    return wins(Position.read(fen), moves, (first or "").split(), False)
