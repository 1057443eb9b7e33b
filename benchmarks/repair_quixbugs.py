"""Repair QuixBugs' Python programs with no model, and grade each patch on fresh inputs.

    python benchmarks/repair_quixbugs.py QUIXBUGS [--python EXE] [--only NAME ...]

QUIXBUGS is a checkout of github.com/jkoppel/QuixBugs. The search gets a copy without the reference
programs. A verified patch is right if it agrees with the reference on 300 seeded inputs that meet
the program's preconditions.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import reason_tree

SECONDS = 120
GRADER = Path(__file__).with_name("repair_quixbugs_inputs.py")


def attempt(quixbugs, name, options):
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        for part in ("python_programs", "python_testcases", "json_testcases"):
            shutil.copytree(quixbugs / part, project / part)
        shutil.copy(quixbugs / "conftest.py", project)
        began = time.monotonic()
        tests = [f"python_testcases/test_{name}.py"]
        result = reason_tree.solve("repair", project, tests=tests, apply=True, **options)
        seconds = time.monotonic() - began
        verified = result.outcome == "solved" and seconds <= SECONDS
        programs = [project / "python_programs", quixbugs / "correct_python_programs"]
        grading = [sys.executable, GRADER, name, *programs]
        right = verified and subprocess.run(grading).returncode == 0
    lines = result.answer["diff"].splitlines()[3:] if verified else []
    edit = " ".join(line[0] + line[1:].strip() for line in lines if line[0] in "+-")
    verdict = "right" if right else "verified" if verified else "unverified"
    why = result.reason.message if result.reason else edit
    print(f"{name:27} {verdict:10} {result.search.nodes:6} {seconds:6.1f} s  {why}", flush=True)
    return verified, right, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quixbugs", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--timeout", type=float, default=100, help="seconds of search")
    parser.add_argument("--test-timeout", type=float, default=10)
    options = vars(parser.parse_args())
    quixbugs, only = options.pop("quixbugs"), options.pop("only")
    tests = sorted(quixbugs.glob("python_testcases/test_*.py"))
    names = only or [path.stem.removeprefix("test_") for path in tests]
    verified, right, seconds = zip(*(attempt(quixbugs, n, options) for n in names), strict=True)
    print(f"{sum(verified)} of {len(names)} verified within {SECONDS} s, and {sum(right)} right")
    print(f"median {sorted(seconds)[len(names) // 2]:.1f} s, longest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
