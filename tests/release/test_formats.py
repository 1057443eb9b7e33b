"""Files that releases wrote. Never write them again: every later release must read them."""

import json
import runpy
import shutil
from pathlib import Path

import jsonschema
import pytest

from reason_tree import Result, verify
from reason_tree.bench.manifest import load
from reason_tree.cli import _run
from reason_tree.contract import Verifier
from reason_tree.trust.plugins import domain_names

SAVED = Path(__file__).with_name("format-1")
LATER = SAVED.with_name("later-kinds")
"""One result of each kind that the first release lacked."""
KINDS = sorted(path.stem for path in LATER.glob("*.json"))
DOMAINS = [
    "arithmetic",
    "chess",
    "decide",
    "diagnose",
    "probability",
    "repair",
    "schedule",
    "sql",
    "think",
]
SCHEMA = json.loads((SAVED.parents[2] / "docs/result.schema.json").read_text("utf-8"))


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(SAVED, "elsewhere"))


def read(path):
    return json.loads(path.read_text("utf-8"))


def holds(now, then):
    """Whether all that was saved is still there. A later release may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_every_domain_has_one():
    assert sorted(path.name for path in (SAVED / "results").iterdir()) == domain_names()


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_result_opens_whole_and_is_shown(domain, copy, capsys):
    path = copy / "results" / domain / "result.json"
    saved = read(path)
    jsonschema.validate(saved, SCHEMA)
    assert holds(Result.model_validate(saved).model_dump(mode="json"), saved)
    assert _run(["show", str(path), "--html", "page.html", "--mermaid", "chart.mmd"]) == 0
    shown = capsys.readouterr().out
    assert f"({saved['label'].upper()})  {domain}" in shown
    assert "could not be drawn:" not in shown + Path("page.html").read_text("utf-8")


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.slow
def test_a_result_is_verified_again(domain, copy):
    path = copy / "results" / domain / "result.json"
    saved, audit = read(path), verify(path, run_code=True)
    assert audit.status == ("unchecked" if domain == "decide" else "confirmed"), audit.message
    assert (audit.label, audit.outcome) == (saved["label"], saved["outcome"])
    assert holds(audit.problem, saved["problem"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_a_later_kind_opens_whole_and_is_shown_and_verified(kind, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    path = Path(shutil.copytree(LATER, "elsewhere")) / f"{kind}.json"
    saved, options = read(path), {}
    jsonschema.validate(saved, SCHEMA)
    assert holds(Result.model_validate(saved).model_dump(mode="json"), saved)
    assert _run(["show", str(path), "--html", "page.html"]) == 0
    shown = capsys.readouterr().out + Path("page.html").read_text("utf-8")
    assert "could not be drawn:" not in shown
    if kind == "plan-cheapest":  # A plain adapter, which is not installed.
        example = runpy.run_path(str(SAVED.parents[2] / "examples/planning/strips.py"))
        options = {"verifier": Verifier("verify", example["Task"], example["verify"])}
    audit = verify(path, run_code=True, **options)
    assert audit.status == "confirmed", audit.message
    assert (audit.label, audit.outcome) == (saved["label"], saved["outcome"])
    assert audit.model_dump(mode="json")["objective"] == saved["objective"]


def test_a_manifest_opens_whole():
    path = SAVED / "bench/manifests/hands.json"
    assert holds(load(path).model_dump(mode="json"), read(path))


def test_a_run_is_scored_again_by_other_source_and_not_run_again(copy, capsys):
    run = copy / "bench/run"
    stamp, rows = read(run / "search.stamp.json"), (run / "search.jsonl").read_bytes()
    (run / "search.stamp.json").write_text(json.dumps(stamp | {"code": "0" * 64}))
    then = read(run / "report.json")
    (run / "report.json").unlink()
    assert _run(["bench", str(copy / "bench/manifests/hands.json"), "-o", str(run)]) == 0
    assert holds(read(run / "report.json")["conditions"], then["conditions"])
    assert (run / "search.jsonl").read_bytes() == rows
    assert _run(["verify", str(run / "search.jsonl")]) == 0


def test_a_manifest_is_run_afresh(copy):
    assert _run(["bench", str(copy / "bench/manifests/hands.json"), "--split", "dev"]) == 0


def test_no_file_names_the_machine_that_wrote_it():
    texts = [path.read_text("utf-8") for path in SAVED.parent.rglob("*.json*")]
    assert not [text for text in texts if '"/' in text or "../" in text]
