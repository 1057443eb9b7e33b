"""Stockfish as a peer for `reason-tree bench`: a chess problem in, its move and line out.

    --condition "stockfish --peer 'python3 benchmarks/stockfish_peer.py'"

It takes one optional argument, the engine's node limit. The engine starts afresh for each problem,
on one thread, so that its answers are the same on every run.
"""

import json
import os
import shutil
import subprocess
import sys


def main(nodes=1_000_000):
    problem = json.load(sys.stdin)["problem"]
    program = shutil.which("stockfish", path=os.environ["PATH"] + os.pathsep + "/usr/games")
    if not program:
        sys.exit("stockfish is not installed; on Debian: apt-get install stockfish")
    mate = f" mate {problem['mate']}" if problem.get("mate") else ""
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as uci:
        print(f"position fen {problem['fen']}\ngo nodes {nodes}{mate}", file=uci.stdin, flush=True)
        reply = read(uci.stdout)
        print("quit", file=uci.stdin, flush=True)
    print(json.dumps(reply))


def read(lines):
    """The best move, with the last whole line that starts with it."""
    nodes, found = 0, {}
    for words in map(str.split, lines):
        if "nodes" in words:
            nodes = int(words[words.index("nodes") + 1])
        if "pv" in words:
            line = words[words.index("pv") + 1 :]
            mate = int(words[words.index("mate") + 1]) if "mate" in words else 0
            # An iteration that the node limit cut short reports only a stub of its line.
            if line[0] not in found or not {"lowerbound", "upperbound"} & set(words):
                found[line[0]] = {"line": line, "mate_in": mate if mate > 0 else None}
        if words[:1] == ["bestmove"]:
            move = words[1]
            rest = found.get(move, {"line": [move], "mate_in": None})
            answer = None if move == "(none)" else {"move": move, "san": None, **rest}
            return {"answer": answer, "nodes": nodes}
    sys.exit("stockfish ended without a move")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
