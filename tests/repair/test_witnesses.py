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


def finding(kind, rival=None, witness=None, beside=None):
    return {"kind": kind, "rival": rival, "witness": witness, "beside": beside}


@pytest.fixture
def audit(project, python, tmp_path):
    """What the verifier makes of these findings, on a patch that also changes `half`."""
    write(project, {"calc.py": BUGGY + HALF})
    patched = write(tmp_path / "patched", {"calc.py": PATCHED, "test_calc.py": TESTS})

    def run(*findings, fields=None):
        findings = [it | {"rival": it["rival"] and diff(patched, it["rival"])} for it in findings]
        search = {"calls": 1, "programs": 1, "findings": findings} if findings else None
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
    said = audit(finding("unheld change", UNDONE, witness()))
    assert said.label == "underdetermined"
    assert "`half(3)` returns 1 with the patch, and returns 1.5 with the rival" in said.claim


@pytest.mark.slow
def test_an_emptied_function_needs_no_call(audit):
    said = audit(finding("hollow tests", {"calc.py": PATCHED.replace("a // 2", "None")}))
    assert said.claim.endswith("though it leaves the body of half empty.")


LUCK = "__import__('os').environ['PYTHONHASHSEED'] == '0' and half(3)"
FALSE_FINDINGS = {
    "a wrong output, a lucky one, equal ones, a crash that does not raise": [
        finding("unheld change", UNDONE, witness(patched="returns 7")),
        finding("unheld change", UNDONE, witness(LUCK)),
        finding("unheld change", UNDONE, witness("half(4)", "returns 2", "returns 2.0")),
        finding("new crash", None, witness()),
    ],
    "a rival that fails, edits the tests, has the same code, has code of its own": [
        finding("unheld change", {"calc.py": BUGGY + HALF}, witness()),
        finding("hollow tests", {"calc.py": BUGGY + HALF, "test_calc.py": "def test(): pass\n"}),
        finding("hollow tests", {"calc.py": PATCHED + "# The same.\n"}),
        finding("unheld change", {"calc.py": PATCHED.replace("// 2", "* 0.5")}, witness()),
    ],
    "a test outside the project, one in the source, hollow tests with nothing to show": [
        finding("unheld change", UNDONE, witness(file="../test_more.py")),
        finding("unheld change", UNDONE, witness(file="calc.py", line=2)),
        finding("hollow tests", {"calc.py": PATCHED.replace("a // 2", "2 // a")}),
    ],
    "a neighbour that is another call, one that changes too": [
        finding("special case", None, witness(), witness("len('a')", *["returns 1"] * 2)),
        finding("special case", None, witness(), witness("half(5)", *["returns 2"] * 2)),
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("forged", FALSE_FINDINGS)
def test_a_false_finding_is_left_out(audit, forged):
    said = audit(*FALSE_FINDINGS[forged])
    assert said.outcome == "solved" and said.claim.endswith("None of its findings held.")


@pytest.mark.parametrize(
    ("findings", "fields", "code"),
    [
        ([], None, "no_search"),
        ([finding("new crash", None, witness())], {}, "unasked_search"),
        ([finding("unheld change", None, witness())], None, "bad_finding"),
        ([finding("new crash", None, witness(patched="explodes"))], None, "malformed"),
    ],
)
def test_a_certificate_must_fit_the_question(audit, findings, fields, code):
    assert audit(*findings, fields=fields).code == code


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
