"""The report of chess_puzzles.py, for the results that `bench` saved for one condition."""

import argparse
import json
from pathlib import Path

import chess
from chess_puzzles import is_right, report


def rows(results, key):
    cases = [json.loads(line) for line in key.read_text().splitlines()]
    for result in map(json.loads, results.read_text().splitlines()):
        bench, fen = result["details"]["bench"], result["problem"]["fen"]
        case, move = cases[bench["case"] - 1], result["answer"]["move"]
        yield {
            "id": case["id"],
            "rating": case["facts"]["rating"],
            "cpu": bench["cpu_seconds"],
            "fen": fen,
            "move": move,
            "right": is_right(chess.Board(fen), move, case["key"]["moves"][0]),
            "verified": result["outcome"] == "solved",
            "proof": (result["certificate"] or {}).get("kind"),
            "nodes": result["search"]["nodes"],
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("key", type=Path)
    arguments = parser.parse_args()
    report([*rows(arguments.results, arguments.key)], judge=True)


if __name__ == "__main__":
    main()
