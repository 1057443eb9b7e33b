"""Two jobs against one, and the memory of `freeze` against the length of a file.

python benchmarks/scaling.py jobs      # Give it two idle cores.
python benchmarks/scaling.py memory
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def run(*arguments):
    """Seconds, and the megabytes of the largest process."""
    command = [sys.executable, "-m", "reason_tree", *map(str, arguments)]
    started = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3):
        sys.exit(f"this failed: {' '.join(command)}")
    return time.monotonic() - started, usage.ru_maxrss / 1024


def hands(path, rows, size, highest, header=""):
    rng = random.Random(1)
    with path.open("w") as file:
        file.write(header)
        for _ in range(rows):
            print(*rng.choices(range(1, highest + 1), k=size), file=file)
    return path


def jobs(folder, *solve):
    """With no arguments, on five-number hands; else on whatever `solve` takes."""
    solve = solve or ("arithmetic", hands(folder / "hands.txt", 300, 5, 50), "--target", 137)
    ratios = []
    for _ in range(3):
        one, two = (run("solve", *solve, "--json", "--jobs", jobs)[0] for jobs in (1, 2))
        ratios.append(one / two)
        print(f"one job {one:.1f} s, two {two:.1f} s: {one / two:.2f} times", flush=True)
    print(f"median {statistics.median(ratios):.2f} times")


def memory(folder):
    for rows in (20_000, 2_000_000):
        data = hands(folder / f"{rows}.csv", rows, 4, 1000, "Puzzles\n")
        seconds, peak = run("freeze", "arithmetic", data, "--into", folder)
        print(f"freeze, {rows:,} rows: {peak:.0f} MB, {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"jobs": jobs, "memory": memory}[sys.argv[1]](Path(scratch), *sys.argv[2:])
