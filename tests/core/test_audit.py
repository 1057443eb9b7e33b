"""`verify` confirms nothing that the verifier has not just said."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
from pydantic import ValidationError

from reason_tree import InputError, Result, solve, verify
from reason_tree.contract import (
    Candidate,
    CouldNotRun,
    Domain,
    File,
    Problem,
    Rejected,
    Solved,
    Verifier,
    validate,
)
from reason_tree.contract.problem import confined_to
from reason_tree.view.text import answer_of
from toys import Counting


class Note(Problem):
    file: File | None = None
    copies: int = 1


class Once(Counting):
    def state(self, note):
        return 1, 2


def read(note, answer, certificate):
    if certificate:
        return Rejected("no evidence is needed", "needless")
    said = note.file.location.read_text() if note.file else "nothing"
    return Solved(f"It says {said}.", text="twice", details={"size": 3}, warnings=["Short."])


def notes(check=read, problem=Note, **options):
    return Domain(
        name="note",
        problem=problem,
        adapter=lambda run: Once(),
        conclude=lambda run, finding: Candidate({"times": 2}, {}, text="the search's own words"),
        verifier=Verifier("note", problem, check, **options),
    )


def audited(then=None, now="1", expect=None, **changes):
    saved = solve(notes(), {}).model_dump()
    saved["verifier"] |= then or {}
    return verify(saved | changes, domain=notes(version=now), expect=expect)


def test_an_audit_is_the_verifiers_word():
    assert audited(problem={"copies": "02"}).model_dump() == {
        "status": "confirmed",
        "code": None,
        "objective": None,
        "message": "the verifier accepts the certificate, and makes the same claim",
        "domain": "note",
        "problem": {"id": None, "file": None, "copies": 2},
        "answer": {"times": 2},
        "label": "verified",
        "outcome": "solved",
        "claim": "It says nothing.",
        "verifier": {"name": "note", "version": "1", "independent": True, "shares": None},
        "warnings": ["Short."],
    }


def test_an_accepted_answer_is_never_shown_in_the_searchs_words():
    assert answer_of(solve(notes(), {})) == "twice"
    assert answer_of(solve(notes(lambda *_: Solved("Fine.")), {})) == '{"times": 2}'
    assert answer_of(solve(notes(lambda *_: CouldNotRun("no")), {})) == "the search's own words"


GUESS = {"label": "unverified", "outcome": "unknown", "claim": None, "certificate": None}


@pytest.mark.parametrize(
    ("changes", "status", "code"),
    [
        ({"answer_text": None}, "confirmed", None),
        ({"answer_text": "thrice"}, "rejected", "other_claim"),
        ({"claim": "All is well."}, "rejected", "other_claim"),
        ({"claim": None, "answer_text": ""}, "rejected", "other_claim"),
        ({"outcome": "refuted"}, "rejected", "other_verdict"),
        ({"label": "unverified"}, "rejected", "other_verdict"),
        ({"certificate": [1]}, "rejected", "needless"),
        ({"certificate": None}, "rejected", "no_certificate"),
        ({"problem": {"copies": "x"}}, "rejected", "malformed"),
        ({"verifier": None}, "rejected", "other_verifier"),
        ({"then": {"name": "other"}}, "rejected", "other_verifier"),
        ({"then": {"independent": False}}, "rejected", "other_verifier"),
        ({"expect": "solved"}, "confirmed", None),
        ({"expect": "refuted"}, "rejected", "unexpected_outcome"),
        (GUESS, "unchecked", "no_certificate"),
        (GUESS | {"expect": "unknown"}, "unchecked", "no_certificate"),
        (GUESS | {"claim": "It says nothing."}, "rejected", "no_certificate"),
        (GUESS | {"label": "underdetermined"}, "rejected", "no_certificate"),
    ],
)
def test_a_changed_file(changes, status, code):
    audit = audited(**changes)
    assert (audit.status, bool(audit)) == (status, status == "confirmed")
    assert audit.code == code


@pytest.mark.parametrize(
    ("then", "now", "excused"),
    [
        *[("1", "2", True), ("9", "10", True), ("1.9", "1.10", True), ("1", "1.1", True)],
        *[("2", "2", False), ("02", "2", False), ("3", "2", False), ("0.9", "1", False)],
        *[("", "2", False), ("1b", "2", False), ("1.x", "2", False), ("1.0", "1", False)],
    ],
)
def test_only_an_earlier_version_excuses_other_words_and_never_in_silence(then, now, excused):
    audit = audited({"version": then}, now, claim="All is well.")
    assert (bool(audit), audit.claim) == (excused, "It says nothing.")
    assert any("own claim could not be checked" in each for each in audit.warnings) == excused
    assert "same claim" not in audit.message
    assert not audited({"version": then}, now, outcome="refuted")


@pytest.mark.parametrize(("details", "doubted"), [({"size": 4}, True), ({}, False), (7, False)])
def test_details_that_the_verifier_contradicts_get_a_warning(details, doubted):
    doubts = ["The file's details are not what the verifier finds: size."] * doubted
    assert audited(details=details).warnings == ["Short.", *doubts]


@pytest.mark.parametrize(("recorded", "warned"), [(None, False), (["parser"], False), ([], True)])
def test_a_file_that_hides_what_the_verifier_shares_gets_a_warning(recorded, warned):
    domain = notes(shares=["parser"])
    saved = solve(domain, {}).model_dump()
    saved["verifier"]["shares"] = recorded
    audit = verify(saved, domain=domain)
    assert (audit.status, audit.verifier.shares) == ("confirmed", ["parser"])
    assert len(audit.warnings) == 1 + warned
    assert any(each.endswith("with the search: parser.") for each in audit.warnings) == warned


def test_a_file_that_says_more_than_the_verifier_shares_gets_a_warning():
    saved = solve(notes(), {}).model_dump()
    saved["verifier"]["shares"] = ["parser"]
    assert verify(saved, domain=notes()).warnings[-1].endswith("nothing that it states.")


def test_a_result_is_not_judged_by_another_domains_rules():
    with pytest.raises(InputError, match="not 'other'"):
        verify(solve(notes(), {}), domain=replace(notes(), name="other"))
    audit = verify(solve(notes(), {}))
    assert (audit.status, audit.verifier) == ("unchecked", None)
    assert audit.code == "no_verifier"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"answer":', '"answer":{"times":3},"answer":', "'answer' is given twice"),
        ('"times":', '"t\\u0069mes":3,"times":', "'times' is given twice"),
        ('"times":2', '"times":NaN', "NaN is not a finite number"),
        ('"times":2', '"times":1e999', "1e999 is not a finite number"),
        ('"times":2', '"times":"\\ud800"', "not a result"),
        ('"format":1', '"format":true', "has format True"),
    ],
)
def test_json_that_two_readers_could_take_differently_is_refused(tmp_path, old, new, message):
    (tmp_path / "r.json").write_text(solve(notes(), {}).model_dump_json().replace(old, new))
    with pytest.raises(InputError, match=message):
        verify(tmp_path / "r.json", domain=notes())


def node(id, parent):
    return {"id": id, "parent": parent, "action": "", "fate": "open"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"outcome": "unknown"}, "the label verified does not go with the outcome unknown"),
        ({"label": "unverified"}, "the label unverified does not go with the outcome solved"),
        (GUESS | {"claim": "So."}, "makes no claim"),
        ({"claim": ""}, "needs a claim"),
        ({"certificate": None}, "needs a claim"),
        ({"verifier": None}, "needs a claim"),
        (GUESS | {"label": "underdetermined"}, "needs a claim"),
        ({"answer": None}, "solved does not go with no answer"),
        ({"outcome": "no_solution"}, "no_solution does not go with an answer"),
        ({"tree": [node(1, None)]}, "tree node 0"),
        ({"tree": [node(0, 0)]}, "tree node 0"),
        ({"tree": [node(0, None), node(1, 1)]}, "tree node 1"),
        ({"tree": [node(0, None), node(1, None)]}, "tree node 1"),
    ],
)
def test_a_result_that_contradicts_itself_cannot_even_be_shown(changes, message):
    with pytest.raises(ValidationError, match=message):
        Result.model_validate(solve(notes(), {}).model_dump() | changes)


class Folder(File):
    @classmethod
    def digest(cls, location):
        return " ".join(sorted(os.listdir(location)))


class Shelf(Problem):
    file: Folder


class TestOutsideFiles:
    @pytest.fixture
    def result(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        for folder in ("old", "other"):
            Path(folder).mkdir()
        Path("old/data.txt").write_text("yes")
        Path("old/note.yaml").write_text("file: data.txt")
        return solve(notes(), "old/note.yaml")

    def test_are_named_by_relative_path_and_digest(self, result, tmp_path):
        digest = "8a798890fe93817163b10b5f7bd2ca4d25d84c52739a645a889c173eee7d9d3d"
        assert result.problem["file"] == {"path": "data.txt", "sha256": digest}
        assert result.root == "old"
        assert verify(result, domain=notes()).message.endswith(f"files in {tmp_path / 'old'}")

    @pytest.mark.parametrize(
        "given", ["~/old/data.txt", "{}/old/data.txt", "other/../old/data.txt"]
    )
    def test_any_spelling_of_a_path_is_saved_alike(self, result, tmp_path, monkeypatch, given):
        monkeypatch.setenv("HOME", str(tmp_path))
        file = Note(file=given.format(tmp_path)).file
        assert (file.path, file.root) == ("old/data.txt", tmp_path)
        assert validate(Note, {"file": file}, root=Path("other")).file.root == tmp_path

    @pytest.mark.parametrize(
        ("moved", "saved", "root", "found"),
        [
            ("new", "r.json", None, False),
            ("new", "r.json", "new", True),
            ("new", "new/r.json", None, True),
            ("other/old", "other/r.json", None, True),
            ("other/old", "r.json", "other", True),
            ("old", "r.json", "other", False),
        ],
    )
    def test_after_a_move(self, result, moved, saved, root, found):
        Path("old").rename(moved)
        Path(saved).write_text(result.model_dump_json())
        audit = verify(saved, domain=notes(), root=root)
        assert audit.status == ("confirmed" if found else "unchecked")

    def test_are_sought_in_the_current_folder_last(self, result, tmp_path):
        Path("other/r.json").write_text(result.model_dump_json())
        Path("old/data.txt").rename("data.txt")
        assert verify("other/r.json", domain=notes())

    def test_an_edit_leaves_the_result_unchecked(self, result):
        Path("old/data.txt").write_text("no")
        audit = verify(result, domain=notes())
        assert (audit.status, audit.label, audit.claim) == ("unchecked", "unverified", None)
        assert "data.txt has changed since its digest was taken. --root says" in audit.message

    @pytest.mark.parametrize("recorded", ["../old", "{}/old"])
    def test_the_original_cannot_stand_in_for_an_edited_copy(self, result, tmp_path, recorded):
        Path("other/data.txt").write_text("no")
        saved = result.model_dump() | {"root": recorded.format(tmp_path)}
        assert verify(saved, domain=notes(), root="other").status == "unchecked"

    @pytest.mark.parametrize("edit", ["size", "time", "swap", "gone"])
    def test_an_edit_while_the_verifier_runs_certifies_nothing(self, result, edit):
        def unlucky(note, answer, certificate):
            path, before = note.file.location, note.file.location.stat()
            if edit == "swap":
                path.rename("kept")
            path.write_text("maybe" if edit == "size" else "yes")  # Or edited and put back.
            os.utime(path, ns=(0, before.st_mtime_ns + (edit == "time") * 10**9))
            verdict = read(note, answer, certificate)
            if edit == "gone":
                path.unlink()
            return verdict

        reason = solve(notes(unlucky), "old/note.yaml").reason
        assert (reason.code, reason.message[:16]) == ("file_changed", "data.txt changed")

    @pytest.mark.parametrize(("name", "label"), [("data.txt", "verified"), ("new", "unverified")])
    def test_a_folder_is_held_to_its_digest_throughout(self, result, name, label):
        def touch(shelf, answer, certificate):
            (shelf.file.location / name).touch()
            os.utime(shelf.file.location, (0, 0))
            return Solved("Fine.")

        assert solve(notes(touch, Shelf), {"file": "old"}).label == label

    def test_a_saved_file_without_its_digest_is_rejected(self, result):
        saved = json.loads(result.model_dump_json())
        saved["problem"]["file"] = "data.txt"
        assert verify(saved, domain=notes()).status == "rejected"
        saved["problem"] = {"file": {"path": "missing", "sha256": ""}, "copies": "x"}
        assert verify(saved, domain=notes()).status == "rejected"

    @pytest.mark.parametrize(
        ("path", "message"), [(os.devnull, "not a regular file"), ("none", "cannot read none in")]
    )
    def test_must_be_readable_files(self, result, path, message):
        with pytest.raises(InputError, match=message):
            solve(notes(), {"file": path})

    def test_a_server_reads_only_its_own_folder(self, result, tmp_path):
        confined_to.extend([tmp_path / "other", tmp_path / "scratch"])
        try:
            Path("other/own").touch()
            Path("other/link").symlink_to("../old/data.txt")
            assert Note(file="other/own").file.path == "other/own"
            with pytest.raises(ValidationError, match="outside the folder"):
                Note(file="other/link")
        finally:
            confined_to.clear()

    def test_code_runs_only_when_allowed(self, result, tmp_path):
        domain = notes(commands=lambda note: ["cat data.txt", "true"] * note.copies)
        audit = verify(result, domain=domain)
        assert audit.status == "unchecked"
        assert f"{tmp_path / 'old'} would run: cat data.txt; true. If you" in audit.message
        assert verify(result, domain=domain, run_code=True)
        assert verify(solve(domain, {"copies": 0}), domain=domain)
