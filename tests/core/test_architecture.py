"""What docs/architecture.md says of the trusted core, beyond what import-linter holds."""

import graphlib
import json
import re
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import grimp
import pytest

from reason_tree.trust.plugins import VERIFIERS, load_verifier

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "verifiers/reason_tree_verifiers"
ENTRIES = {entry.name: entry.value for entry in entry_points(group=VERIFIERS)}
USUAL_FILES = {"__init__.py", "problem.py", "certificate.py", "verify.py", "claims.py"}
FURTHER_PROOFS = {"repair": "findings.py", "schedule": "bounds.py"}
each_verifier = pytest.mark.parametrize("name", sorted(ENTRIES))


@pytest.fixture(scope="module")
def graph():
    packages = "reason_tree", "reason_tree_adapters", "reason_tree_verifiers"
    return grimp.build_graph(*packages, cache_dir=None)


def lines_of(name, files=()):
    chosen = (it for it in (FOLDER / name).rglob("*.py") if it.name in files or not files)
    return sum(len(file.read_text("utf-8").splitlines()) for file in chosen)


def shared_parts(graph, package):
    used = graph.find_upstream_modules(package, as_package=True)
    parts = {module.split(".")[2] for module in used if ".shared." in module}
    return {part.replace("_", " ") for part in parts - {"refusals", "tasks", "wording"}}


def test_no_module_imports_itself_by_any_route(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len([*graphlib.TopologicalSorter(imports).static_order()]) == len(graph.modules)


@each_verifier
def test_a_verifier_has_the_same_files_as_every_other(name):
    files = {file.relative_to(FOLDER / name).as_posix() for file in (FOLDER / name).rglob("*.py")}
    assert files - {FURTHER_PROOFS.get(name)} == USUAL_FILES
    assert ENTRIES[name] == f"reason_tree_verifiers.{name}.verify:verifier"


@each_verifier
def test_a_verifier_has_at_most_1000_lines_and_450_for_a_further_kind_of_proof(name):
    assert lines_of(name, USUAL_FILES) <= 1000
    assert lines_of(name) - lines_of(name, USUAL_FILES) <= 450


@each_verifier
def test_a_verifier_names_each_shared_part_that_the_search_imports_too(graph, name):
    sides = (f"reason_tree_{side}.{name}" for side in ("adapters", "verifiers"))
    common = set.intersection(*(shared_parts(graph, side) for side in sides))
    assert common <= set(load_verifier(name).shares)


@each_verifier
def test_the_architecture_page_gives_a_verifiers_size_and_what_it_shares(name):
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    lines, shares = re.search(rf"^\| {name} \| (\d.*?) \| (.*?) \|", page, re.M).groups()
    stated = sum(map(int, re.findall(r"\d+", lines.replace(",", ""))))
    assert stated == pytest.approx(lines_of(name), rel=0.1)
    assert [part for part in load_verifier(name).shares if part not in shares] == []


@pytest.mark.slow
@pytest.mark.parametrize("name", [*sorted(ENTRIES), "decide"])
def test_verify_loads_no_search_view_or_adapter(name):
    saved = str(ROOT / "tests/release/format-1/results" / name / "result.json")
    script = (
        "import json, sys, reason_tree, reason_tree.cli\n"
        f"status = reason_tree.cli._run(['verify', {saved!r}, '--run-code'])\n"
        "reason_tree.verify\n"
        "print(json.dumps([status, *sys.modules]))"
    )
    ran = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    status, *modules = json.loads(ran.stdout.splitlines()[-1])
    assert status == (3 if name == "decide" else 0)
    untrusted = r"reason_tree_adapters|reason_tree\.(search|view|run|llm|batch)\b"
    assert [module for module in modules if re.match(untrusted, module)] == []
