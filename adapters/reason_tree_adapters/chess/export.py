"""`--pgn`: a proof as one game, with a variation for each defence."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import chess
import chess.pgn

from reason_tree.contract import Result
from reason_tree_verifiers.chess.certificate import Plan

MAX_MOVES = 2_900
"""A chapter of a Lichess study holds fewer than 3,000."""

_Start = tuple[chess.pgn.GameNode, Plan]


def proof_as_pgn(result: Result) -> str:
    """The answer's line comes first. Shared steps are written out, as far as there is room."""
    game = chess.pgn.Game.from_board(chess.Board(result.problem["fen"]))
    game.headers["Event"], game.comments = "reason-tree proof", [str(result.claim)]
    game.add_line(map(chess.Move.from_uci, result.answer["line"]))
    starts = list(_plans(game, result.certificate))
    room = MAX_MOVES - len(result.answer["line"]) - 2 * len(game.variations)
    waiting = deque((node, plan, 0) for node, plan in starts)
    while waiting:
        node, plan, number = waiting.popleft()
        if len(plan[number]) > room:
            node.comments = ["The certificate goes on from here."]
            continue
        room -= len(plan[number])
        waiting += [(_after(node, move), plan, later) for move, later in plan[number].items()]
    exporter = chess.pgn.StringExporter()  # It keeps lines within PGN's 80 columns.
    return f"{game.accept(exporter)}\n"


def _plans(node: chess.pgn.GameNode, proof: dict[str, Any]) -> Iterator[_Start]:
    """Each attack and where it starts. A first move that fails gets a ? and its defence."""
    if proof["kind"] == "line":
        positions = [node, *node.mainline()]
        for move in proof["moves"]:
            yield from _plans(positions[move["ply"]], move["proof"])
        return
    yield node, proof.get("key", proof)["attack"]
    for move, defence in proof.get("defences", {}).items():
        failed = _after(node, move)
        failed.nags.add(chess.pgn.NAG_MISTAKE)
        for reply in defence[0]:
            _after(failed, reply)


def _after(node: chess.pgn.GameNode, uci: str) -> chess.pgn.GameNode:
    move = chess.Move.from_uci(uci)
    return node.variation(move) if node.has_variation(move) else node.add_variation(move)
