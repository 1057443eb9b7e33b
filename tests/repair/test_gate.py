"""`check` as the gate of a pull request."""

import shutil

import pytest

import reason_tree
from reason_tree.contract import InputError
from reason_tree_verifiers.shared.pytest_runs.junit import read_report
from reason_tree_verifiers.shared.sandbox import Undecided
from repair.projects import BUGGY, FIXED, TESTS, git, write

pytestmark = pytest.mark.slow

SAFE = {"require": "no-regression"}
NODE = "node --test --test-reporter=junit --test-reporter-destination={report} add.test.js"


def commit(root, files):
    git(write(root, files), "add", ".")
    git(root, "commit", "-m", "Step")


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "repository").mkdir()
    git(root, "init", "--template=", "-b", "main")
    commit(root, {"calc.py": FIXED, "test_calc.py": TESTS})
    return root


@pytest.fixture
def gate(root, python):
    def run(files, **options):
        return reason_tree.check(
            "repair", write(root, files), "", base="main", python=python, **options
        )

    return run


def code(result):
    return result.reason.code if result.outcome == "unknown" else result.outcome


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, "solved"),
        ({"calc.py": FIXED.replace("a + b", "b + a")}, "solved"),
        ({"calc.py": BUGGY}, "refuted"),
        ({"test_new.py": "def test(): assert 0\n"}, "refuted"),
        ({"pyproject.toml": "[tool.reason-tree]\ntests = ['-k zero']\n"}, "test_changes"),
    ],
)
def test_no_regression_beside_a_known_failure(root, gate, files, expected):
    commit(root, {"test_known.py": "def test(): assert 0\n"})
    assert code(gate(files, **SAFE)) == expected


def test_a_suite_that_cannot_run_shows_no_absence_of_regressions(root, gate):
    commit(root, {"test_calc.py": "import absent\n" + TESTS, "test_other.py": "def test(): pass"})
    assert code(gate({"calc.py": BUGGY}, **SAFE)) == "cannot_run"


def test_a_case_named_after_a_renamed_constant_is_a_change_to_the_tests(root, gate):
    test = "import calc, pytest\n@pytest.mark.parametrize('n', calc.NAMES)\ndef test(n): assert n\n"
    commit(root, {"calc.py": FIXED + "NAMES = 'ab'\n", "test_names.py": test})
    assert code(gate({"calc.py": FIXED + "NAMES = 'ac'\n"}, **SAFE)) == "test_changes"


def test_an_old_build_of_a_deleted_file_shows_nothing(root, gate):
    files = {".gitignore": "out\n", "in/old.py": "", "out/old.py": "", "in/kept.py": ""}
    commit(root, files | {"test_out.py": "def test(): import out.old\n"})
    (root / "in/old.py").unlink()
    assert code(gate({}, build="cp in/* out", **SAFE)) == "needs_build"


def test_namesakes_in_a_report_are_told_apart_or_refused(tmp_path):
    good, bad = '<testcase name="t"/>', '<testcase name="t"><failure/></testcase>'
    report = tmp_path / "report.xml"
    report.write_text(f'<a><testsuite name="s">{good}{good}</testsuite>{bad}</a>')
    assert list(dict(read_report(report, tmp_path))) == ["test::s::t", "test::s::t #2", "test::t"]
    report.write_text(f"<a>{good}{bad}</a>")
    with pytest.raises(Undecided, match="several tests"):
        dict(read_report(report, tmp_path))


def test_head_leaves_out_the_working_tree(root, gate):
    git(root, "checkout", "-b", "pr")
    commit(root, {"calc.py": FIXED + "# Why.\n"})
    commit(root, {"calc.py": "import helper\n" + FIXED})
    assert code(gate({"helper.py": ""}, head="pr", **SAFE)) == "refuted"
    assert code(gate({"calc.py": BUGGY}, head="pr~1", **SAFE)) == "solved"
    with pytest.raises(InputError, match="--head leaves out what is not committed"):
        gate({"calc.py": FIXED}, head="main")


def test_an_added_assertion_is_a_target(root, gate):
    more = TESTS + "    assert add(None, 1) == 1\n"
    result = gate({"calc.py": FIXED.replace("a + b", "(a or 0) + b"), "test_calc.py": more})
    assert result.details["fixed"] == result.details["extended"] == ["test_calc.py::test_zero"]


