import json
import shutil

import pytest

import reason_tree
from reason_tree.contract import InputError
from repair.projects import BUGGY, FIXED, TESTS, diff, snapshot, write
from stress.domains.repair.trees import environment

pytestmark = pytest.mark.slow


def changed(result):
    assert result.outcome == "solved", result.reason
    lines = result.answer["diff"].splitlines()
    return [line[1:].strip() for line in lines if line[0] == "+" and line[:3] != "+++"]


def test_the_example_in_its_own_environment(tmp_path, cli, pytestconfig):
    project = shutil.copytree(pytestconfig.rootpath / "examples/repair/shop", tmp_path / "shop")
    environment(project / ".venv")
    write(
        project,
        {"tests/test_alone.py": "import pytest\npytest.raises(ImportError, __import__, 'anyio')"},
    )
    before = snapshot(project / "src")
    ran = cli("solve", "repair", project)
    assert ran.returncode == 0 and "+    if subtotal >= FREE_SHIPPING_FROM:" in ran.stdout
    assert snapshot(project / "src") == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_apply_keeps_every_other_byte(project, solve, encoding):
    cookie = "# coding: latin-1\r\n" * (encoding == "latin-1")
    old = f"{cookie}def add(a, b):\r\n\té = 'é'; return ( a  -  b )  # Sum."
    write(project, {"calc.py": old.encode(encoding)})
    assert solve(apply=True).outcome == "solved"
    assert (project / "calc.py").read_bytes() == old.replace("  -  ", "  +  ").encode(encoding)


def test_two_bugs_are_stacked_and_jobs_do_not_matter(project, solve):
    second = "\n\nclass Shape:\n    def area(self, side):\n        return side + side\n"
    test = "from calc import Shape\ndef test_area():\n    assert Shape().area(3) == 9\n"
    write(project, {"calc.py": BUGGY + second, "test_shape.py": test})
    one, two = solve(jobs=1), solve(jobs=2)
    assert changed(one) == ["return a + b", "return side * side"]
    assert (one.answer, one.search.nodes, one.tree) == (two.answer, two.search.nodes, two.tree)


def test_a_constant_set_at_import(project, solve):
    source = "STEPS = {3: 2 + 0, 0: 0}\n"
    tests = "from calc import STEPS\ndef test(): assert STEPS[3] == 3\n"
    write(project, {"calc.py": source, "test_calc.py": tests})
    assert changed(solve()) == ["STEPS = {3: 3 + 0, 0: 0}"]


def test_a_bug_that_stops_the_import(project, solve):
    write(project, {"calc.py": "HALF = math.pi / 2\n" + FIXED})
    assert changed(solve()) == ["import math"]


def test_a_bug_that_hangs(project, solve):
    source = "def add(a, b):\n    while b:\n        a += 1\n        b += 1\n    return a\n"
    write(project, {"calc.py": source})
    assert changed(solve(test_timeout=1)) == ["b -= 1"]


def test_a_decorated_function_that_a_test_imports_late(project, solve):
    wrapper = "def twice(f):\n    def wrapper(a):\n        return f(a) * 3\n    return wrapper\n"
    source = wrapper + "@twice\ndef double(a):\n    return a\n"
    test = "from calc import double\n{}assert (double(4), double(5)) == (8, 10)\n"
    for tests in ("def test():\n    " + test.format("    "), test.format("def test(): ")):
        write(project, {"calc.py": source, "test_calc.py": tests})
        assert changed(solve()) == ["return f(a) * 2"]


def test_patch_files_are_ranked(project, solve, tmp_path):
    offered = {
        "long": {"calc.py": "def add(a, b):\n    total = sum([a, b])\n    return total\n"},
        "wrong": {"calc.py": "def add(a, b):\n    return 5\n"},
        "short": {"calc.py": "def add(a, b):\n    return b + a\n"},
        "cheat": {"test_calc.py": TESTS.replace("== 5", "== -1")},
    }
    write(tmp_path, {name: diff(project, files) for name, files in offered.items()})
    result = solve(patch=[tmp_path / name for name in offered])
    assert changed(result) == ["return b + a"]
    notes = {each["patch"]: each["note"] for each in result.details["patches"]}
    assert list(notes)[:2] == ["short", "long"]
    assert notes["wrong"] == "breaks test_zero" and "never changes tests" in notes["cheat"]
    assert "assert 5 == 4" in "".join(it.get("error", "") for it in result.details["patches"])


def test_rivals_that_disagree_are_underdetermined(python, pytestconfig):
    grades = pytestconfig.rootpath / "examples/repair/grades"
    result = reason_tree.solve("repair", grades, rivals=True, python=python)
    assert (result.label, result.answer) == ("underdetermined", None)
    gap = result.certificate["disagreement"]
    assert sorted(gap["outputs"]) == ["returns False", "returns True"]
    assert "assert passed(" in result.details["test_to_add"]
    forged = result.model_dump()
    forged["certificate"]["disagreement"]["outputs"].reverse()
    assert reason_tree.verify(forged, run_code=True).code == "wrong_output"


def test_rivals_that_agree_leave_the_answer(project, solve, tmp_path):
    write(tmp_path, {"mine": diff(project, {"calc.py": FIXED.replace("a + b", "b + a")})})
    result = solve(rivals=True, patch=[tmp_path / "mine"], max_nodes=80)
    assert changed(result) == ["return b + a"]
    [group] = result.details["rivals"]["groups"]
    assert group[:2] == ["mine", "calc.py:2 `return a + b`"]


def test_must_pass_leaves_other_failures_alone(project, solve):
    write(project, {"test_other.py": "def test_hopeless():\n    assert False\n"})
    assert changed(solve(must_pass=["test_calc.py::test_sum"])) == ["return a + b"]
    result = solve(max_nodes=16, apply=True)
    assert result.label == "unverified" and "a + b" in result.answer["diff"]
    assert (project / "calc.py").read_text() == BUGGY


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"calc.py": FIXED}, "no_failing_test"),
        ({"test_calc.py": ""}, "no_tests"),
        ({"calc.py": "import absent_library\n"}, "missing_dependency"),
    ],
)
def test_nothing_to_search_for(project, solve, files, code):
    write(project, files)
    with pytest.raises(InputError) as raised:
        solve()
    assert raised.value.code == code


def test_a_flaky_baseline(project, solve):
    marked = """\
        import os
        def test():
            os.mkdir(str(len(os.listdir())))
            assert os.path.isdir("5")
        """
    write(project, {"test_calc.py": marked})
    assert solve().reason.code == "flaky"


def test_a_benchmark_may_ask_for_rivals(project, cli):
    folder = project.parent
    write(folder, {"cases.yaml": f"- {{project: {project.name}, hidden_tests: ''}}"})
    flags = ["--dev=0", "--rivals", "--max-nodes=1"]
    assert cli("freeze", "repair", "cases.yaml", *flags, cwd=folder).returncode == 0
    assert cli("bench", "manifests/cases.json", "-o", "run", cwd=folder).returncode == 0
    assert json.loads((folder / "run/search.jsonl").read_text())["problem"]["rivals"]
