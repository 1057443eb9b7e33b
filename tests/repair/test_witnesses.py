"""The verifier takes no finding on trust: each of these is forged, or does not repeat."""

import pytest

import reason_tree
from reason_tree.contract import validate
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.calls.probes import Probe
from repair.projects import BUGGY, FIXED, TESTS, diff, write

HALF = "\n\ndef half(a):\n    return a / 2\n"
PATCHED = FIXED + HALF.replace("/", "//")
SETUP = "def test_left_open():\n    from calc import add, half\n"


def witness(call="half(3)", patched="returns 1", other="returns 1.5", **place):
    probe = {"file": "test_more.py", "line": 0, "setup": SETUP, "margin": "    ", "call": call}
    return {"probe": probe | place, "patched": patched, "other": other}


@pytest.fixture
def audit(project, python, tmp_path):
    """What the verifier makes of one finding, on a patch that also changes `half`."""
    write(project, {"calc.py": BUGGY + HALF})
    patched = write(tmp_path / "patched", {"calc.py": PATCHED, "test_calc.py": TESTS})

    def run(rival=None, fields=None, **finding):
        finding |= {"rival": diff(patched, rival)} if rival else {}
        search = {"calls": 1, "programs": 1, "findings": [finding]} if finding else None
        problem = {"project": ".", "python": python} | (
            {"rivals": True} if fields is None else fields
        )
        problem = validate(RepairProblem, problem, root=project).model_dump(mode="json")
        saved = {"format": 1, "domain": "repair", "root": str(project), "problem": problem}
        saved["answer"] = {"diff": diff(project, {"calc.py": PATCHED})}
        saved["certificate"] = {"targets": "whatever turns green", "search": search}
        return reason_tree.verify(saved, run_code=True)

    return run


UNDONE = {"calc.py": FIXED + HALF}


@pytest.mark.slow
def test_a_true_finding_holds(audit):
    said = audit(UNDONE, kind="unheld change", witness=witness())
    assert said.label == "underdetermined"
    assert "`half(3)` returns 1 with the patch, and returns 1.5 with the rival" in said.claim


@pytest.mark.slow
def test_an_emptied_function_needs_no_call(audit):
    said = audit({"calc.py": PATCHED.replace("a // 2", "None")}, kind="hollow tests")
    assert said.claim.endswith("though it leaves the body of half empty.")


LUCK = "__import__('os').environ['PYTHONHASHSEED'] == '0' and half(3)"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "rival", "evidence"),
    [
        ("unheld change", UNDONE, {"witness": witness(patched="returns 7")}),
        ("unheld change", UNDONE, {"witness": witness(LUCK)}),
        ("unheld change", UNDONE, {"witness": witness("half(4)", "returns 2", "returns 2.0")}),
        ("unheld change", UNDONE, {"witness": witness(file="../test_more.py")}),
        ("unheld change", {"calc.py": BUGGY + HALF}, {"witness": witness()}),
        ("hollow tests", {"calc.py": BUGGY + HALF, "test_calc.py": "def test(): pass\n"}, {}),
        ("hollow tests", {"calc.py": PATCHED + "# The same.\n"}, {}),
        ("hollow tests", {"calc.py": PATCHED.replace("a // 2", "2 // a")}, {}),
        (
            "unheld change",
            {"calc.py": PATCHED.replace("// 2", "* 0.5")},
            {"witness": witness()},
        ),
        ("unheld change", UNDONE, {"witness": witness(file="calc.py", line=2)}),
        ("new crash", None, {"witness": witness()}),
        (
            "special case",
            None,
            {"witness": witness(), "beside": witness("len('a')", *["returns 1"] * 2)},
        ),
        (
            "special case",
            None,
            {"witness": witness(), "beside": witness("half(5)", *["returns 2"] * 2)},
        ),
    ],
    ids=[
        "another output",
        "an output that does not repeat",
        "equal outputs",
        "a test outside the project",
        "a rival that fails",
        "a rival that edits the tests",
        "a rival with the same code",
        "a hollow test with no call and no empty function",
        "a rival with code of its own",
        "a test in the source",
        "a crash that does not raise",
        "a neighbour that has nothing to do with the call",
        "a neighbour that changes too",
    ],
)
def test_a_false_finding_is_left_out(audit, kind, rival, evidence):
    said = audit(rival, kind=kind, **evidence)
    assert said.outcome == "solved" and said.claim.endswith("None of its findings held.")


@pytest.mark.parametrize(
    ("forgery", "code"),
    [
        ({}, "no_search"),
        ({"kind": "new crash", "witness": witness(), "fields": {}}, "unasked_search"),
        ({"kind": "unheld change", "witness": witness()}, "bad_finding"),
        ({"kind": "new crash", "witness": witness(patched="explodes")}, "malformed"),
    ],
)
def test_a_certificate_must_fit_the_question(audit, forgery, code):
    assert audit(**forgery).code == code


@pytest.mark.parametrize(
    ("call", "output", "unlike", "last_line"),
    [
        ("a < b", "returns True", "returns False", "assert (a < b) == True"),
        ("f()", "returns 'a'", "returns Markup('a')", "assert repr(f()) == \"'a'\""),
        ("f()", "yields [1]", "raises KeyError", "assert list(itertools.islice(f(), 50)) == [1]"),
        ("f()", "raises Expired", "returns 1", "assert caught.typename == 'Expired'"),
        ("del a[0]", "runs", "raises IndexError", "del a[0]"),
    ],
)
def test_an_output_as_an_assertion(call, output, unlike, last_line):
    probe = Probe(**witness(call)["probe"])
    assert probe.test(output, [unlike]).splitlines()[-1].strip() == last_line
