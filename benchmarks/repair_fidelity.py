"""Does each test end the same way in the verifier's run as under plain pytest in the checkout?

    python benchmarks/repair_fidelity.py PROJECT PYTHON [PROJECT PYTHON ...]

Each project must be ready to test with its interpreter. Plain pytest runs in the folder itself,
unconfined, with your variables and that interpreter's environment active. A test that differs is
listed with the reason that a result would give. The exit status is 1 if it would give none.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import anyio

from reason_tree_verifiers.repair.claims import differences
from reason_tree_verifiers.repair.problem import TEST_TIMEOUT
from reason_tree_verifiers.shared.pytest_runs.runner import Runner
from reason_tree_verifiers.shared.sandbox import Sandbox

RECORDER = """\
import json, os

outcomes = {}

def pytest_runtest_logreport(report):
    known = outcomes.setdefault(report.nodeid, "passed")
    skipped = hasattr(report, "wasxfail") or (report.skipped and not hasattr(report, "context"))
    if report.failed or (skipped and known == "passed"):
        outcomes[report.nodeid] = "failed" if report.failed else "skipped"

def pytest_sessionfinish(session):
    if not hasattr(session.config, "workerinput"):
        with open(os.path.join(os.path.dirname(__file__), "outcomes.json"), "w") as stream:
            json.dump(outcomes, stream)
"""


def plain(project, python):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "recorder.py").write_text(RECORDER)
        path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
        command = [python, "-m", "pytest", "-p", "recorder", "--continue-on-collection-errors"]
        programs = os.pathsep.join([os.path.dirname(python), *os.get_exec_path()])
        variables = os.environ | {"PYTHONPATH": path, "PATH": programs}
        subprocess.run(command, cwd=project, env=variables, capture_output=True, input=b"")
        outcomes = json.loads(Path(folder, "outcomes.json").read_text())
    return {test.replace(f"{project}/", "./"): outcome for test, outcome in outcomes.items()}


async def ours(project, python):
    async with Sandbox.open(project, python, False) as sandbox:
        return await Runner(sandbox, [], TEST_TIMEOUT).run({}, patched=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="+", metavar="PROJECT PYTHON")
    pairs = parser.parse_args().pairs
    if len(pairs) % 2:
        parser.error("give an interpreter after each project")
    print("| Project | Passed | Failed | Skipped | Differ |\n|---|---|---|---|---|")
    reasons = {}
    for folder, program in zip(pairs[::2], pairs[1::2], strict=True):
        project, python = Path(folder).resolve(), os.path.abspath(program)
        suite = anyio.run(ours, project, python)
        expected = plain(project, python)
        tests = sorted(expected.keys() | suite.tests.keys())
        differing = [test for test in tests if expected.get(test) != suite[test].outcome]
        counts = [[*expected.values()].count(it) for it in ("passed", "failed", "skipped")]
        print("|", " | ".join(map(str, [project.name, *counts, len(differing)])), "|", flush=True)
        for test in differing:
            lacks = suite.setup_fault(test)
            reason = f"It needs {lacks}." if lacks else " ".join(differences(project, suite))
            line = f"{project.name}: {test} {expected.get(test, 'absent')}, {suite[test].outcome}"
            reasons.setdefault(reason, []).append(f"{line} for us. {suite[test].note}")
    for reason, lines in reasons.items():
        print(f"\n{reason or 'With no reason given:'}", *lines, sep="\n  ")
    return "" in reasons


if __name__ == "__main__":
    sys.exit(main())
