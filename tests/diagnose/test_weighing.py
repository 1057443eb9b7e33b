"""What follows from the experiments, with the commands scripted so that every case is quick."""

from contextlib import asynccontextmanager
from functools import partial
from types import SimpleNamespace

import anyio
import pytest

from reason_tree.contract import InputError, validate
from reason_tree_verifiers.diagnose import verify as diagnose
from reason_tree_verifiers.diagnose.certificate import Evidence
from reason_tree_verifiers.diagnose.problem import DiagnoseProblem
from reason_tree_verifiers.shared.sandbox import Sandbox
from reason_tree_verifiers.shared.sandbox.processes import Finished
from repair.projects import diff, write

YES, NO = Finished(0, "Observed\n"), Finished(0, "Looking.\nnot observed\n")
FAILS, PASSES, HANGS = Finished(1, "", "KeyError"), Finished(0), Finished(None)
LACKS = Finished(1, "", "sh: 0: cannot open it: KeyError")
SLIP, GONE = "sed: -e expression #1", "ModuleNotFoundError: No module named 'it'"
KINDS = {
    # The probe; with the fix, `reproduce` and the probe; and the evidence that they are.
    "absent": (NO, None, None, "not observed", None),
    "seen": (YES, None, None, "observed", None),
    "crashes": (Finished(1, "observed"), None, None, "could not run", None),
    "mumbles": (Finished(0, "maybe"), None, None, "could not run", None),
    "lacks": (Finished(0, "not observed", "it: not found"), None, None, "could not run", None),
    "untried": (NO, PASSES, None, "not observed", None),
    "cures": (YES, PASSES, YES, "observed", "removes the symptom"),
    "harmless": (YES, FAILS, NO, "observed", "removes only the cause"),
    "idle": (YES, FAILS, YES, "observed", "changes nothing"),
    "blinds": (YES, FAILS, Finished(0, "not observed", SLIP), "observed", "changes nothing"),
    "fools": (YES, Finished(0, "", SLIP), NO, "observed", "is no test"),
    "breaks": (YES, Finished(1, "", "NameError"), NO, "observed", "is no test"),
    "slips": (YES, Finished(1, "", f"{SLIP}: KeyError"), NO, "observed", "is no test"),
    "misses": (YES, Finished(1, "", f"{GONE}\nKeyError"), NO, "observed", "is no test"),
    "excused": (YES, Finished(0, "", SLIP), YES, "observed", "removes the symptom"),
    "wavers": (lambda seed: YES if seed else NO, None, None, "not observed", None),
    "loses": (YES, LACKS, NO, "observed", "is no test"),
}


@pytest.fixture
def weigh(tmp_path, monkeypatch):
    def run(kinds, cause=None, symptom=lambda seed: FAILS, fixed="fault", forged=(), **fields):
        hypotheses = {name: KINDS[name.rstrip("2")] for name in kinds.split()}
        run.commands = []

        @asynccontextmanager
        async def copy(self, changes):
            fix = changes and changes[fixed].new.decode().strip()

            async def execute(seed, command, seconds):
                run.commands.append(command)
                if command in hypotheses:
                    probed = hypotheses[command][2 if fix else 0]
                    return probed(seed) if callable(probed) else probed
                return hypotheses[fix][1] if fix else symptom(seed)

            yield SimpleNamespace(place=lambda seed: SimpleNamespace(run=partial(execute, seed)))

        @asynccontextmanager
        async def start(project, python, required):
            yield Sandbox(project, "", None, project, 0)

        monkeypatch.setattr(Sandbox, "copy", copy)
        monkeypatch.setattr(Sandbox, "open", start)
        root = write(tmp_path / "app", {fixed: "on\n"})
        write(tmp_path, {name: diff(root, {fixed: f"{name}\n"}) for name in hypotheses})
        stated = {name: {"probe": name, "fix": it[1] and name} for name, it in hypotheses.items()}
        data = {"root": "app", "reproduce": "cd bin; sh ../show", "hypotheses": stated} | fields
        evidence = {name: {"probe": it[3], "fix": it[4]} for name, it in hypotheses.items()}
        verdict = anyio.run(
            diagnose.verify,
            validate(DiagnoseProblem, data, root=tmp_path),
            cause and {"cause": cause},
            {"evidence": evidence | dict(forged)},
        )
        run.settle = " ".join(verdict.settle)
        run.warnings = getattr(verdict, "warnings", [])
        run.code = getattr(verdict, "code", None)
        return f"{type(verdict).__name__}: {getattr(verdict, 'claim', None) or verdict.reason}"

    return run


