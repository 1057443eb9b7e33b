"""Plant a one-line bug in each of some real projects, repair it, and time `check` on the patch.

    python benchmarks/repair_speed.py FOLDER... [--python EXE] [--seed N]

Each folder is an unpacked source distribution with tests/ or test/. The bug is drawn at random:
a comparison, a sign or a connective is changed, until some test fails that passed before.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SLIPS = {" < ": " <= ", " >= ": " > ", " == ": " != ", " + ": " - ", " and ": " or ", " - 1": ""}


def timed(command, folder, timeout=None):
    began = time.monotonic()
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": "src"}  # A plain run caches bytecode.
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=timeout
    )
    return done, time.monotonic() - began


def plant(project, suite, chance, seconds):
    slips = [
        (path, number, old)
        for path in sorted(
            next(filter(Path.is_dir, [project / "src", project / project.name])).rglob("*.py")
        )
        for number, line in enumerate(path.read_text().split("\n"))
        for old in SLIPS
        if old in line and re.match(r" {4,}(if |elif |while |return |\w+ = )[^#'\"]*$", line)
    ]
    for path, number, old in chance.sample(slips, len(slips)):
        text = path.read_text()
        lines = text.split("\n")
        lines[number] = lines[number].replace(old, SLIPS[old], 1)
        path.write_text("\n".join(lines))
        try:
            if timed([*suite, "-x"], project, 5 * seconds)[0].returncode == 1:
                print(f"  planted {path.name}:{number + 1}: {lines[number].strip()}", flush=True)
                return path, text
        except subprocess.TimeoutExpired:
            pass
        path.write_text(text)
    raise SystemExit("no slip makes a test fail")


def measure(project, python, chance):
    tests = "tests" if (project / "tests").is_dir() else "test"
    suite = [python, "-m", "pytest", "-q", tests]
    timed(suite, project)
    done, once = timed(suite, project)
    print(f"{project.name}: {done.stdout.splitlines()[-1]}; the process takes {once:.1f} s")
    assert done.returncode == 0, "the suite must pass before a bug is planted"
    path, original = plant(project, suite, chance, once)

    ours = [sys.executable, "-m", "reason_tree"]
    shared = ["repair", str(project), "--tests", tests, "--python", python, "--json"]
    done, seconds = timed([*ours, "solve", *shared], project.parent)
    result = json.loads(done.stdout)
    print(f"  solve: {result['outcome']} in {seconds:.0f} s, {result['search']['nodes']} nodes")
    if result["outcome"] == "solved":
        diff = result["answer"]["diff"]
        done, seconds = timed([*ours, "check", *shared, "--answer", diff], project.parent)
        print(f"  check: exit {done.returncode} in {seconds:.1f} s, {seconds / once:.1f} runs")
        subprocess.run(["git", "apply"], cwd=project, input=diff, text=True, check=True)
        same = path.read_text() == original
        print("  the original line is back" if same else f"  another patch:\n{diff}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for folder in given.folders:
        with tempfile.TemporaryDirectory() as scratch:
            project = shutil.copytree(folder, Path(scratch, folder.name.rpartition("-")[0]))
            measure(project, os.path.abspath(given.python), random.Random(given.seed))


if __name__ == "__main__":
    main()
