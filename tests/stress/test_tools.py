"""Each stress tool finds a fault that was put there for it."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

import reason_tree
from reason_tree.contract import Candidate, Domain, File, Problem, Solved, Verifier
from reason_tree_verifiers.arithmetic import verify as verifier
from stress import REPOSITORY, Target, fuzz, mutate
from stress.domains import arithmetic
from stress.sizes import capped, measure
from stress.spoil import spoil

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "lax"),
    [
        ("_fault", lambda hand, found: None),
        ("_can_make", lambda numbers, target: False),
    ],
)
def test_spoiling_catches_a_lax_verifier_even_where_the_file_is_rejected(
    name, lax, tmp_path, monkeypatch
):
    monkeypatch.setattr(verifier, name, lax)
    tally = spoil(arithmetic, 80, tmp_path)
    assert tally.counts["FALSE"]
    assert any(finding.endswith("(the file is rejected)") for finding, _ in tally.findings)


def test_spoiling_reports_a_verifier_that_crashes(tmp_path):
    def brittle(hand, answer, certificate):
        certificate.keys()
        return verifier.verify(hand, answer, certificate)

    options = {"verifier": replace(verifier.verifier, verify=brittle)}
    tally = spoil(SimpleNamespace(**vars(arithmetic), VERIFY=options), 80, tmp_path)
    assert tally.counts["crashed"]


def test_spoiling_edits_outside_files_and_puts_them_back(tmp_path):
    class Note(Problem):
        file: File

    (tmp_path / "note.txt").write_text("7")
    blind = Verifier("note", Note, lambda problem, answer, certificate: Solved("It says 7."))
    domain = Domain(
        name="note",
        problem=Note,
        adapter=None,
        judge=lambda run, answer: Candidate(answer, {}),
        verifier=blind,
    )
    problem = Note.model_validate({"file": "note.txt"}, context={"root": tmp_path})
    notes = SimpleNamespace(
        results=lambda folder, rng: iter([reason_tree.check(domain, problem, "7")]),
        oracle=lambda said: (said.root / "note.txt").read_text() == "7",
        VERIFY={"verifier": blind},
    )
    tally = spoil(notes, 40, tmp_path)
    assert tally.findings and all("with its digest" in finding for finding, _ in tally.findings)
    assert tally.counts["unchecked"]
    assert (tmp_path / "note.txt").read_text() == "7"


def test_fuzzing_tells_a_refusal_from_a_crash_and_a_hang(tmp_path, monkeypatch):
    def divide(text):
        above, below = text.split("/")
        return int(above) / int(below)

    trial = fuzz.seeded(Target(divide, ["1/2", "0/3"], (ValueError,)), 3000, tmp_path)
    assert trial.counts["refused"] and any("ZeroDivisionError" in kind for kind in trial.findings)
    monkeypatch.setattr(fuzz, "SLOW_SECONDS", 0.05)
    trial = fuzz.seeded(Target(re.compile("(a+)+b").match, ["a" * 50]), 0, tmp_path)
    assert [kind.split()[0] for kind in trial.findings] == ["Slow"]


def test_the_caps_hold_and_a_child_process_is_measured():
    assert capped("--version").returncode == 0
    assert capped("solve", "arithmetic", "3 3 8 8", megabytes=10).returncode != 0
    spin = [sys.executable, "-Sc", "import time\nwhile time.process_time() < 0.1: pass"]
    assert measure(lambda folder, scale: lambda: subprocess.run(spin), 1)[0] >= 0.08


def test_mutants_are_seen_here_and_in_a_child_process(tmp_path):
    project = tmp_path / "project"
    files = {
        "toy/ages.py": "def adult(age):\n    return age >= 18\n\ndef idle():\n    raise OSError\n",
        "toy/script.py": "def main():\n    print(max(1, 2))\n\nmain()\n",
        "test_toy.py": (
            "import sys\nfrom subprocess import check_output as output\n"
            "from toy.ages import adult\n\nruns = []\n\n"
            "def test_ages():\n    assert adult(19) and not adult(17)\n\n"
            "def test_passes_only_once():\n    runs.append(adult(1))\n    assert len(runs) == 1\n\n"
            "def test_script():\n"
            "    assert output([sys.executable, '-IS', 'toy/script.py']) == b'2\\n'\n"
        ),
        "toy.toml": 'sources = ["toy/*.py"]\ntests = ["test_toy.py"]\n[reasons]\n'
        "'toy/ages.py::adult: age >= 18 => age > 18' = 'Nobody is exactly 18.'\n",
    }
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    subprocess.run(["git", "init", "-q", project], check=True)
    done = subprocess.run(
        [sys.executable, "-m", "stress.mutate", project / "toy.toml", "--root", project],
        cwd=REPOSITORY,
        env=os.environ | {"TMPDIR": str(tmp_path), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert [line for line in done.stdout.splitlines() if line.startswith("'")] == [
        "'toy/ages.py::adult: age >= 18 => age >= 19' = \"\"  # survived",
        "'toy/ages.py::idle: raise OSError => dropped' = \"\"  # not reached",
    ], done.stderr
    assert "8 mutants: 5 killed, 1 explained, 1 survived, 1 not reached" in done.stdout
    assert done.returncode == 1
    assert all((project / name).read_text() == text for name, text in files.items())


def test_the_mutation_tool_reports_excuses_and_sources_that_a_rename_left_behind(
    tmp_path, monkeypatch, capsys
):
    (tmp_path / "ages.py").write_text("def grown(age):\n    return age >= 18\n")
    excuse = "tree/ages.py::adult: age >= 18 => age > 18"
    area = tmp_path / "renamed.toml"
    area.write_text(f'sources = ["ages.py", "old.py"]\ntests = []\n[reasons]\n"{excuse}" = "No."\n')
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    monkeypatch.setattr(sys, "argv", ["mutate", str(area), "--list", "--root", str(tmp_path)])
    assert mutate.main()
    assert capsys.readouterr().out.splitlines()[:2] == [
        "No source matches old.py",
        f"No mutant has this name: {excuse}",
    ]
