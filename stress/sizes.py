"""CPU time and peak memory of each domain, at its usual size and at ten times that."""

import os
import resource
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from stress import suppliers

Prepare = Callable[[Path, int], Callable[[], object]]


def capped(
    *arguments: object, megabytes: int = 1000, seconds: int = 10, stdout: int = subprocess.PIPE
) -> subprocess.CompletedProcess[str]:
    """Run the real command with no more than this memory and CPU time."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    command = [sys.executable, "-P", "-m", "reason_tree", *map(str, arguments)]
    return subprocess.run(
        command, preexec_fn=cap, input="", stdout=stdout, stderr=subprocess.PIPE, encoding="utf-8"
    )


def command(*arguments: object) -> None:
    """Run the real command as a job to measure. It must get as far as a result."""
    # Output kept here would count as the job's memory.
    done = capped(*arguments, megabytes=8000, seconds=600, stdout=subprocess.DEVNULL)
    if done.returncode not in (0, 1, 3, 4):
        raise RuntimeError(f"exit status {done.returncode}: {done.stderr}")


def measure(prepare: Prepare, scale: int) -> tuple[float, float]:
    """CPU seconds, children included, and the megabytes of the largest process so far."""
    with TemporaryDirectory() as folder:
        work = prepare(Path(folder), scale)
        before = sum(os.times()[:4])
        work()
        seconds = sum(os.times()[:4]) - before
    who = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return seconds, max(resource.getrusage(each).ru_maxrss for each in who) / 1024


def _report(name: str, prepare: Prepare) -> None:
    measure(prepare, 1)  # Imports are not part of the job.
    figures = (measure(prepare, scale) for scale in (1, 10))
    print(f"{name:50}", *(f"{cpu:8.2f} s {peak:6.0f} MB" for cpu, peak in figures), flush=True)


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("domains", nargs="*", metavar="DOMAIN")
    parser.add_argument("--only", default="", help="measure the jobs whose names hold this")
    given = parser.parse_args()
    print(f"{'':50} {'usual size':>20} {'ten times':>20}", flush=True)
    failed = False
    for domain, module in suppliers("SIZES", given.domains).items():
        for name, prepare in module.SIZES.items():
            if given.only in name:  # A process each, since a peak never falls.
                job = get_context("fork").Process(
                    target=_report, args=(f"{domain}: {name}", prepare)
                )
                job.start()
                job.join()
                failed |= job.exitcode != 0
    return failed


if __name__ == "__main__":
    sys.exit(main())
