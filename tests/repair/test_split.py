import pytest

from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.pytest_runs.split import Split, is_test

OLD = """\
import pytest
from calc import add

@pytest.mark.parametrize("n", [1, 2])
def test_each(n):
    assert add(n, 0) in [n]

class TestAdd:
    def test_sum(self):
        assert add(2, 3) == 5
"""
ASSERTS, CHANGED = "def test(): assert f({}) == {}", " (assertion changed)"


def edits(path, old, new):
    return Split.of({path: Change(old and old.encode(), new and new.encode())}).edits


@pytest.mark.parametrize(
    "new",
    [
        OLD + "\n    def test_more(self):\n        assert add(1, 1) == 2\n",
        OLD + "\ndef helper(): pass\ndef test_more(): helper()\n",
        OLD.replace("import add", "import add, sub\nimport math"),
        OLD.replace("[1, 2]", "[1, 7, 2]"),
        OLD + "        for n in (1, 2):\n            assert add(n, n) == 2 * n\n",
        OLD.replace("(self):", "(self):\n        one = add(0, 1)\n        assert one == 1"),
        OLD.replace("(self):", "(self, capsys: object) -> None:") + "        capsys.readouterr()\n",
        OLD.replace("== 5", "==  5  # Why.").replace('"n"', "'n'"),
    ],
)
def test_additions_are_no_edits(new):
    assert edits("test_calc.py", OLD, new) == []


@pytest.mark.parametrize(
    ("new", "named"),
    [
        (OLD.replace("== 5", "== -1"), "::TestAdd::test_sum (expected value changed)"),
        (OLD.replace("in [n]", "in [n, 0]"), "::test_each (assertion changed)"),
        (OLD.replace("== 5", "> 0"), "::test_sum (assertion weakened)"),
        (OLD.replace("== 5", "== pytest.approx(5, 9)"), "::test_sum (assertion weakened)"),
        (OLD.replace("assert add(2, 3) == 5", "add(2, 3)"), "::test_sum (assertion removed)"),
        (OLD.replace("(self):", "(self):\n        return"), "::test_sum (edited)"),
        (OLD.replace("(self):", "(self):\n        add = max"), "::test_sum (edited)"),
        (OLD.replace("(self):", "(self):\n        assert (add := max)"), "::test_sum (edited)"),
        (OLD + "        yield\n", "::test_sum (edited)"),
        (OLD.replace("[1, 2]", "[1]"), "::test_each (case removed)"),
        (OLD.replace("test_sum", "check_sum"), "::test_sum (deleted)"),
        (OLD.replace("    def test_sum", "    @pytest.mark.skip\n    def test_sum"), "(edited)"),
        (OLD.replace("from calc", "from operator"), "::add (imported anew)"),
        (OLD + "\ndef add(a, b): return a + b\n", "::add (changes how"),
        (OLD + "\ndef test_each(): pass\n", "::test_each (changes how"),
        (OLD + "\npytestmark = pytest.mark.skip\n", "::pytestmark (changes how"),
        (OLD + "\n@pytest.fixture(autouse=True)\ndef rig(): pass\n", "::rig (changes how"),
        (OLD + "\nadd.__code__ = None\n", "line 12 (changes how"),
        (None, "test_calc.py (deleted)"),
    ],
)
def test_edits_are_named(new, named):
    (edit,) = edits("test_calc.py", OLD, new)
    assert named in edit


@pytest.mark.parametrize(
    ("rows", "named"), [("(1, 2), (3, 5)", "expected value changed"), ("(1, 2)", "case removed")]
)
def test_a_changed_row_of_a_table_is_named(rows, named):
    test = "@pytest.mark.parametrize('n, m', [{}])\ndef test(n, m): assert f(n) == m\n"
    change = Change(test.format("(1, 2), (3, 4)").encode(), test.format(rows).encode())
    assert Split.of({"test.py": change}).edits == [f"test.py::test ({named})"]


def test_an_expected_value_may_have_a_name():
    old = "def test():\n    given = 1\n    expected = 2\n    assert_equal(expected, f(given))\n"
    (edit,) = edits("test_it.py", old, old.replace("2", "3"))
    assert edit == "test_it.py::test (expected value changed)"
    assert edits("test_it.py", old, old.replace("1", "3")) == ["test_it.py::test (edited)"]


@pytest.mark.parametrize(
    "path", ["conftest.py", "a/conftest.py", "pytest.ini", "pytest.py", "src/sitecustomize.py"]
)
def test_new_configuration_is_named(path):
    assert edits(path, None, "#\n") == [f"{path} (test configuration)"]


def test_only_the_pytest_part_of_a_shared_file_is_configuration():
    old = '[project]\nversion = "1"\n'
    assert edits("pyproject.toml", old, old.replace("1", "2")) == []
    assert edits("pyproject.toml", old, old + '[tool.pytest.ini_options]\naddopts = "-k x"\n')
    assert edits("setup.cfg", "[metadata]\n", "[tool:pytest]\naddopts = --co\n")


@pytest.mark.parametrize(
    ("path", "test"),
    [
        *((path, True) for path in ("a/test_b.py", "a/tests/b.txt", "testing/b.py", "a/b.pth")),
        *((path, False) for path in ("a/testing/b.py", "contest/b.py", "latest.py")),
    ],
)
def test_names_that_mark_a_test(path, test):
    assert is_test(path) == test


