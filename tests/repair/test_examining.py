"""What follows from the runs of a finding. They are made in this process, so that each is quick."""

import sys
from dataclasses import dataclass, field
from types import ModuleType, SimpleNamespace
from unittest.mock import patch as patching

import anyio
import pytest

from reason_tree.contract import Gap, Refuted, Solved, validate
from reason_tree_verifiers.repair.certificate import Certificate
from reason_tree_verifiers.repair.findings import judge
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.pytest_runs.suite import CaseReport, Suite
from repair.projects import diff, write
from repair.test_witnesses import finding, witness

OLD = "SCALE = 1\ndef add(a, b):\n    return a - b\ndef half(a):\n    return a / 2 * SCALE\n"
PASSED, FAILED, SKIPPED = map(CaseReport, ["passed", "failed", "skipped"])
GREEN = {"test_calc.py::test_sum": PASSED, "test_calc.py::test_later": SKIPPED}


def calc(half="a / 2 * SCALE"):
    return OLD.replace("a - b", "a + b").replace("a / 2 * SCALE", half)


@dataclass(frozen=True)
class Runner:
    """The suite ends as it is told to. A witness's tests are really called."""

    sandbox: SimpleNamespace
    rival_run: Suite
    arguments: list = field(default_factory=list)
    running: list = field(default_factory=list)
    at_once: list = field(default_factory=list)

    async def run(self, changes, paths, only=None, **_):
        if not only:
            return self.rival_run
        self.running.append(only)
        await anyio.wait_all_tasks_blocked()
        self.at_once.append(len(self.running))
        self.running.pop()
        module, names, suite = ModuleType("calc"), {}, Suite()
        exec(changes["calc.py"].new if "calc.py" in changes else OLD, vars(module))
        exec(changes[only[0]].new, names)
        for name in [it for it in names if it.startswith("test_left_open")]:
            try:
                with patching.dict(sys.modules, calc=module):
                    names[name]()
                suite.tests[f"{only[0]}::{name}"] = PASSED
            except (Exception, pytest.fail.Exception):
                suite.tests[f"{only[0]}::{name}"] = FAILED
        return suite


@pytest.fixture
def weigh(tmp_path):
    old = {"calc.py": OLD, "notes.txt": "{ old\n", "test_calc.py": "KNOWN = 3\n"}
    root = write(tmp_path / "project", old)

    def run(*sources, found=(), pair=None, verdict=Solved, rival_run=None, **more):
        sandbox = SimpleNamespace(project=root, bubblewrap=more.pop("bubblewrap", None))
        run.runner = Runner(sandbox, rival_run or Suite(GREEN))
        problem = validate(RepairProblem, {"project": ".", "rivals": True} | more, root=root)

        async def after(part):
            return Suite(GREEN, test_files={"test_calc.py"})

        async def decide(runs):
            return verdict("Decided.")

        patches = []
        for source in sources:
            new = {"calc.py": source, "notes.txt": "{ new\n"}
            patch = {path: Change(old[path].encode(), new[path].encode()) for path in new}
            patches += [
                SimpleNamespace(problem=problem, runner=run.runner, patch=patch, after=after)
            ]
        patched = write(tmp_path / "patched", new)
        found = [it | {"rival": it["rival"] and diff(patched, it["rival"])} for it in found]
        search = {"calls": 2, "programs": 1, "findings": found}
        evidence = {"disagreement": pair, "search": None if pair and not found else search}
        return anyio.run(
            judge, patches, Certificate(targets="every failing test", **evidence), decide
        )

    run.root = root
    return run


FLOORED = calc("a // 2 * SCALE")
UNHELD = finding("unheld change", {"calc.py": calc()}, witness())
SPECIAL = calc("1 if a == 3 else a / 2")


def left_out(verdict):
    assert isinstance(verdict, Solved)
    return verdict.warnings[0].partition("is left out: ")[2]


@pytest.mark.parametrize(
    ("source", "found", "words", "assertion"),
    [
        (
            FLOORED,
            UNHELD,
            "and returns 1.5 with the rival and on the old source.",
            "assert half(3) == 1.5",
        ),
        (
            calc("2 / a"),
            finding(
                "new crash", None, witness("half(0)", "raises ZeroDivisionError", "returns 0.0")
            ),
            "`half(0)` returns 0.0 on the old source, and raises ZeroDivisionError with the patch.",
            "assert half(0) == 0.0",
        ),
        (
            SPECIAL,
            finding("special case", None, witness(), witness("half(5)", *["returns 2.5"] * 2)),
            "yet `half(5)` returns 2.5 on both.",
            "assert half(5) != 2.5",
        ),
        (
            calc("a and 2 / a"),
            finding(
                "hidden error",
                {"calc.py": calc("2 / a")},
                witness("half(0)", "returns 0", "raises ZeroDivisionError"),
            ),
            "and raises ZeroDivisionError with the rival.",
            "half(0)",
        ),
        (
            FLOORED,
            finding("hollow tests", {"calc.py": calc("None")}, witness(other="returns None")),
            "returns 1 with the patch, and returns None with the rival.",
            "assert half(3) == 1",
        ),
    ],
    ids=["unheld change", "new crash", "special case", "hidden error", "hollow tests"],
)
def test_each_kind_has_words_calls_and_a_test_to_add(weigh, source, found, words, assertion):
    (told,) = weigh(source, found=[found]).details["findings"]
    assert told["finding"].endswith(words)
    shown = filter(None, [found["witness"], found["beside"]])
    assert told["calls"] == [[it["probe"]["call"], it["other"], it["patched"]] for it in shown]
    assert told["test_to_add"].splitlines()[-1].strip() == assertion


