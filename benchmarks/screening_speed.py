"""Candidates screened a second: the forking runner, beside a fresh pytest process for each.

    python benchmarks/screening_speed.py QUIXBUGS [--python EXE]

Both get the same candidates, the search's first for each program, one at a time on one core. The
fresh pytest stops at the first failure, prints no traceback, and has its bytecode cached. It gets
every twentieth candidate, but none that hangs; the runner's time includes those.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anyio

from reason_tree.run.controller import Controller
from reason_tree_adapters.repair import domain

PROGRAMS = ["hanoi", "lis", "reverse_linked_list", "shortest_paths", "shunting_yard"]
CANDIDATES = 200


async def screen(project, tests, python):
    options = domain.options(tests=[tests], python=python)
    controller = Controller(domain, domain.read(str(project), options), options)
    controller.jobs, states = 1, []
    async with controller.adapter() as adapter:
        began = time.monotonic()
        async for move in adapter.actions(adapter.root):
            states.append(await adapter.transition(adapter.root, move))
            if len(states) == CANDIDATES:
                break
        return states, time.monotonic() - began


def afresh(project, tests, python, state):
    environment = {"PATH": os.environ["PATH"]}
    ((path, change),) = state.changes.items()
    (project / path).write_bytes(change.new)
    shutil.rmtree((project / path).with_name("__pycache__"), ignore_errors=True)
    command = [python, "-m", "pytest", "-xq", "--tb=no", tests]
    began = time.monotonic()
    subprocess.run(command, cwd=project, env=environment, capture_output=True, timeout=30)
    (project / path).write_bytes(change.old)
    return time.monotonic() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quixbugs", type=Path)
    parser.add_argument("--python", default=sys.executable)
    given = parser.parse_args()
    forked, fresh = [], []
    for name in PROGRAMS:
        with tempfile.TemporaryDirectory() as folder:
            project = shutil.copytree(given.quixbugs, Path(folder, "project"))
            tests = f"python_testcases/test_{name}.py"
            states, seconds = anyio.run(screen, project, tests, given.python)
            sample = [state for state in states[::20] if not state.screening.hung]
            times = [afresh(project, tests, given.python, state) for state in sample][1:]
        forked.append(seconds / len(states))
        fresh.append(sum(times) / len(times))
        print(f"{name:20} {1 / forked[-1]:6.1f} against {1 / fresh[-1]:4.1f} a second", flush=True)
    rates = [len(times) / sum(times) for times in (forked, fresh)]
    print(f"in all {rates[0]:.1f} against {rates[1]:.1f}: {rates[0] / rates[1]:.1f} times as many")


if __name__ == "__main__":
    main()
