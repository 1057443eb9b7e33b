"""The manual's commands run, its links lead somewhere, and its generated pages are current."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The tutorial installs packages, and has a test of its own. CI itself runs the `make` commands.
RUNNABLE = [page for page in PAGES if page.name != "tutorial.md"]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [block for block in found if not block.startswith("make ")]


@pytest.mark.parametrize(
    ("language", "page"),
    [(kind, page) for kind in ("sh", "python") for page in RUNNABLE if blocks(page, kind)],
    ids=lambda value: getattr(value, "name", value),
)
@pytest.mark.slow
def test_commands_run_as_shown(language, page, tmp_path):
    for folder in ("examples", "holdouts", "manifests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    interpreter = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
    ran = subprocess.run(
        [*interpreter, "\n".join(blocks(page, language))],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.slow
def test_generated_pages_are_current():
    pages = runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert stale == [], "run `make reference`"
