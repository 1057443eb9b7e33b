"""The verifier takes no finding on trust: each of these is forged, or does not repeat."""

import pytest

import reason_tree
from reason_tree.contract import validate
from reason_tree_verifiers.repair import findings as examining
from reason_tree_verifiers.repair.certificate import Witness
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.calls.probes import Probe
from reason_tree_verifiers.shared.patches import Change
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
GUTTED = {"calc.py": PATCHED.replace("a // 2", "None")}


@pytest.mark.slow
def test_a_true_finding_holds(audit):
    said = audit(finding("unheld change", UNDONE, witness()))
    assert said.label == "underdetermined"
    assert "`half(3)` returns 1 with the patch, and returns 1.5 with the rival" in said.claim


@pytest.mark.slow
def test_an_emptied_function_needs_no_call(audit):
    said = audit(finding("hollow tests", GUTTED))
    assert said.claim.endswith("though it leaves the body of half empty.")


LUCK = "__import__('os').environ['PYTHONHASHSEED'] == '0' and half(3)"
BESIDE = witness("half(4) == 2", *["returns True"] * 2)
FALSE_FINDINGS = {
    "outputs": [
        (finding("unheld change", UNDONE, witness(patched="returns 7")), "does not always do"),
        (finding("unheld change", UNDONE, witness(LUCK)), "does not always do"),
        (finding("unheld change", UNDONE, witness("half(4)", "returns 2", "returns 2.0")), "equal"),
        (finding("new crash", None, witness("half(1j)", *["raises TypeError"] * 2)), "are equal"),
    ],
    "rivals": [
        (finding("unheld change", {"calc.py": BUGGY + HALF}, witness()), "the same tests"),
        (finding("hollow tests", GUTTED | {"test_calc.py": "def test(): pass\n"}), "changes more"),
        (finding("hollow tests", {"calc.py": PATCHED + "# The same.\n"}), "the same code"),
        (
            finding("unheld change", {"calc.py": PATCHED.replace("// 2", "* 0.5")}, witness()),
            "neither the patch nor the old source",
        ),
    ],
    "kinds": [
        (finding("new crash", None, witness()), "does not raise on that side alone"),
        (finding("hollow tests", {"calc.py": PATCHED.replace("a // 2", "2 // a")}), "no call"),
        (finding("unheld change", GUTTED, witness(other="returns None")), "this: returns None"),
        (finding("unheld change", GUTTED, witness()), "this: returns 1.5"),
    ],
    "places": [
        (finding("unheld change", UNDONE, witness(file="../test_more.py")), "outside the project"),
        (finding("unheld change", UNDONE, witness(file=".git/test_a.py")), "outside the project"),
        (finding("unheld change", UNDONE, witness(file="calc.py", line=2)), "lie in the source"),
        (finding("unheld change", UNDONE, witness(line=2)), "has no place in test_more.py"),
    ],
    "neighbours": [
        (
            finding("special case", None, witness(), witness("len('a')", *["returns 1"] * 2)),
            "alike",
        ),
        (
            finding("special case", None, witness(), witness("half(5)", *["returns 2"] * 2)),
            "always",
        ),
        (finding("special case", None, witness(), witness()), "beside the tests' own too"),
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("forged", FALSE_FINDINGS)
def test_a_false_finding_is_left_out(audit, forged):
    findings, reasons = zip(*FALSE_FINDINGS[forged], strict=True)
    said = audit(*findings)
    assert said.outcome == "solved" and said.claim.endswith("None of its findings held.")
    for reason in reasons:
        assert any("is left out" in each and reason in each for each in said.warnings), reason


@pytest.mark.slow
def test_a_special_case_and_a_hollow_test_are_told_with_their_calls(audit):
    hollow = finding("hollow tests", GUTTED, witness(other="returns None"))
    said = audit(finding("special case", None, witness(), BESIDE), hollow)
    assert said.claim.endswith(
        "`half(3)` returns 1.5 on the old source, and returns 1 with the patch, yet "
        "`half(4) == 2` returns True on both. A rival that changes calc.py passes the same tests, "
        "yet `half(3)` returns 1 with the patch, and returns None with the rival."
    )


@pytest.mark.parametrize(
    ("findings", "fields", "code"),
    [
        ([], None, "no_search"),
        ([finding("new crash", None, witness())], {}, "unasked_search"),
        ([finding("unheld change", None, witness())], None, "bad_finding"),
        ([finding("special case", None, witness())], None, "bad_finding"),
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


@pytest.mark.parametrize(
    ("rival", "fair"),
    [
        (b"def f(): return old", True),
        (b"def f(): return len(new)", True),
        (b"def f(): return other", False),
        (b"def f(:", False),
        (None, True),
    ],
)
def test_a_rival_has_no_word_of_its_own(rival, fair):
    assert examining._only_takes_away(rival, Change(b"f = old", b"def f(): return new")) == fair


@pytest.mark.parametrize(("rival", "fair"), [(b"{ old", True), (b"{ other", False)])
def test_a_rival_of_a_file_that_is_not_python_only_restores_it(rival, fair):
    assert examining._only_takes_away(rival, Change(b"{ old", b"{ new")) == fair


def test_only_a_function_that_the_patch_edits_and_the_rival_empties_counts():
    code = 'def edited():\n    "Doc."\n    return {}\ndef other():\n    return {}\n'
    code += "def idle({}):\n    return None\n"
    old, new, rival = (
        code.format(*parts).encode() for parts in [(1, 1, ""), (2, 1, "a"), (None, None, "a")]
    )
    assert examining._emptied({"m.py": rival}, {"m.py": Change(old, new)}) == ["edited"]


@pytest.mark.parametrize(
    ("call", "other", "alike"),
    [
        ("str(half(5))", "returns '2.5'", True),
        ("half(5)", "returns 2.5", True),
        ("half(None)", "raises TypeError", False),
        ("len('half(')", "returns 5", False),
    ],
)
def test_a_neighbour_makes_the_same_call_and_ended_the_same_way(call, other, alike):
    beside, own = Witness(**witness(call, other, other)), Witness(**witness("abs(half(3))"))
    assert examining._is_beside(beside, own) == alike


@pytest.mark.parametrize("extra", [0, 1])
def test_a_long_call_loses_its_start_and_a_long_output_its_end(extra):
    text = "a" + "x" * (examining.MAX_QUOTED - 2 + extra) + "z"
    call, output = examining._call(Probe(**witness(text)["probe"])), examining._short(text)
    assert (len(call), len(output)) == (examining.MAX_QUOTED,) * 2
    assert call[0] + output[-1] == ("……" if extra else "az")
