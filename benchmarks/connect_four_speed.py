"""Solve Connect Four positions beside easyAI's Negamax with its table, on the same rules code.

Needs `pip install easyAI`. Each side says whether the player to move can force a win.
"""

import argparse
import random
import runpy
import time
from pathlib import Path

from easyAI import Negamax, TranspositionTable, TwoPlayerGame

import reason_tree

RULES = runpy.run_path(str(Path(__file__).parent.parent / "examples/connect_four/connect_four.py"))
drop, has_four, open_columns = RULES["drop"], RULES["has_four"], RULES["open_columns"]


class Peer(TwoPlayerGame):
    """With `unmake_move` and `ttentry`, which are easyAI's two ways of going faster."""

    def __init__(self, played):
        self.last, self.filled, _ = RULES["ConnectFour"]().state(played)
        self.current_player, self.undo = 1, []

    def possible_moves(self):
        return open_columns(self.filled)

    def make_move(self, column):
        self.undo.append((self.last, self.filled))
        self.last, self.filled = drop(self.last, self.filled, column)

    def unmake_move(self, column):
        self.last, self.filled = self.undo.pop()

    def is_over(self):
        return has_four(self.last) or len(self.undo) == self.empty

    def scoring(self):
        return -100 if has_four(self.last) else 0

    def ttentry(self):
        return self.last + self.filled


def position(chance, discs):
    """Random play that passes over any four, ending where neither side has one to make."""
    while True:
        last, filled, played = 0, 0, ""
        while len(played) < discs:
            quiet = [c for c in open_columns(filled) if not has_four(drop(last, filled, c)[0])]
            if not quiet:
                break
            played += str(column := chance.choice(quiet))
            last, filled = drop(last, filled, column)
        fours = [
            has_four(drop(side, filled, column)[0])
            for side in (last, filled ^ last)
            for column in open_columns(filled)
        ]
        if len(played) == discs and not any(fours):
            return played


def peer_wins(played):
    game = Peer(played)
    game.empty = 42 - len(played)
    # A window of (-1, 1) asks only for the sign of the value, as we do, and not for its distance.
    search = Negamax(game.empty, win_score=1, tt=TranspositionTable())
    search(game)
    return search.alpha > 0


def we_win(played, strategy, verifier=None):
    game = RULES["ConnectFour"]()
    result = reason_tree.solve(game, played, strategy=strategy, verifier=verifier, max_nodes=10**8)
    assert result.search.stopped_by == "settled"
    return result.answer is not None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--positions", type=int, default=20)
    parser.add_argument("--discs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    solvers = {
        "easyAI": peer_wins,
        "proof": lambda played: we_win(played, "proof"),
        "proof, replayed": lambda played: we_win(played, "proof", "replay"),
        "alphabeta": lambda played: we_win(played, "alphabeta"),
    }
    we_win("445566", "alphabeta", "replay")  # Imports are not timed.
    seconds, wins = dict.fromkeys(solvers, 0.0), 0
    for _ in range(arguments.positions):
        played, answers = position(chance, arguments.discs), {}
        for name, solver in solvers.items():
            start = time.process_time()
            answers[name] = solver(played)
            seconds[name] += time.process_time() - start
        assert len(set(answers.values())) == 1, (played, answers)
        wins += answers["proof"]
    print(f"{arguments.positions} positions with {arguments.discs} discs, {wins} won; all agree")
    for name, spent in seconds.items():
        print(f"{name:16} {spent:7.2f} s of CPU  {seconds['easyAI'] / spent:5.1f}x")


if __name__ == "__main__":
    main()