CAUSE = (
    "Solved: Among these hypotheses the cause is 'cures': its probe observes it, its fix removes "
)
NOT_RUN = "CouldNotRun: the probe of '{}' could not run, which clears nothing: {}".format


@pytest.mark.parametrize(
    ("kinds", "cause", "expected"),
    [
        ("cures", "cures", f"{CAUSE}the symptom, and no rival was stated."),
        ("cures untried", "cures", f"{CAUSE}the symptom, and its 1 rival is cleared."),
        ("absent cures harmless", "cures", f"{CAUSE}the symptom, and its 2 rivals are cleared."),
        ("cures absent", "absent", "Refuted: 'absent' is not the cause: its probe clears it."),
        (
            "harmless",
            "harmless",
            "Refuted: 'harmless' is not the cause by itself: its fix removes what its probe "
            "observes, and the symptom stays.",
        ),
        (
            "absent untried",
            None,
            "NoSolution: The symptom reproduces, and the probe of each hypothesis clears it.",
        ),
        (
            "cures absent crashes seen",
            None,
            "Gap: The symptom reproduces, and 'cures' and 'seen' stand: each is observed by its "
            "probe, and none is cleared.",
        ),
        ("absent harmless", None, "CouldNotRun: no single fix removes the symptom"),
        ("seen", "seen", "CouldNotRun: 'seen' is observed, and has no fix to try"),
        ("idle", "idle", "CouldNotRun: the fix for 'idle' does not remove the symptom"),
        (
            "blinds",
            "blinds",
            "CouldNotRun: the fix for 'blinds' does not remove the symptom, and with it the probe "
            "could not run: it says: sed: -e expression #1",
        ),
        ("cures crashes", "cures", NOT_RUN("crashes", "it exited with status 1: observed")),
        ("lacks", None, NOT_RUN("lacks", "it says: it: not found")),
        (
            "mumbles",
            None,
            NOT_RUN("mumbles", "its last line is 'maybe', not `observed` or `not observed`"),
        ),
    ],
)
def test_verdicts(weigh, kinds, cause, expected):
    assert weigh(kinds, cause) == expected


@pytest.mark.parametrize("kind", ["breaks", "loses", "slips", "misses"])
def test_a_fix_that_fails_in_another_way_clears_nothing(weigh, kind):
    assert "shows nothing: with it, `reproduce` fails in another way" in weigh(kind, kind)


@pytest.mark.parametrize("fixed", ["show", "test_it.py"])
def test_a_fix_to_a_check_shows_nothing(weigh, fixed):
    no_test = {"cures": {"probe": "observed", "fix": "is no test"}}
    assert f"it edits {fixed}" in weigh("cures", "cures", fixed=fixed, forged=no_test)


def test_what_would_settle_it(weigh):
    weigh("cures seen crashes")
    assert weigh.settle.startswith("Give 'seen' a fix that removes what its probe observes, and ch")
    assert "Mend the probe of 'crashes'" in weigh.settle and "Add a probe" in weigh.settle
    assert "'cures'" not in weigh.settle


