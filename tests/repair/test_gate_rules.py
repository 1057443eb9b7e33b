"""With scripted runs: `--require no-regression`, other runners, and what the claim says of each."""

import anyio
import pytest

from reason_tree.contract import InputError, Refuted, Solved, validate
from reason_tree_adapters.inputs.diffs import write_diff
from reason_tree_verifiers.repair import claims
from reason_tree_verifiers.repair import verify as repair
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.repair.verify import commands
from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.pytest_runs.suite import CaseReport, Suite
from repair.projects import git, write
from repair.scripted import BOTH, FIXED, REPORTS, SOURCE, kind

GATE = {"require": "no-regression"}
COMMITS = {"base": "a" * 40, "head": "b" * 40}
COMMAND = {"test_command": "run {report}"}
FINE = {"a.py::fine": "PPPP"}


def reporting(test, report):
    def alter(call, suite):
        suite.tests[test] = report

    return alter


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"head": "b" * 40}, "--head needs --base"),
        (GATE | {"must_pass": ["a.py"]}, "--must-pass asks for a fix"),
        ({"test_command": "run"}, "needs {report}"),
        (COMMAND | {"tests": ["a.py"]}, "--tests is for pytest"),
        ({"env": ["A-B=1"]}, "'A-B' is not a variable"),
        ({"env": ["HOME"]}, "'HOME' is not a variable"),
    ],
)
def test_options_that_do_not_fit(tmp_path, fields, message):
    with pytest.raises(InputError, match=message):
        validate(RepairProblem, {"project": "."} | fields, root=tmp_path)


@pytest.mark.parametrize(
    ("results", "fields", "said"),
    [
        (FINE, GATE, "No regression: 1 test passes with the patch, on fresh copies. None that "),
        (FINE | {"b.py::it": "PPPP"}, GATE, "2 tests pass with the patch"),
        (FINE, GATE, "is lost. That shows"),
        (FINE | {"b.py::it": "-PP-"}, GATE, "is lost. It adds 1 of them, and none"),
        (FIXED, COMMAND, "is lost. The suite is `run {report}`. That"),
        (FIXED, {"build": "make"}, "is lost. Each copy was built with `make`. That"),
        (FIXED, {"env": ["MODE=1"]}, "is lost. The tests were given MODE=1. That"),
        (FIXED, COMMITS, f"is lost. The patched code is commit {'b' * 12}. That"),
    ],
)
def test_the_claim_states_its_terms(ruling, results, fields, said):
    assert said in ruling(results, **fields).claim


@pytest.mark.parametrize(
    ("results", "fields", "expected"),
    [
        ({"a.py::it[1]": "PP", "a.py::it[2]": "P-"}, GATE, "test_changes"),
        ({"a.py::it[1]": "PP", "a.py::it[2]": "PF"}, GATE, Refuted),
        ({"a.py::it[1]": "FP", "a.py::it[2]": "P-"}, {}, Refuted),
        (FINE | {"a.py::it[2]": "P-"}, GATE, Refuted),
        ({"a.py::it": "FF"}, GATE, "no_tests"),
        ({"a.py::it": "NN"}, GATE, "cannot_run"),
        (FINE | {"b.py::it": "NN"}, GATE, Solved),
        (FINE | {"b.py::it": "FS"}, GATE, Solved),
        (FINE | {"b.py::it": "BK"}, GATE, Solved),
        (FINE | {"b.py::it": "BB"}, GATE, "cannot_run"),
        (FINE | {"b.py::it": "OO"}, GATE, "cannot_run"),
        (FIXED | {"b.py::it": "BB"}, COMMITS, "cannot_run"),
        (FIXED | {"b.py::it": "FF"}, COMMITS, Solved),
        (FIXED, COMMAND, Solved),
        (FIXED | {"b.py::it": "FF"}, COMMAND, "still_failing"),
        ({"a.py::it": "PF"}, COMMAND, Refuted),
        ({"a.py::it": "-F"}, COMMAND, Refuted),
        ({"a.py::it": "PF", "b.py::later": "P-"}, COMMAND, Refuted),
        ({"a.py::it": "FF", "b.py::later": "P-"}, COMMAND, "still_failing"),
    ],
)
def test_verdicts(ruling, results, fields, expected):
    assert kind(ruling(results, **fields)) == expected


