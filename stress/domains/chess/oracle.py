"""Judge a chess claim by trying every move."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from stress import Said
from stress.domains.chess.question import Question
from stress.domains.chess.rules import Position, square, uci

_LETTERS = {"pawn": "p", "knight": "n", "bishop": "b", "rook": "r", "queen": "q", "king": "k"}


def oracle(said: Said) -> bool:
    problem = said.problem
    mate, gain, within = (int(problem.get(name) or 0) for name in ("mate", "gain", "within"))
    drawn = frozenset(Position.read(each).identity() for each in problem.get("repeated", ()))
    start = Position.read(problem["fen"])
    claim, _, rules = said.claim.removesuffix(".").partition(". Pieces count 1, 3, 3, 5 and 9")
    finding, _, question = claim.partition(". Position: ")
    named, *terms = question.split("; ")
    due = [f"asked for mate in {mate}"] * bool(mate)
    due += [f"asked for a gain of {gain}" + f" within {within}" * bool(within)] * bool(gain)
    due += ["asked for the only such move"] * (only := bool(problem.get("only")))
    due += [f"positions already seen twice: {len(drawn)}"] * bool(drawn)
    stated = Position.read(named)
    if (stated.identity(), stated.clock, terms) != (start.identity(), start.clock, due):
        return False
    asked = Question(start, mate or within or None, gain or None, drawn)
    if bool(rules) != bool(gain):
        return False
    if words := _reads(
        rf"There is no single key: both (\S+) and (\S+) force {_task(asked)}", finding
    ):
        different = start.play(words[0]) != start.play(words[1])
        both = all(asked.forced_by([move]) for move in words[:2])
        return only and said.outcome in ("refuted", "unknown") and different and both
    if said.outcome == "no_solution":
        return _has_no_solution(asked, finding)
    if said.outcome == "solved":
        return _solves(asked, only, said.answer, finding)
    return said.outcome == "refuted" and _refutes(asked, said.answer, finding)


def _reads(pattern: str, finding: str) -> list[str]:
    found = re.fullmatch(pattern, finding)
    return [group.rstrip("+#") for group in found.groups("")] + [""] if found else []


def _task(asked: Question) -> str:
    goal = f"a gain of {asked.gain} points? or mate" if asked.gain else "mate"
    return f"{goal} in {asked.moves} moves? or fewer"


def _has_no_solution(asked: Question, finding: str) -> bool:
    mover, ending = (
        "White" if asked.start.white else "Black",
        "check" if asked.start.mated() else "stale",
    )
    if finding == f"{mover} has no legal move, being {ending}mated":
        return not any(asked.start.plays())
    verb = "cannot force" if asked.gain else "has no forced"
    return bool(_reads(f"{mover} {verb} {_task(asked)}", finding)) and not asked.forced_by([])


def _solves(asked: Question, only: bool, answer: Any, finding: str) -> bool:
    finding, _, of_the_line = finding.partition("; ")
    finding, _, rivals = finding.partition(", and no other move forces ")
    if not (line := _agreeing_line(asked.start, answer, finding)):
        return False
    moves, ending = answer["mate_in"], ", against every defence"
    if words := _reads(
        rf"\S+ wins at least (\d+) points? or mates, in at most (\d+) moves?{ending}", finding
    ):
        points, moves = int(words[0]), int(words[1])
        fits = answer["mate_in"] is None and points >= (asked.gain or points + 1)
        claimed = replace(asked, moves=moves, gain=points)
    else:
        fits = bool(_reads(rf"\S+ forces mate in at most {moves} moves?{ending}", finding))
        fits &= bool(of_the_line) or line[-1].mated()
        claimed = replace(asked, moves=moves, gain=None)
    if not (fits and moves <= (asked.moves or moves) and claimed.forced_by([answer["move"]])):
        return False
    if only != bool(_reads(_task(asked), rivals)) or (only and asked.keys() != [answer["move"]]):
        return False
    return not of_the_line or _holds_to_the_end(asked, answer["line"])


def _holds_to_the_end(asked: Question, line: list[str]) -> bool:
    """Each later move forces it. Once a gain is reached, the line need only end with it."""
    for ply in range(2, len(line), 2):
        if asked.gain and asked.won(asked.after(line[: ply - 1]).start) >= asked.gain:
            last = (len(line) - 1) // 2 * 2
            end = asked.after(line[: last + 1]).start
            if end.mated() or asked.won(end) >= asked.gain:
                return True
            return replace(asked.after(line[:last]), moves=None).forced_by([line[last]])
        if not asked.after(line[:ply]).forced_by([line[ply]]):
            return False
    return True


def _refutes(asked: Question, answer: Any, finding: str) -> bool:
    if words := re.fullmatch(r"After (\d[^,]*), ((\S+) .*)", finding):
        ply = len(re.sub(r"\d+\.+", " ", words[1]).split())
        if not _agreeing_line(asked.start, answer, f"{answer['san']} "):
            return False
        line = answer["line"][ply:]
        later = {"move": line[0] if line else words[3], "san": words[3], "line": line}
        return _refutes(asked.after(answer["line"][:ply]), answer | later, words[2])
    start, move = asked.start, answer["move"]
    if illegal := _reads(r"(\S+) is illegal: (.*)", finding):
        men = re.findall(
            rf"({'|'.join(_LETTERS)}) on ([a-h][1-8])",
            re.sub(r"with no .*|attack the king on ..", "", illegal[1]),
        )
        there = all(start.men.get(square(at), "").lower() == _LETTERS[man] for man, at in men)
        return illegal[0] == move and start.play(move) is None and there
    if not (played := _agreeing_line(start, answer, finding)) or answer["mate_in"] is not None:
        return False
    if misses := _reads(
        rf"\S+ does not force {_task(asked)}(?:: (\S+) defends|: (it is stalemate))?", finding
    ):
        stalemate = not any(played[0].plays())
        defended = not misses[0] or not asked.forced_by([move, misses[0]])
        return not asked.forced_by([move]) and defended and bool(misses[1]) == stalemate
    if allows := _reads(
        r"\S+ allows (\S+), which forces mate in at most (\d+) moves?; "
        rf"after (\S+), {'Black' if start.white else 'White'} has no forced mate in \2 or fewer",
        finding,
    ):
        reply, moves, instead, them = allows[0], int(allows[1]), allows[2], not start.white
        return asked.mates([move, reply], moves, them) and not asked.mates([instead], moves, them)
    return False


def _agreeing_line(start: Position, answer: Any, finding: str) -> list[Position]:
    """The positions of the answer's line, if it is legal and starts with the move that is named."""
    line = list(_line(start, answer["line"]))
    if answer["line"][:1] != [answer["move"]] or len(line) != len(answer["line"]):
        return []
    named = finding.startswith(f"{answer['san']} ")
    return line if named and start.play(answer["san"].rstrip("+#")) == line[0] else []


def _line(position: Position, moves: list[str]) -> Iterator[Position]:
    for move in moves:
        legal = {uci(each): after for each, after in position.plays()}
        if move not in legal:
            return
        yield (position := legal[move])
