import shutil

import pytest

import reason_tree
from reason_tree.contract import InputError
from reason_tree_adapters.diagnose.pictures import picture
from repair.projects import diff, snapshot, write

pytestmark = pytest.mark.slow

CLEARED = {"probe": "echo not observed"}


def seen(name, fix=None):
    """The hypothesis that the file `name` says `on`."""
    probe = f"grep -q on {name} && echo observed || echo not observed"
    return {"probe": probe} | ({"fix": f"{fix}.patch"} if fix else {})


@pytest.fixture
def diagnose(tmp_path, monkeypatch):
    """The symptom shows while `fault` is on. `noise` is on too, and harmless."""
    root = write(
        tmp_path / "app", {"fault": "on\n", "noise": "on\n", "show.sh": "! grep on fault\n"}
    )
    fixes = {"fault": "off\n", "noise": "off\n", "show.sh": "true\n", "other": "new\n"}
    write(tmp_path, {f"{name}.patch": diff(root, {name: text}) for name, text in fixes.items()})
    monkeypatch.chdir(tmp_path)

    def run(hypotheses, answer=None, reproduce="sh show.sh", **options):
        problem = {"root": "app", "reproduce": reproduce, "hypotheses": hypotheses}
        if answer:
            return reason_tree.check("diagnose", problem, answer, **options)
        return reason_tree.solve("diagnose", problem, **options)

    return run


def test_the_example(cli, tmp_path, pytestconfig):
    folder = shutil.copytree(pytestconfig.rootpath / "examples/diagnose", tmp_path / "diagnose")
    before, saved = snapshot(folder), tmp_path / "result.json"
    ran = cli("solve", "diagnose", folder / "leaking-timeout.yaml", "--json", "-o", saved)
    assert (ran.returncode, ran.json["answer"]) == (0, {"cause": "cached dict is shared"})
    assert snapshot(folder) == before
    assert cli("verify", saved).returncode == 3
    assert cli("verify", saved, "--run-code").returncode == 0


def test_a_rival_is_cleared_by_a_fix_that_removes_it_and_leaves_the_symptom(diagnose):
    hypotheses = {"noise": seen("noise", "noise"), "fault": seen("fault", "fault")}
    assert diagnose(hypotheses).answer == {"cause": "fault"}
    assert diagnose(hypotheses, "noise").outcome == "refuted"
    assert diagnose(hypotheses, " Fault").outcome == "solved"


@pytest.mark.parametrize("fix", [None, "fault", "other"])
def test_two_that_stand(diagnose, fix):
    hypotheses = {"fault": seen("fault", "fault"), "noise": seen("noise", fix)}
    for result in (diagnose(hypotheses), diagnose(hypotheses, "fault")):
        assert (result.label, result.answer) == ("underdetermined", None)
        assert result.settle


@pytest.mark.parametrize(
    "probe",
    [
        "exit 3",
        "echo not observed; exit 1",
        "echo maybe",
        "true",
        "no-such-program",
        "no-such-program && echo observed || echo not observed",
        "grep -q on misspelt && echo observed || echo not observed",
        "python -IS -c 'os.nothing' && echo observed || echo not observed",
    ],
)
def test_a_probe_that_crashes_clears_nothing(diagnose, probe):
    result = diagnose({"fault": seen("fault", "fault"), "rival": {"probe": probe}})
    assert (result.label, result.answer) == ("unverified", {"cause": "fault"})
    assert "'rival' could not run" in result.reason.message


BASHISM = 'if [ "$(cat fault)" == on ]; then echo observed; else echo not observed; fi'


def test_a_probe_written_for_bash_observes_the_true_cause(diagnose):
    result = diagnose({"fault": {"probe": BASHISM, "fix": "fault.patch"}}, "fault")
    assert (result.outcome, result.problem["shell"]) == ("solved", "bash")


def test_a_probe_whose_tool_complains_refutes_nothing_and_is_quoted(diagnose):
    result = diagnose({"fault": seen("."), "rival": CLEARED}, "fault")
    assert (result.label, result.reason.code) == ("unverified", "undecided")
    assert "grep: .: Is a directory" in result.reason.message


def test_a_broken_probe_is_quoted_beside_another_verdict(diagnose):
    result = diagnose({"fault": seen("."), "rival": CLEARED}, "rival")
    assert result.outcome == "refuted"
    assert any("grep: .: Is a directory" in warning for warning in result.warnings)


def test_a_probe_that_hangs_clears_nothing(diagnose):
    result = diagnose({"rival": {"probe": "echo not observed; sleep 99"}}, command_timeout=1.5)
    assert result.label == "unverified"


