"""Misses at one second a puzzle, beside sunfish (thomasahle/sunfish) under the same Python.

The limit is wall time, so run it on an idle machine.
"""

import argparse
import sys
import time
from itertools import islice
from pathlib import Path

import chess
import chess.engine
from chess_puzzles import is_right, puzzles

import reason_tree


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("puzzles", type=Path)
    parser.add_argument("sunfish", type=Path, help="a checkout")
    parser.add_argument("--first", type=int, default=80)
    parser.add_argument("--rated", type=int, nargs=2, default=(2200, 2800))
    arguments = parser.parse_args()

    command = [sys.executable, str(arguments.sunfish / "sunfish.py")]
    with chess.engine.SimpleEngine.popen_uci(command) as engine:

        def sunfish(board):
            move = engine.play(board, chess.engine.Limit(time=1), game=board.fen()).move
            return move and move.uci()

        def ours(board):
            return reason_tree.solve("chess", board.fen(), timeout=1).answer["move"]

        reason_tree.solve("chess", chess.STARTING_FEN, max_nodes=300)  # Imports are not timed.
        players = {"reason-tree": ours, "sunfish": sunfish}
        misses, seconds = dict.fromkeys(players, 0), dict.fromkeys(players, 0.0)
        wanted = list(islice(puzzles(arguments.puzzles, *arguments.rated), arguments.first))
        for _, _, board, key in wanted:
            for name, play in players.items():
                start = time.monotonic()
                misses[name] += not is_right(board, play(chess.Board(board.fen())), key)
                seconds[name] += time.monotonic() - start
    for name in players:
        each = seconds[name] / len(wanted)
        print(f"{name:12} {misses[name]:3} misses of {len(wanted)}, in {each:.2f} s each")


if __name__ == "__main__":
    main()
