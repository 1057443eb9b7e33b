"""Nodes a second beside a plain python-chess negamax, or time and memory at ten times the budget.

All times are CPU time.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

import chess

import reason_tree
from reason_tree_adapters.chess import domain

PRICES = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
MIDDLEGAME = "r1b2rk1/pp1n1ppp/2pbpn2/q5B1/2BP4/2N1PN2/PPQ2PPP/R3K2R w KQ -"


def plain_negamax(board, limit):
    """Alpha-beta to depth 4 on material, captures first. How many nodes it took, up to a limit."""
    nodes = 0

    def value(depth, alpha, beta):
        nonlocal nodes
        if (nodes := nodes + 1) >= limit:
            raise TimeoutError
        if board.is_game_over():
            return -1000 if board.is_check() else 0
        if not depth:
            return sum(
                price
                * (len(board.pieces(man, board.turn)) - len(board.pieces(man, not board.turn)))
                for man, price in PRICES.items()
            )
        for move in sorted(board.legal_moves, key=board.is_capture, reverse=True):
            board.push(move)
            alpha = max(alpha, -value(depth - 1, -beta, -alpha))
            board.pop()
            if alpha >= beta:
                break
        return alpha

    with suppress(TimeoutError):
        value(4, -2000, 2000)
    return nodes


def speed(arguments):
    cases = (case for case in domain.cases(arguments.puzzles) if not case.facts["mate"])
    contenders = {
        "plain negamax": lambda fen: plain_negamax(chess.Board(fen), arguments.nodes // 10),
        "reason-tree": lambda fen: (
            reason_tree.solve("chess", fen, max_nodes=arguments.nodes).search.nodes
        ),
    }
    reason_tree.solve("chess", MIDDLEGAME, max_nodes=100)  # Imports are not timed.
    nodes, seconds = dict.fromkeys(contenders, 0), dict.fromkeys(contenders, 0.0)
    for case in islice(cases, arguments.count):
        for name, search in contenders.items():
            start = time.process_time()
            nodes[name] += search(case.problem.fen)
            seconds[name] += time.process_time() - start
    rates = {name: nodes[name] / seconds[name] for name in contenders}
    for name, rate in rates.items():
        print(f"{name:14} {rate:9,.0f} nodes a second  {rate / rates['plain negamax']:4.1f}x")


def scaling(arguments):
    command = [sys.executable, "-m", "reason_tree", "solve", "chess", MIDDLEGAME, "--json"]
    command += ["--mate", str(arguments.mate)] if arguments.mate else []
    for budget in (arguments.nodes, 10 * arguments.nodes):
        child = subprocess.Popen([*command, "--max-nodes", str(budget)], stdout=subprocess.PIPE)
        nodes = json.load(child.stdout)["search"]["nodes"]
        usage = os.wait4(child.pid, 0)[2]
        seconds = usage.ru_utime + usage.ru_stime
        print(f"{nodes:11,} nodes {seconds:7.1f} s {usage.ru_maxrss / 1024:5.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    rate = commands.add_parser("speed")
    rate.add_argument("puzzles", type=Path)
    rate.add_argument("--count", type=int, default=12)
    rate.add_argument("--nodes", type=int, default=100_000)
    rate.set_defaults(run=speed)
    growth = commands.add_parser("scaling")
    growth.add_argument("--nodes", type=int, default=1_000_000)
    growth.add_argument("--mate", type=int)
    growth.set_defaults(run=scaling)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
