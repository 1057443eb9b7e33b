"""`--pgn`: a proof as one game, with a variation for each defence."""

from collections import deque

import chess
import chess.pgn

from reason_tree.contract import Result

MAX_MOVES = 20_000


def proof_as_pgn(result: Result) -> str:
    """The answer's line comes first. Shared steps are written out, as far as there is room."""
    proof = result.certificate
    proof = proof["moves"][0]["proof"] if proof["kind"] == "line" else proof
    attack = proof.get("key", proof)["attack"]
    game = chess.pgn.Game.from_board(chess.Board(result.problem["fen"]))
    game.headers["Event"], game.comments = "reason-tree proof", [str(result.claim)]
    game.add_line(map(chess.Move.from_uci, result.answer["line"]))
    waiting: deque[tuple[chess.pgn.GameNode, dict[str, int]]] = deque([(game, attack[0])])
    room = MAX_MOVES
    while waiting:
        node, step = waiting.popleft()
        if len(step) > room:
            node.comments = ["The certificate goes on from here."]
            continue
        room -= len(step)
        for uci, later in step.items():
            move = chess.Move.from_uci(uci)
            child = node.variation(move) if node.has_variation(move) else node.add_variation(move)
            waiting.append((child, attack[later]))
    return f"{game}\n"
