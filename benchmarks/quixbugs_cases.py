"""Lay QuixBugs' Python programs out as repair cases, one project each, for `freeze`.

    python benchmarks/quixbugs_cases.py QUIXBUGS FOLDER      # writes FOLDER/cases.yaml

QUIXBUGS is a checkout of github.com/jkoppel/QuixBugs. No project gets a reference program: that is
in its hidden test, which compares the two with quixbugs_oracle.py.
"""

import json
import shutil
import sys
from pathlib import Path

ORACLE = Path(__file__).with_name("quixbugs_oracle.py")
HIDDEN_TEST = """
{reference}

def test_it_agrees_with_the_reference():
    from python_programs.{name} import {name} as repaired

    assert agree({name!r}, repaired, {name})
"""


def case(quixbugs, name, folder):
    needed = [
        "conftest.py",
        f"python_programs/{name}.py",
        f"python_testcases/test_{name}.py",
        f"json_testcases/{name}.json",
        "python_testcases/load_testdata.py",
        "python_testcases/node.py",
    ]
    for path in needed:
        if (quixbugs / path).exists():
            (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(quixbugs / path, folder / name / path)
    reference = (quixbugs / f"correct_python_programs/{name}.py").read_text()
    hidden = ORACLE.read_text() + HIDDEN_TEST.format(name=name, reference=reference)
    return {"project": name, "hidden_tests": hidden}


def main(quixbugs, folder):
    tests = sorted(quixbugs.glob("python_testcases/test_*.py"))
    cases = [case(quixbugs, test.stem.removeprefix("test_"), folder) for test in tests]
    (folder / "cases.yaml").write_text(json.dumps(cases, indent=1))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