def test_a_search_with_no_finding_says_so(weigh):
    assert weigh(FLOORED).claim.endswith("It reports no finding.")


def test_a_refuted_patch_is_not_weighed(weigh):
    assert weigh(FLOORED, found=[UNHELD], verdict=Refuted) == Refuted("Decided.")


@pytest.mark.parametrize(
    "rival_run",
    [
        Suite(GREEN | {"test_calc.py::test_sum": SKIPPED}),
        Suite(GREEN | {"test_calc.py::test_later": FAILED}),
        Suite(GREEN, tampered={"pytest"}),
    ],
    ids=["skips", "fails a skipped test", "tampers"],
)
def test_a_rival_must_do_all_that_the_patch_does(weigh, rival_run):
    assert "same tests" in left_out(weigh(FLOORED, found=[UNHELD], rival_run=rival_run))


@pytest.mark.parametrize(
    ("rival", "flaw"),
    [
        ({"calc.py": FLOORED.replace("SCALE = 1", "SCALE = 2")}, "no call"),
        ({"notes.txt": "{ old\n", "calc.py": FLOORED + "# The same.\n"}, "no call"),
        ({"notes.txt": "other\n", "calc.py": calc("None")}, "neither the patch nor the old"),
        ({"calc.py": None}, "no call"),
    ],
    ids=["a constant", "one file of two", "one file of two is foreign", "a deleted file"],
)
def test_what_counts_as_a_rival(weigh, rival, flaw):
    assert flaw in left_out(weigh(FLOORED, found=[finding("hollow tests", rival)]))


def test_a_rival_must_give_its_own_output(weigh):
    forged = finding("hollow tests", {"calc.py": calc("None")}, witness())
    assert "this: returns 1.5" in left_out(weigh(FLOORED, found=[forged]))


@pytest.mark.parametrize(
    ("source", "told", "flaw"),
    [
        (FLOORED, witness("half(4)", "returns 2", "returns 2.0"), "its two outputs are equal."),
        (FLOORED, witness("half([])", *["raises TypeError"] * 2), "its two outputs are equal."),
        (calc("a[0]"), witness("half([])", "raises IndexError", "raises TypeError"), None),
        (calc("a[0]"), witness("half([])", "raises Exception", "raises IndexError"), "always"),
        (calc("a[0]"), witness("half([])", "raises IndexError", "raises Exception"), "always"),
    ],
)
def test_the_outputs_of_a_witness_must_differ_to_a_test(weigh, source, told, flaw):
    verdict = weigh(source, found=[finding("unheld change", {"calc.py": calc()}, told)])
    assert flaw in left_out(verdict) if flaw else isinstance(verdict, Gap)


@pytest.mark.parametrize(
    ("place", "flaw"),
    [
        ({"file": "calc.py", "line": 5}, "its test would lie in the source"),
        ({"file": "link/test_a.py"}, "its test would lie outside"),
        ({"file": ".git/test_a.py"}, "its test would lie outside"),
        ({"file": "tests/../../test_a.py"}, "its test would lie outside"),
        ({"file": "test_calc.py", "line": 0}, "its test has no place"),
    ],
)
def test_a_witness_lies_among_the_tests(weigh, tmp_path, place, flaw):
    (weigh.root / "link").symlink_to(tmp_path)
    forged = finding("unheld change", {"calc.py": calc()}, witness(**place))
    assert left_out(weigh(FLOORED, found=[forged])).startswith(flaw)


def test_a_witness_sees_the_file_that_it_is_added_to(weigh):
    told = witness("half(KNOWN)", file="test_calc.py", line=1)
    assert isinstance(weigh(FLOORED, found=[UNHELD | {"witness": told}]), Gap)


def test_another_test_command_runs_no_witness(weigh):
    pair = {"patches": ["", ""], "input": witness()["probe"], "outputs": ["returns 1", "runs"]}
    verdict = weigh(FLOORED, calc(), pair=pair, rivals=False, test_command="run {report}")
    assert verdict.reason == "only pytest can run a witness"


@pytest.mark.parametrize(("bubblewrap", "at_once"), [(None, False), ("bwrap", True)])
def test_runs_overlap_only_in_isolation(weigh, bubblewrap, at_once):
    weigh(FLOORED, found=[UNHELD], bubblewrap=bubblewrap)
    assert (max(weigh.runner.at_once) > 1) == at_once


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [(FLOORED, calc(), None), (calc(), calc(), "wrong_output"), (FLOORED, FLOORED, "wrong_output")],
    ids=["true", "not the first's", "not the second's"],
)
def test_two_patches_each_give_their_output(weigh, first, second, code):
    outputs = ["returns 1", "returns 1.5"]
    pair = {"patches": ["", ""], "input": witness()["probe"], "outputs": outputs}
    verdict = weigh(first, second, pair=pair)
    assert verdict.code == code if code else "`half(3)` returns 1 with the first" in verdict.claim


def test_two_patches_have_no_findings(weigh):
    pair = {"patches": ["", ""], "input": witness()["probe"], "outputs": ["returns 1", "runs"]}
    assert weigh(FLOORED, calc(), pair=pair, found=[UNHELD]).code == "unasked_search"
