"""What `check repair` costs, in plain runs of the suite, on a generated package.

    python benchmarks/repair_cost.py PYTHON [--modules N] [--seconds S]

PYTHON is an interpreter with pytest. Each module has ten functions, and each fifth has a test file.
The tests compute for S seconds in all. The plain run has its bytecode already; `check` has none.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FUNCTION = '''
def scale_{n}(values, factor={n}):
    """Multiply each value."""
    if not values:
        raise ValueError("no values")
    return [value * factor for value in values]
'''
TEST = """
def test_scale_{n}():
    work({seconds})
    assert module.scale_{n}([1, 2]) == [{n}, 2 * {n}]
"""
WORK = """\
from time import process_time

def work(seconds):
    end = process_time() + seconds
    while process_time() < end:
        sum(range(1000))
"""
ADDED = "\ndef test_empty():\n    assert module.scale_1([]) == []\n"
REFUSES = "\ndef test_empty():\n    pytest.raises(ValueError, module.scale_1, [])\n"
HEADER = "import pytest\nfrom package import m{0} as module\nfrom package.work import work\n"
CASES = {  # The end of the first test file, before the fix and after it, and the flags.
    "a fix": (ADDED, ADDED, []),
    "a fix and an added test": ("", ADDED, []),
    "a fix and an edited test": (REFUSES, ADDED, ["--allow-test-changes"]),
}


def timed(command, folder):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began, variables = (cpu(), time.monotonic()), {"PATH": os.environ["PATH"]}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    return done.stdout, cpu() - began[0], time.monotonic() - began[1]


def generate(root, modules, seconds):
    for folder in ("package", "tests"):
        (root / folder).mkdir()
    each = seconds / len(range(0, modules, 5)) / 5
    for at in range(modules):
        (root / f"package/m{at}.py").write_text("".join(FUNCTION.format(n=n) for n in range(10)))
        if at % 5 == 0:
            tests = "".join(TEST.format(n=n, seconds=each) for n in range(5))
            (root / f"tests/test_m{at}.py").write_text(HEADER.format(at) + tests)
    imports = "".join(f"from . import m{at}\n" for at in range(modules))
    (root / "package/__init__.py").write_text(imports)
    (root / "package/work.py").write_text(WORK)
    (root / ".gitignore").write_text("__pycache__\n.pytest_cache\n")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=os.path.abspath)
    parser.add_argument("--modules", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=4)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        generate(root, given.modules, given.seconds)
        timed([given.python, "-m", "pytest", "--collect-only"], root)
        _, once, wall_once = timed([given.python, "-m", "pytest"], root)
        print(f"A plain run takes {once:.1f} s of CPU.\n")
        print("| Patch | Outcome | Whole runs | Partial runs | CPU | Wall time |")
        print("|---|---|---|---|---|---|")
        source, tests = root / "package/m0.py", root / "tests/test_m0.py"
        buggy, first = source.read_text(), tests.read_text()
        for name, (before, after, flags) in CASES.items():
            source.write_text(buggy)
            tests.write_text(first + before)
            git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]
            for step in (["add", "."], ["commit", "-qm", name]):
                subprocess.run([*git, *step], cwd=root, check=True)
            source.write_text(buggy.replace('raise ValueError("no values")', "return []", 2))
            tests.write_text(first + after)
            check = [sys.executable, "-m", "reason_tree", "check", "repair", ".", "--base=HEAD"]
            said, cpu, wall = timed([*check, "--json", "--python", given.python, *flags], root)
            result = json.loads(said)
            runs = result["details"].get("runs", {})
            cells = [name, result["outcome"], runs.get("whole"), runs.get("partial")]
            cells += [f"{cpu / once:.1f}", f"{wall / wall_once:.1f}"]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
