"""Accuracy, share verified and CPU time on the first rows of a Lichess file.

Each result is appended to RESULTS as it finishes, and the same command goes on from there. It
uses only the public API, so another release's Python can run it for comparison.
"""

import argparse
import csv
import json
import os
import shutil
import time
from itertools import groupby, islice
from pathlib import Path
from statistics import mean, median

import chess
import chess.engine

import reason_tree

JUDGE_NODES, LOSING = 50_000, -150
"""Stockfish's budget for the position after a verified move, and the centipawns that lose."""


def puzzles(path, low=0, high=9999):
    """Each puzzle's id, rating, position and move. It starts after the opponent's move."""
    with path.open() as lines:
        for row in csv.DictReader(lines):
            if low <= int(row["Rating"]) < high:
                board, (setup, key, *_) = chess.Board(row["FEN"]), row["Moves"].split()
                board.push_uci(setup)
                yield row["PuzzleId"], int(row["Rating"]), board, key


def is_right(board, move, key):
    return move == key or bool(move and board.gives_checkmate(chess.Move.from_uci(move)))


def cpu_seconds():
    """With those of an engine that has ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def solved(board, key, options):
    start = cpu_seconds()
    result = reason_tree.solve("chess", board.fen(), **options)
    move = result.answer["move"]
    return {
        "cpu": round(cpu_seconds() - start, 3),
        "fen": board.fen(),
        "move": move,
        "right": is_right(board, move, key),
        "verified": result.outcome == "solved",
        "proof": (result.certificate or {}).get("kind"),
        "nodes": result.search.nodes,
    }


def losing(gains):
    program = shutil.which("stockfish", path=os.environ["PATH"] + os.pathsep + "/usr/games")
    with chess.engine.SimpleEngine.popen_uci(program) as engine:
        for row in gains:
            board = chess.Board(row["fen"])
            board.push_uci(row["move"])
            score = engine.analyse(board, chess.engine.Limit(nodes=JUDGE_NODES))["score"]
            if score.pov(not board.turn).score(mate_score=10_000) <= LOSING:
                yield row


def report(rows, judge):
    def line(name, rows):
        seconds = [row["cpu"] for row in rows]
        print(
            f"{name:9} {len(rows):4} puzzles {sum(row['right'] for row in rows):4} right "
            f"{sum(row['verified'] for row in rows):4} verified; CPU seconds: "
            f"mean {mean(seconds):.2f}, median {median(seconds):.2f}; "
            f"mean nodes {mean(row['nodes'] for row in rows):,.0f}"
        )

    by_rating = sorted(rows, key=lambda row: row["rating"])
    for band, within in groupby(by_rating, lambda row: row["rating"] // 400 * 400):
        line(f"{band} up", list(within))
    line("all", rows)
    if verified := [row for row in rows if row["verified"]]:
        line("verified", verified)
    if judge:
        lost = [row["id"] for row in losing(row for row in verified if row["proof"] == "gain")]
        print(f"Stockfish rates {len(lost)} verified moves as losing", *lost)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("puzzles", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--first", type=int, default=400)
    parser.add_argument("--rated", type=int, nargs=2, default=(), metavar=("LOW", "HIGH"))
    parser.add_argument("--judge", action="store_true", help="have Stockfish rate each gain")
    parser.add_argument("--gain", type=int)
    parser.add_argument("--engine")
    arguments = parser.parse_args()
    options = {name: value for name in ("gain", "engine") if (value := getattr(arguments, name))}

    arguments.results.touch()
    done = {row["id"]: row for row in map(json.loads, arguments.results.read_text().splitlines())}
    reason_tree.solve("chess", chess.STARTING_FEN, max_nodes=300)  # Imports are not timed.
    wanted = list(islice(puzzles(arguments.puzzles, *arguments.rated), arguments.first))
    with arguments.results.open("a") as results:
        for name, rating, board, key in wanted:
            if name not in done:
                done[name] = {"id": name, "rating": rating, **solved(board, key, options)}
                print(json.dumps(done[name]), file=results, flush=True)
    report([done[name] for name, *_ in wanted], arguments.judge)


if __name__ == "__main__":
    main()