@pytest.mark.parametrize(
    ("fix", "why"), [(None, "no fix"), ("other", "does not remove"), ("show.sh", "what tests it")]
)
def test_a_cause_needs_a_real_fix(diagnose, fix, why):
    result = diagnose({"fault": seen("fault", fix), "rival": CLEARED})
    assert result.label == "unverified" and why in result.reason.message


@pytest.mark.parametrize(
    "reproduce", ["sh misspelt.sh", "cd elsewhere && sh show.sh", "python -IS -m misspelt"]
)
def test_a_reproduction_that_lacks_a_file_is_no_symptom(diagnose, reproduce):
    result = diagnose({"fault": seen("fault"), "noise": seen("noise")}, reproduce=reproduce)
    assert (result.label, result.reason.code) == ("unverified", "cannot_reproduce")


def test_a_script_without_a_suffix_is_still_a_check(diagnose, tmp_path):
    write(tmp_path, {"app/show": "! grep on fault\n"})
    write(tmp_path, {"show.patch": diff(tmp_path / "app", {"show": "true\n"})})
    result = diagnose({"fault": seen("fault", "show")}, reproduce="sh show")
    assert result.label == "unverified" and "what tests it" in result.reason.message


def test_every_hypothesis_cleared(diagnose):
    assert diagnose({"one": CLEARED, "two": CLEARED}).outcome == "no_solution"


@pytest.mark.parametrize(
    ("reproduce", "code"),
    [
        ("true", "no_symptom"),
        ("no-such-program", "cannot_reproduce"),
        ("grep -q '[off' fault", "cannot_reproduce"),
        ("test $PYTHONHASHSEED = 3 || sh show.sh", "flaky"),
    ],
)
def test_the_symptom_must_show_every_time(diagnose, reproduce, code):
    assert diagnose({"fault": seen("fault", "fault")}, reproduce=reproduce).reason.code == code


def test_forged_evidence_is_rejected(diagnose):
    saved = diagnose({"fault": seen("fault", "fault"), "noise": seen("noise")}).model_dump()
    saved["certificate"]["evidence"]["noise"]["probe"] = "not observed"
    saved |= {"label": "verified", "outcome": "solved", "answer": {"cause": "fault"}}
    assert reason_tree.verify(saved, run_code=True).code == "other_evidence"


def test_check_shows_and_counts_the_experiments_that_it_ran(diagnose):
    result = diagnose({"fault": seen("fault", "fault"), "rival": CLEARED}, "rival")
    steps = [(node.action, node.fate) for node in result.tree[2:]]
    assert steps == [("fault", "survived"), ("rival", "refuted"), ("apply fault.patch", "survived")]
    assert (result.outcome, result.search.nodes) == ("refuted", 4)


@pytest.mark.parametrize("answer", [None, "rival"])
def test_a_budget_that_ends_early_proves_nothing(diagnose, answer):
    result = diagnose({"fault": seen("fault", "fault"), "rival": CLEARED}, answer, max_nodes=3)
    assert (result.label, result.reason.code) == ("unverified", "budget")


def test_a_loose_fix_is_read_once_and_recorded(diagnose, tmp_path):
    write(tmp_path, {"loose.patch": "```diff\n--- fault\n+++ fault\n@@\n-on\n+off\n```\n"})
    result = diagnose({"fault": seen("fault", "loose")})
    recorded = result.problem["hypotheses"]["fault"]["diff"]
    assert result.outcome == "solved"
    assert recorded.endswith("--- a/fault\n+++ b/fault\n@@ -1 +1 @@\n-on\n+off\n")
    assert any("loose.patch, line" in warning for warning in result.warnings)


def test_a_given_diff_overrides_the_file(diagnose, tmp_path):
    stated = seen("fault", "other") | {"diff": (tmp_path / "fault.patch").read_text()}
    assert diagnose({"fault": stated}).outcome == "solved"


def test_a_misspelt_answer_is_bad_input(diagnose):
    with pytest.raises(InputError, match="Did you mean 'fault'"):
        diagnose({"fault": seen("fault")}, "falt")


def test_a_fix_that_is_not_there_is_bad_input(diagnose):
    with pytest.raises(InputError, match="absent"):
        diagnose({"fault": seen("fault", "absent")})


def test_the_symptom_and_the_patch_are_drawn_first(diagnose):
    result = diagnose({"fault": seen("fault", "fault")})
    command, symptom, patch, _ = picture(result, None)
    assert (command.text, symptom.text[-12:]) == ("sh show.sh", "status 1: on")
    assert (patch.file, patch.text) == (
        "fault.patch",
        result.problem["hypotheses"]["fault"]["diff"],
    )
    assert picture(result, result.tree[-1])[0].text == patch.text