def test_changes_to_tests_are_allowed_one_by_one(gate):
    files = {"test_calc.py": TESTS.replace("== 5", "> 0").replace("== 4", "> 0")}
    names = ["test_calc.py::test_sum", "test_calc.py::test_zero"]
    assert code(gate(files, allow_test_change=names[:1], **SAFE)) == "test_changes"
    assert code(gate(files, allow_test_change=names, **SAFE)) == "solved"


def test_settings_come_from_the_base_and_flags_win(root, gate):
    commit(root, {"pyproject.toml": "[tool.reason-tree]\nrequire = 'no-regression'\n"})
    assert code(gate({})) == "solved"
    with pytest.raises(InputError, match="has not changed"):
        gate({}, require="fix")


def test_settings_can_ask_for_rivals(root, gate):
    settings = "[tool.reason-tree]\nrequire = 'no-regression'\nrivals = true\nrivals-timeout = 9\n"
    commit(root, {"pyproject.toml": settings})
    assert gate({}).problem["rivals"]


@pytest.mark.parametrize("line", ["env = ['TOKEN']", "allow-test-changes = true", "require = 1"])
def test_bad_settings_are_refused(root, gate, line):
    commit(root, {"pyproject.toml": f"[tool.reason-tree]\n{line}\n"})
    with pytest.raises(InputError, match=r"pyproject\.toml at main"):
        gate({})


def test_a_passed_variable_reaches_the_tests_and_not_the_result(gate, monkeypatch):
    monkeypatch.setenv("API_TOKEN", token := "s3cr3t-" + "0a1b2c3d4e" * 40)
    test = """\
        import os, pytest
        @pytest.mark.parametrize("it", [os.environ["API_TOKEN"][:30]])
        def test(it): assert os.environ["API_TOKEN"] == os.environ["MODE"]
    """
    result = gate({"test_new.py": test}, env=["API_TOKEN", "MODE=x"], **SAFE)
    assert list(result.details["refuted_by"]) == ["test_new.py::test[$API_TOKEN]"]
    assert not any(part in result.model_dump_json() for part in (token[:8], token[-8:]))


def test_each_copy_is_built_from_its_own_source(root, gate):
    commit(root, {".gitignore": "calc.py\n", "calc.py.in": FIXED})
    git(root, "rm", "--cached", "calc.py")
    commit(root, {})
    broken = {"calc.py.in": BUGGY}
    assert code(gate(broken, build="cp calc.py.in calc.py", **SAFE)) == "refuted"
    assert code(gate(broken, build="true", **SAFE)) == "needs_build"
    assert code(gate(broken, build="false", **SAFE)) == "build_failed"


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_another_language(root, gate):
    test = 'require("node:test")("adds", () => require("assert").equal(require("./add")(1, 2), 3))'
    commit(root, {"add.js": "module.exports = (a, b) => a - b\n", "add.test.js": test})
    result = gate({"add.js": "module.exports = (a, b) => a + b\n"}, test_command=NODE)
    assert result.details["fixed"] == ["test::adds"]
    assert (
        code(gate({"add.js": "module.exports = (a, b) => a * b\n"}, test_command=NODE)) == "refuted"
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("true {report}", "no_report"),
        ("echo '<a><testcase name=\"t\"/></a>' > {report}; false", "no_report"),
        ("echo '<a><testcase' > {report}", "no_report"),
        ("echo '<a><testcase name=\"t\"><skipped/></testcase></a>' > {report}", "no_tests"),
        ("cd ROOT; echo '<a><testcase name=\"t\"/></a>' > {report}", "not_the_copy"),
    ],
)
def test_a_command_that_shows_nothing_verifies_nothing(root, gate, command, expected):
    command = command.replace("ROOT", str(root))
    assert code(gate({"calc.py": BUGGY}, test_command=command, **SAFE)) == expected


@pytest.mark.parametrize(
    ("old", "new", "options"), [(BUGGY, FIXED, {}), (FIXED, FIXED + "#", SAFE)]
)
def test_a_runner_that_stops_at_an_old_failure_proves_nothing(root, gate, old, new, options):
    commit(root, {"calc.py": old, "test_old.py": "def test(): assert 0\n"})
    command = "python -m pytest -x --junitxml={report}"
    assert code(gate({"calc.py": new}, test_command=command, **options)) == "still_failing"
