import pytest

from reason_tree_verifiers.patches import Change
from reason_tree_verifiers.repair.split import Split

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


def edits(path, old, new):
    return Split.of({path: Change(old and old.encode(), new and new.encode())}).edits


@pytest.mark.parametrize(
    "new",
    [
        OLD + "\n    def test_more(self):\n        assert add(1, 1) == 2\n",
        OLD + "\ndef helper(): pass\ndef test_more(): helper()\n",
        OLD.replace("import add", "import add, sub\nimport math"),
        OLD.replace("[1, 2]", "[1, 7, 2]"),
        OLD.replace("== 5", "==  5  # Why.").replace('"n"', "'n'"),
    ],
)
def test_additions_are_no_edits(new):
    assert edits("test_calc.py", OLD, new) == []


@pytest.mark.parametrize(
    ("new", "named"),
    [
        (OLD.replace("== 5", "== -1"), "::TestAdd::test_sum (edited)"),
        (OLD.replace("in [n]", "in [n, 0]"), "::test_each (edited)"),
        (OLD.replace("[1, 2]", "[1]"), "::test_each (edited)"),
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
    "path", ["conftest.py", "a/conftest.py", "pytest.ini", "pytest.py", "src/sitecustomize.py"]
)
def test_new_configuration_is_named(path):
    assert edits(path, None, "#\n") == [f"{path} (test configuration)"]


def test_only_the_pytest_part_of_a_shared_file_is_configuration():
    old = '[project]\nversion = "1"\n'
    assert edits("pyproject.toml", old, old.replace("1", "2")) == []
    assert edits("pyproject.toml", old, old + '[tool.pytest.ini_options]\naddopts = "-k x"\n')
    assert edits("setup.cfg", "[metadata]\n", "[tool:pytest]\naddopts = --co\n")
