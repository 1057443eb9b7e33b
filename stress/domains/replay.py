"""The replay verifier, on small random games whose whole table of moves is the problem."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import reason_tree
from reason_tree.contract import Check, Domain, Problem, Result, Status, Stop
from stress import Said
from stress.changes import Place


class Game(Problem):
    """It starts at `a`, passes at `win` and fails at `lose`."""

    moves: dict[str, list[str]]
    theirs: list[str]
    horizon: int | None


class Alone:
    exhaustive = True

    def __init__(self, game: Game) -> None:
        self.game, self.horizon = game, game.horizon

    def state(self, game: Game) -> str:
        return "a"

    def actions(self, at: str) -> list[str]:
        return self.game.moves.get(at, [])

    def transition(self, at: str, to: str) -> str:
        return to

    def check(self, at: str) -> Check:
        return Check({"win": Status.PASS, "lose": Status.FAIL}.get(at, Status.OPEN))

    def stop(self, at: str, check: Check) -> Stop:
        return Stop.usual(check)

    def key(self, at: str) -> str:
        return at


class Opposed(Alone):
    def our_turn(self, at: str) -> bool:
        return at not in self.game.theirs


DOMAIN = Domain(
    name="game",
    problem=Game,
    adapter=lambda run: (Opposed if run.problem.theirs else Alone)(run.problem),
    strategy="proof",
    verifier="replay",
)
VERIFY = {"domain": DOMAIN}


def results(folder: Path, rng: Random) -> Iterator[Result]:
    for turn in count():
        moves = {at: rng.sample([*"bcdefg", "win", "lose"], rng.randint(1, 3)) for at in "abcdefg"}
        theirs = rng.sample("abcdefg", 3) if turn % 3 else []
        game = Game(moves=moves, theirs=theirs, horizon=rng.choice([None, None, 2, 3, 5]))
        if turn % 6:
            yield reason_tree.solve(DOMAIN, game, max_nodes=2000)
        else:
            yield reason_tree.check(DOMAIN, game, f"{rng.choice(moves['a'])}; win")


def near(place: Place, value: Any, result: dict[str, Any]) -> Iterator[Any]:
    """Other moves in the line, and other turns and pointers in the plan."""
    names = [*result["problem"]["moves"], "win", "lose"]
    if place[:2] == ("answer", "actions") and isinstance(value, str):
        yield from names
    if place[:2] == ("certificate", "replies") and isinstance(value, dict):
        for entry in range(len(result["certificate"]["replies"])):
            yield from (value | {name: entry} for name in names)
    if place == ("problem", "theirs"):
        yield from ([*value, name] for name in names)


def oracle(said: Said) -> bool:
    moves, theirs, horizon = (said.problem[name] for name in ("moves", "theirs", "horizon"))
    # With no limit, a win that can be forced at all never needs to visit a place twice.
    limit = len(moves) + 1 if horizon is None else min(max(int(horizon), 0), 200)

    @cache
    def wins(at: str, left: int) -> bool:
        if at in ("win", "lose") or left <= 0 or not moves.get(at):
            return at == "win"
        return (all if at in theirs else any)(wins(to, left - 1) for to in moves[at])

    if said.outcome == "no_solution":
        within = re.search(r"within (-?\d+)", said.claim)
        return not wins("a", limit) and (within and int(within[1])) == horizon
    line = said.answer["actions"]
    path = ["a", *line]
    legal = all(
        to in moves.get(at, ()) and at not in ("win", "lose")
        for at, to in zip(path, line, strict=False)
    )
    reaches = legal and path[-1] == "win" and (horizon is None or len(line) <= limit)
    if ", ".join(line) not in said.claim or said.outcome == "refuted":
        return said.outcome == "refuted" and not reaches and not theirs
    spent = 0 if horizon is None else 1
    return reaches and all(wins(at, limit - spent * step) for step, at in enumerate(path))
