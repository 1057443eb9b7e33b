"""A trivial `solve`, beside importing pydantic and rich. Prints the best of 15 runs of each."""

import subprocess
import sys
import time
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("reason-tree"))
PEERS = [
    "import pydantic, rich",
    "from pydantic import BaseModel; from rich.console import Console",
]
COMMANDS = {
    **{code: [sys.executable, "-c", code] for code in PEERS},
    "solve arithmetic": [COMMAND, "solve", "arithmetic", "1 2 3 4"],
    "solve arithmetic --json": [COMMAND, "solve", "arithmetic", "1 2 3 4", "--json"],
    "solve chess": [COMMAND, "solve", "chess", "6k1/5ppp/8/8/8/8/8/R3K3 w -"],
}


def seconds(command):
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


if __name__ == "__main__":
    rounds = [{name: seconds(command) for name, command in COMMANDS.items()} for _ in range(15)]
    best = {name: min(times[name] for times in rounds) for name in COMMANDS}
    for name, time_taken in best.items():
        ratios = "  ".join(f"{time_taken / best[peer]:.2f}x" for peer in PEERS)
        print(f"{time_taken * 1000:4.0f} ms  {ratios}  {name}")