@pytest.mark.parametrize(("fields", "expected"), [(COMMITS, "cannot_run"), (GATE, Solved)])
def test_a_commit_may_lack_a_file_that_the_checkout_has(ruling, fields, expected):
    alter = reporting("b.py::it", CaseReport("failed", "FileNotFoundError: .env"))
    assert kind(ruling(FIXED, alter=alter, **fields)) == expected


def test_another_runner_is_never_asked_for_some_tests(ruling):
    ruling(FINE | FIXED, **COMMAND)
    assert not any(call.only for call in ruling.calls)


def test_only_runs_with_the_patch_are_marked_as_such(ruling):
    ruling(FINE | FIXED)
    assert all(call.patched == bool(call.side) for call in ruling.calls)


def test_one_change_to_the_tests_may_be_allowed_by_name(ruling):
    patch = SOURCE | {"test_b.py": Change(b"def test(): assert 1\n", b"def test(): assert 2\n")}
    assert kind(ruling(FIXED, patch, allow_test_change=["test_c.py"])) == "test_changes"
    assert kind(ruling(FIXED, patch, allow_test_change=["test_b.py::test"])) == Solved


@pytest.mark.parametrize(
    ("patch", "bubblewrap", "sides"),
    [(BOTH, "bwrap", [1, 3]), (BOTH, None, [3]), (SOURCE, "b", [1])],
)
def test_only_in_a_sandbox_does_the_whole_patch_start_beside_its_source(
    ruling, patch, bubblewrap, sides
):
    ruling(FIXED, patch, bubblewrap=bubblewrap, alter=lambda _, run: run.plugins.add("calc.py"))
    assert sorted(call.side for call in ruling.calls) == sides


@pytest.mark.parametrize(
    ("path", "letters", "expected"),
    [
        ("fast.c", "PO", "needs_build"),
        ("api.proto", "PO", "needs_build"),
        ("fast.c", "PF", Refuted),
        ("notes.md", "PO", Refuted),
    ],
)
def test_an_import_may_fail_for_want_of_a_build(ruling, path, letters, expected):
    patch = SOURCE | {path: Change(b"", b"1")}
    assert kind(ruling({"a.py::it": letters}, patch)) == expected


@pytest.mark.parametrize(
    ("fields", "warned"), [({}, True), ({"build": "make"}, False), (COMMAND, False)]
)
def test_a_source_that_nothing_builds_is_pointed_out(ruling, fields, warned):
    warnings = ruling(FIXED, SOURCE | {"fast.c": Change(b"", b"1")}, **fields).warnings
    assert ["unless the tests build fast.c" in each for each in warnings] == [True] * warned


def test_an_old_build_stops_the_verdict(ruling, tmp_path):
    write(tmp_path, {"fast.so": ""})
    assert kind(ruling(FIXED, SOURCE | {"fast.c": Change(b"", b"1")})) == "needs_build"


@pytest.mark.parametrize(
    ("new", "read", "fields", "expected"),
    [
        (None, "out/gone.json", {"build": "make"}, "needs_build"),
        (None, "out/gone.json", {}, Solved),
        (b"2", "out/gone.json", {"build": "make"}, Solved),
        (None, "out/other.json", {"build": "make"}, Solved),
        (None, "out/gone.tmp", {"build": "make"}, Solved),
    ],
)
def test_a_build_may_leave_what_it_made_of_a_deleted_file(
    ruling, tmp_path, new, read, fields, expected
):
    git(write(tmp_path, {".gitignore": "out", "out/gone.json": "", "out/other.json": ""}), "init")
    patch = SOURCE | {"gone.yaml": Change(b"1", new)}
    verdict = ruling(FIXED, patch, alter=lambda _, suite: suite.opened.add(read), **fields)
    assert kind(verdict) == expected


