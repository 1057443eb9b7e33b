"""How the verifier loads a fix: exactly if it is recorded, and else as the first release did."""

import pytest

from diffs.test_spellings import NEW, OLD, SPELLINGS
from reason_tree.contract import InputError, validate
from reason_tree_verifiers.diagnose.problem import DiagnoseProblem
from repair.projects import write


@pytest.fixture
def load(tmp_path):
    def run(text, files, recorded=False):
        write(tmp_path / "shop", files)
        write(tmp_path, {"fix": text.encode()})
        stated = {"probe": "b"} | ({"diff": text} if recorded else {"fix": "fix"})
        data = {"root": "shop", "reproduce": "a", "hypotheses": {"it": stated}}
        changes = validate(DiagnoseProblem, data, root=tmp_path).changes("it")
        return {name: change.new for name, change in changes.items()}

    return run


def test_a_recorded_diff_must_apply_exactly(load):
    files = {"pkg/calc.py": OLD}
    assert load(SPELLINGS["git"], files, recorded=True) == {"pkg/calc.py": NEW.encode()}
    with pytest.raises(InputError, match="the diff of 'it', line 3"):
        load(SPELLINGS["wrong numbers"], files, recorded=True)


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_unrecorded_fix_may_have_any_spelling(load, name, ending):
    old, new = (text.replace("\n", ending).encode() for text in (OLD, NEW))
    assert load(SPELLINGS[name], {"pkg/calc.py": old}) == {"pkg/calc.py": new}


ADD = "@@ -0,0 +1 @@\n+y\n"


@pytest.mark.parametrize(
    ("text", "new"),
    [
        (f"--- /dev/null\n+++ pkg/g\n{ADD}", {"pkg/g": b"y\n"}),
        (f"--- /dev/null\n+++ b/shop/pkg/g\n{ADD}", {"pkg/g": b"y\n"}),
        (f"--- v1/g\t1970-01-01 00:00:00\n+++ v2/g\n{ADD}", {"g": b"y\n"}),
        ("*** Add File: g\n+y\n*** Delete File: pkg/f\n", {"g": b"y\n", "pkg/f": None}),
        ("*** Update File: pkg/f\n*** Move to: g\n", {"g": b"x\nq\nx\n", "pkg/f": None}),
        ("--- pkg/f\n+++ pkg/f\n@@\n-q\n@@\n-x\n+y\n", {"pkg/f": b"x\ny\n"}),
        ("--- a/shop/pkg/f\n+++ b/shop/pkg/f\n@@ -1 +0,0 @@\n-x\n", {"pkg/f": b"q\nx\n"}),
    ],
)
def test_an_unrecorded_fix_finds_its_files_and_places(load, text, new):
    assert load(text, {"pkg/f": "x\nq\nx\n"}) == new
