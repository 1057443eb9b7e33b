"""The manual's commands run, its links lead somewhere, and its generated pages are current."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The tutorial installs packages, and has a test of its own. CI itself runs the `make` commands.
RUNNABLE = [page for page in PAGES if page.name != "tutorial.md"]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [block for block in found if not block.startswith("make ")]


@pytest.fixture
def run(tmp_path):
    """Runs a command in a folder that has the checkout's examples."""
    for folder in ("examples", "holdouts", "manifests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "encoding": "utf-8"}
    return partial(subprocess.run, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)


@pytest.mark.parametrize(
    ("language", "page"),
    [(kind, page) for kind in ("sh", "python") for page in RUNNABLE if blocks(page, kind)],
    ids=lambda value: getattr(value, "name", value),
)
@pytest.mark.slow
def test_commands_run_as_shown(language, page, run):
    interpreter = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
    ran = run([*interpreter, "\n".join(blocks(page, language))])
    assert ran.returncode == 0, ran.stdout[-4000:]


@pytest.mark.parametrize(
    "page", [page for page in RUNNABLE if blocks(page, "console")], ids=lambda page: page.name
)
@pytest.mark.slow
def test_output_is_as_shown(page, run):
    """Each line shown is printed, in that order, however it is wrapped. `[...]` is a gap."""
    sessions = "".join(blocks(page, "console"))
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", sessions, re.M):
        printed = rest = " ".join(run(["bash", "-c", command]).stdout.split())
        for part in re.split(r"\n|\[\.\.\.\]", shown):
            if part := " ".join(part.split()):
                _, found, rest = rest.partition(part)
                assert found, f"{command}\ndoes not print: {part}\nin: {printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in titles], path


@pytest.mark.slow
def test_generated_pages_are_current():
    pages = runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert stale == [], "run `make reference`"