@pytest.mark.parametrize(
    ("note", "line", "expected"),
    [("KeyError: 1", 2, Refuted), ("KeyError: 1", 5, "cannot_run"), ("NameError: x", 5, Refuted)],
)
def test_an_error_in_a_fixture_must_point_at_the_patch(ruling, note, line, expected):
    code = b"def f():\n    return 1\ndef g():\n    return 1\nh()\n"
    patch = {"calc.py": Change(code, code.replace(b"1", b"2"))}
    report = CaseReport("failed", note, started=False, origin=("calc.py", line))
    alter = reporting("a.py::it", report)
    assert kind(ruling({}, patch, alter=alter, must_pass=["a.py"])) == expected


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ({"a.py::it": "EE"}, Refuted),
        ({"a.py::it": "FM"}, Refuted),
        ({"a.py::it": "MM"}, "missing_dependency"),
        (FIXED | {"b.py::it": "vv"}, Solved),
    ],
)
def test_version_1_asked_less_about_a_failure(ruling, monkeypatch, results, expected):
    monkeypatch.setenv("MODE", "test")
    assert kind(ruling(results, attributed=None)) == expected


@pytest.mark.parametrize(
    ("run", "variable", "said"),
    [
        (Suite({"t": REPORTS["v"]}), "MODE", "The tests read MODE, which the sandbox withholds."),
        (Suite(), "PYTEST_PLUGINS", "pytest took settings from your PYTEST_PLUGINS"),
        (Suite({"t": REPORTS["F"]}, distributed=True), None, "not among the workers"),
        (Suite({"t": REPORTS["P"]}, distributed=True), None, None),
    ],
)
def test_how_a_run_was_unlike_pytest_in_the_checkout(tmp_path, monkeypatch, run, variable, said):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    monkeypatch.setenv(variable or "UNREAD", "1")
    assert [said in each for each in claims.differences(tmp_path, run)] == [True] * bool(said)


@pytest.mark.parametrize("letter", "PF")
def test_a_configuration_above_the_project_matters_if_a_test_fails(tmp_path, monkeypatch, letter):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    write(tmp_path, {"pytest.ini": "[pytest]\n", "app/calc.py": ""})
    found = claims.differences(tmp_path / "app", Suite({"t": REPORTS[letter]}))
    assert ["did not read" in each for each in found] == [True] * (letter == "F")


@pytest.mark.parametrize(
    ("fields", "command", "end"),
    [
        ({"python": "py"}, "py -m pytest", "the result's patch"),
        ({"env": ["A=1"]}, "python -m pytest", "patch, given A=1"),
        (COMMAND, "run {report}", "the result's patch"),
        (COMMAND | {"python": "py"}, "run {report}", "patch; python is py"),
    ],
)
def test_verify_shows_what_it_would_run(tmp_path, fields, command, end):
    [shown] = commands(validate(RepairProblem, {"project": "."} | fields, root=tmp_path))
    assert shown.startswith(f"{command}  #") and shown.endswith(end)


@pytest.fixture
def verify(tmp_path, monkeypatch):
    """The project has one commit, and then `text` in its file. The runs only name their runner."""

    async def decide(experiment, evidence):
        return Solved(type(experiment.runner).__name__)

    def run(text, changes, fields, **certificate):
        write(root, {"calc.py": text})
        problem = validate(RepairProblem, {"project": "."} | fields, root=root)
        certificate = {"targets": "whatever turns green", "attributed": True} | certificate
        verdict = anyio.run(repair.verify, problem, {"diff": write_diff(changes)}, certificate)
        return getattr(verdict, "code", None) or verdict.claim

    monkeypatch.setattr(repair, "decide", decide)
    git(root := write(tmp_path, {"calc.py": SOURCE["calc.py"].old}), "init", "--template=")
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")
    run.base = {"base": git(root, "rev-parse", "HEAD").decode().strip()}
    return run


