"""Run `check repair` on real fix commits, and on bad patches for the same bugs.

    python benchmarks/repair_fixes.py CHECKOUTS [CASE ...] [--split S] [--rivals] [--bad]

The commits are listed in repair_fixes.csv. CHECKOUTS has a folder for each, named as
`humanize-823ad60`: the project at that commit, ready to test with its own `.venv`. A CASE is any
part of such a name. With --bad, the patches `CHECKOUTS/bad/FOLDER.KIND*.diff` are checked instead.
Each turns the commit's source into a bad fix, and is applied to the checkout while it is checked.
It keeps the commit's tests, so their edits are allowed.
"""

import argparse
import csv
import fcntl
import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def patched(checkout, patch):
    """Hold the checkout, so that two runs of this script can share it."""
    with (checkout / ".git" / "description").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["git", "diff", "--exit-code", "--stat", "HEAD"], cwd=checkout, check=True)
        if patch:
            subprocess.run(["git", "apply", patch], cwd=checkout, check=True)
        try:
            yield
        finally:
            if patch:
                subprocess.run(["git", "apply", "--reverse", patch], cwd=checkout, check=True)


def check(checkout, patch, flags, saved):
    """The result, with the CPU time that it took. One that is saved already is not made again."""
    if not saved.exists():
        command = [sys.executable, "-m", "reason_tree", "check", "repair", checkout, "--json"]
        with patched(checkout, patch):
            began, clock = cpu_seconds(), time.monotonic()
            done = subprocess.run([*command, "--base=HEAD~1", *flags], capture_output=True)
        facts = {"cpu": cpu_seconds() - began, "wall": time.monotonic() - clock}
        facts["load"] = os.getloadavg()[0]
        result = json.loads(done.stdout or "{}") | {"errors": done.stderr.decode()}
        saved.write_text(json.dumps(result | facts, indent=1))
    return json.loads(saved.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("cases", nargs="*", default=[""])
    parser.add_argument("--split", choices=["dev", "frozen"], default="dev")
    parser.add_argument("--rivals", action="store_true")
    parser.add_argument("--rivals-timeout", help="raise it on a busy machine: it is wall time")
    parser.add_argument("--bad", action="store_true")
    parser.add_argument("--allow", action="store_true", help="give --allow-test-changes")
    parser.add_argument("--out", type=Path, help="keep each result here, and resume from them")
    given = parser.parse_args()
    root, out = given.checkouts.resolve(), given.out or Path(tempfile.mkdtemp())
    out.mkdir(parents=True, exist_ok=True)
    with Path(__file__).with_suffix(".csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["split"] == given.split]
    totals = Counter()
    for row in rows:
        folder = f"{row['project'].partition('/')[2]}-{row['commit'][:7]}"
        flags = shlex.split(row["flags"]) + ["--rivals"] * given.rivals
        flags += [f"--rivals-timeout={given.rivals_timeout}"] * bool(given.rivals_timeout)
        flags += ["--allow-test-changes"] * (given.allow or given.bad)
        for patch in sorted(root.glob(f"bad/{folder}.*.diff")) if given.bad else [None]:
            name = patch.stem if patch else f"{folder}.fix"
            if any(case in name for case in given.cases):
                saved = out / f"{name}{'.allow' * given.allow}{'.rivals' * given.rivals}.json"
                result = check(root / folder, patch, flags, saved)
                outcome = result.get("outcome", "error")
                why = (result.get("reason") or {}).get("code", "")
                print(f"{name:45} {outcome:16} {result['cpu']:5.1f} s of CPU  {why}", flush=True)
                totals[name.rpartition(".")[2].rstrip("0123456789"), outcome] += 1
    for (kind, outcome), number in sorted(totals.items()):
        print(f"{kind}: {number} {outcome}")
    print(f"The results are in {out}")


if __name__ == "__main__":
    main()