@pytest.mark.parametrize(
    ("kinds", "cause", "forged", "code"),
    [
        ("cures", "other", {}, "other_hypotheses"),
        ("cures", "cures", {"other": {"probe": "observed"}}, "other_hypotheses"),
        ("cures seen", None, {"seen": {"probe": "not observed"}}, "other_evidence"),
        ("cures cures2", "cures", {}, "several_causes"),
        ("cures", None, {}, "no_cause"),
    ],
)
def test_an_answer_or_evidence_that_does_not_fit_is_rejected(weigh, kinds, cause, forged, code):
    assert (weigh(kinds, cause, forged=forged)[:8], weigh.code) == ("Rejected", code)


@pytest.mark.parametrize(
    ("usually", "once", "expected"),
    [
        (PASSES, PASSES, "no_symptom"),
        (FAILS, PASSES, "flaky"),
        (FAILS, Finished(127), "cannot_reproduce"),
        (LACKS, LACKS, "cannot_reproduce"),
        (Finished(1, "", SLIP), FAILS, "cannot_reproduce"),
        (Finished(0, "", SLIP), PASSES, "cannot_reproduce"),
        (Finished(1, "", GONE), FAILS, "cannot_reproduce"),
        (Finished(0, "", GONE), PASSES, "cannot_reproduce"),
    ],
)
def test_the_symptom_must_be_real(weigh, usually, once, expected):
    weigh("absent", symptom=lambda seed: once if seed == 4 else usually)
    assert weigh.code == expected


def test_a_missing_file_is_a_symptom_if_a_fix_mends_it(weigh):
    assert weigh("cures absent", "cures", symptom=lambda seed: LACKS).startswith("Solved")


def test_a_tools_complaint_about_the_projects_data_may_be_the_symptom(weigh):
    complaint = Finished(5, "", "jq: parse error: Unfinished JSON term at EOF")
    assert weigh("absent", symptom=lambda seed: complaint).startswith("NoSolution")


def test_a_fix_that_passes_by_an_error_shows_nothing(weigh):
    assert f"passes, but says: {SLIP}" in weigh("fools", "fools")


def test_an_error_that_the_symptom_has_too_is_not_the_fixs(weigh):
    assert weigh("excused", "excused", symptom=lambda seed: Finished(1, "", SLIP))[:6] == "Solved"


def test_a_probe_must_say_the_same_each_time(weigh):
    assert "the probe of 'wavers' does not end the same way" in weigh("wavers")


def test_a_refutation_warns_of_a_broken_probe(weigh):
    assert weigh("absent seen crashes", "absent").startswith("Refuted")
    assert [each[:22] for each in weigh.warnings[:-1]] == ["the probe of 'crashes'"]
    assert weigh("absent crashes").startswith("CouldNotRun") and not weigh.warnings[1:]


def test_a_symptom_that_is_a_hang_is_said_to_be(weigh):
    claim = weigh("absent", symptom=lambda seed: HANGS, command_timeout=2)
    assert claim.endswith("clears it. The symptom is that `reproduce` runs past 2 s.")
    assert weigh.commands == ["cd bin; sh ../show"] * 2 + ["absent"] * 5
    assert weigh("seen", symptom=lambda seed: HANGS).endswith("has no fix to try")


def test_verify_lists_the_commands_that_it_would_run(tmp_path):
    data = {"reproduce": "a", "hypotheses": {1: {"probe": "b"}}}
    assert diagnose.commands(validate(DiagnoseProblem, data, root=tmp_path)) == ["a", "b"]
    named = validate(DiagnoseProblem, data | {"python": "py"}, root=tmp_path)
    assert diagnose.commands(named)[0] == "py (as `python`)"


@pytest.mark.parametrize(
    ("wrong", "why"), [([{"probe": "b"}], "its name:"), ({None: {"probe": "b"}}, "must be text")]
)
def test_each_hypothesis_needs_a_name(tmp_path, wrong, why):
    with pytest.raises(InputError, match=why):
        validate(DiagnoseProblem, {"reproduce": "a", "hypotheses": wrong}, root=tmp_path)


def test_what_is_cleared_does_not_stand():
    assert not Evidence(probe="observed", fix="removes only the cause").stands