def test_the_parts():
    names = ["calc.py", "test_it.py", "checks.py", "plug.py", "json.py", "test.py", "lib/json.py"]
    changes = dict.fromkeys(names, Change(None, b"")) | {"re.py": Change(b"", b"#")}
    split = Split.of(changes, ["checks.py"], ["plug.py"])
    assert sorted(split.source) == ["calc.py", "lib/json.py", "re.py"]
    assert split.tests.keys() == changes.keys() - split.source.keys()
    assert split.edits == ["json.py (test configuration)", "plug.py (test configuration)"]


@pytest.mark.parametrize(
    ("path", "old", "new", "named"),
    [
        ("setup.cfg", None, "[metadata]\nname = x\n", ""),
        ("setup.cfg", "[tool:pytest]\na = 1\n", "[tool:pytest]\na = 2\n", " (test configuration)"),
        ("pyproject.toml", "", "[", " (test configuration)"),
        ("tests/rows.txt", "a\nb\n", "a\n(\nb\n", ""),
        ("tests/rows.txt", "a\nb\n", "a\nc\n", " (edited)"),
        ("test.py", "def test(): f()", "def test():\n x = f()\n assert x", ""),
        ("test.py", "def test(x): f()", "def test(x): x = f()", "::test (edited)"),
        ("test.py", "def test(): f()", "def test(rig): f()", "::test (edited)"),
        ("test.py", "def test(): assert f('ac') == 1", "def test(): assert f('abc') == 1", ""),
        ("test.py", ASSERTS.format("'ac'", 1), ASSERTS.format("'a'", 1), "::test" + CHANGED),
        ("test.py", ASSERTS.format("'a'", 1), ASSERTS.format("'ab'", 2), "::test" + CHANGED),
        ("test.py", ASSERTS.format(1, 1), ASSERTS.format(True, 1), "::test" + CHANGED),
        ("test.py", "x = 1", "x = (", " (edited)"),
        ("test.py", "x = [1, 2]", "x = [1, 3, 2]", ""),
        ("test.py", "x = f([1])", "x = f([1], 2)", "::x (edited)"),
        ("test.py", "x = [1]", "x = (1,)", "::x (edited)"),
        ("test.py", "x = lambda: [1]", "x = lambda: [1, 2]", "::x (edited)"),
        ("test.py", "def f(a=[1]): a", "def f(a=[1, 2]): a", "::f (edited)"),
        ("test.py", "def f(): a", "def f():\n 'Why.'\n a\n pass", ""),
        ("test.py", "def f(): a", "def f():\n '>>> 1'\n a", "::f (edited)"),
        ("test.py", "def f(): a", "'Why.'\ndef f(): a", ""),
        ("test.py", "class A: x = 1", "def A(): x = 1", "::A (edited)"),
        ("test.py", "class A: x = 1", "A = 1", "::A (edited)"),
        ("test.py", "A = 1", "class A: x = 1", "::A (edited)"),
        ("test.py", "f()\nx = 1", "x = 1", ", line 1 (edited)"),
        ("test.py", "f()\ng()", "g()\nf()", ""),
        ("test.py", "import a", "import a.b, pytest", ""),
        ("test.py", "import a as b", "import a.c as b", "::b (imported anew)"),
        ("test.py", "from a import b as c", "from a import d as c", "::c (imported anew)"),
        ("test.py", "from a import *", "from a import *\nfrom b import *", ""),
        ("test.py", "x = 1", "x = 1\nfrom a import setup", "::setup (imported anew)"),
    ],
)
def test_what_counts_as_an_edit(path, old, new, named):
    change = Change(*(text if text is None else text.encode() for text in (old, new)))
    assert Split.of({path: change}).edits == ([path + named] if named else [])


def test_other_sections_of_pyproject_are_source():
    old = b"[tool.pytest]\nx = 1\n[project]\nv = [\n1]\n"
    assert Split.of({"pyproject.toml": Change(old, old.replace(b"1]", b"2]"))}).edits == []


def test_an_edited_constant_of_a_test_module_is_named():
    assert Split.of({"test.py": Change(b"x = 1", b"x = 2")}).edits == ["test.py::x (edited)"]


@pytest.mark.parametrize(
    ("path", "old", "new", "named"),
    [
        ("src/a.test.js", b"a()\n", b"a()\nb()\n", ""),
        ("src/a.test.js", b"a()\n", b"return\na()\n", " (edited)"),
        ("a_test.go", b"a()\n", None, " (deleted)"),
        ("fixtures/sum.json", b"3", b"4", " (edited)"),
        ("package.json", b"{}", b"{ }", " (test configuration)"),
        ("ci/run.sh", b"a", b"b", " (test configuration)"),
        ("lib.rs", b"a\n#[test]\nb", b"c\n#[test]\nb", ""),
        ("lib.rs", b"a\n#[test]\nb", b"a\n#[test]\nc", " (its own tests edited)"),
    ],
)
def test_another_runners_files_are_guarded(path, old, new, named):
    split = Split.of({path: Change(old, new)}, command="sh ./ci/run.sh {report}")
    assert split.edits == ([path + named] if named else [])