OLD, NEW = SOURCE["calc.py"][:2]


@pytest.mark.slow
def test_only_a_gate_with_nothing_changed_passes_with_no_run(verify):
    gate, head = GATE | verify.base, {"head": verify.base["base"]}
    assert verify(OLD, {}, gate).startswith("The working tree changes nothing")
    assert verify(NEW, {}, gate | head).startswith(f"Commit {head['head'][:12]} changes nothing")
    assert verify(NEW, SOURCE, gate) == "Runner"
    forged = [(NEW, {}, gate), (OLD, SOURCE, gate), (OLD, {}, GATE), (OLD, {}, verify.base)]
    assert {verify(*each) for each in forged} == {"bad_patch"}


@pytest.mark.slow
def test_a_gate_has_no_targets_and_may_have_another_runner(verify):
    assert verify(OLD, SOURCE, GATE, targets="every failing test") == "wrong_targets"
    assert verify(OLD, SOURCE, GATE, attributed=None) == "wrong_targets"
    assert verify(OLD, SOURCE, GATE | COMMAND) == "CommandRunner"


@pytest.mark.parametrize(("require", "saved"), [("fix", False), ("no-regression", True)])
def test_the_first_releases_question_is_saved_as_it_was(tmp_path, require, saved):
    problem = validate(RepairProblem, {"project": ".", "require": require}, root=tmp_path)
    assert ("require" in problem.model_dump()) == saved


@pytest.mark.parametrize(("letters", "said"), [("FF", "b.py::it."), ("OO", "b.py::it (Module")])
def test_an_uncounted_test_comes_with_its_error_if_it_has_one(ruling, letters, said):
    assert said in ruling(FIXED | {"b.py::it": letters}).warnings[0]


def test_new_dependencies_matter_only_beside_a_red_test(ruling):
    patch = SOURCE | {"requirements.txt": Change(b"1\n", b"2\n")}
    assert kind(ruling(FINE, patch, **GATE)) == Solved
    assert kind(ruling(FINE | {"b.py::it": "FFFF"}, patch, **GATE)) == "still_failing"


def test_a_suite_that_skips_for_want_of_a_variable_names_it(ruling, monkeypatch):
    monkeypatch.setenv("MODE", "test")
    assert kind(ruling({"a.py::it": "vv"})) == "missing_variable"
    assert kind(ruling({"a.py::it": "FV", "b.py::it": "vv"})) == "missing_variable"


def test_a_patch_that_only_steadies_a_test_shows_no_fix(ruling):
    def alter(call, suite):
        if not call.side and call.seed % 2:
            suite.tests["a.py::lucky"] = REPORTS["P"]

    assert kind(ruling({"a.py::lucky": "FP", "a.py::new": "SP"}, alter=alter)) == "flaky"


def test_a_gate_still_says_which_new_test_shows_a_fix(ruling):
    results = FINE | {"test_new.py::test": "-PF-"}
    assert ruling(results, BOTH, **GATE).details["fixed"] == ["test_new.py::test"]


def test_a_target_whose_file_is_now_skipped_refutes(ruling):
    assert kind(ruling(FINE | {"b.py::it": "FK"}, must_pass=["b.py"])) == Refuted


def test_version_1_knew_of_no_entry_points(ruling):
    patch = SOURCE | {"pyproject.toml": Change(b"", b"[project.scripts]\ncalc = 'calc:main'")}
    assert kind(ruling({"a.py::it": "-F"}, patch, attributed=None)) == Refuted


def test_a_target_that_is_now_skipped_refutes(ruling):
    alter = reporting("a.py::other", REPORTS["P"])
    assert kind(ruling({"a.py::it": "FS"}, alter=alter)) == Refuted
