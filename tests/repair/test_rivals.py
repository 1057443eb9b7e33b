"""Telling two patches apart, and the checks of a certificate that come before any test is run."""

import builtins
import sys
from collections import OrderedDict
from decimal import Decimal
from random import Random
from types import SimpleNamespace

import anyio
import pytest

from reason_tree.contract import Gap, Refuted, Solved, validate
from reason_tree_adapters.inputs.diffs import write_diff
from reason_tree_verifiers.repair import findings
from reason_tree_verifiers.repair import verify as repair
from reason_tree_verifiers.repair.certificate import Disagreement, Input
from reason_tree_verifiers.repair.findings import test_to_add as to_add
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.calls import agree, caller, outputs
from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.sandbox import Sandbox
from repair.projects import write


def call(name, *arguments, **keywords):
    return {"name": name, "arguments": list(arguments), "keywords": keywords}


class Thing:
    def __init__(self):
        self.shown, self._hidden = [0.1 + 0.2], 2


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (
            [None, True, "a at 0x", b"b", (0.1 + 0.2,), {1}],
            "[None, True, 'a at 0x', b'b', (0.3,), {1}]",
        ),
        (OrderedDict({0.1 + 0.2: 1}), "{0.3: 1}"),
        (Decimal("1.0"), "Decimal('1.0')"),
        (Thing(), "<Thing with {'shown': [0.3]}>"),
        (nested(20), "[" * 20 + "0" + "]" * 20),
    ],
    ids=lambda each: each[:12] if isinstance(each, str) else "",
)
def test_values_as_text(value, text):
    assert repr(caller.plain(value)) == text


@pytest.mark.parametrize(
    ("wrap", "most"),
    [
        (lambda it: [it], 20),
        (lambda it: {0: it}, 20),
        (lambda it: type("Box", (), {"__init__": lambda box: setattr(box, "it", it)})(), 10),
    ],
)
def test_deep_values_are_not_compared(wrap, most):
    value = 0
    for _ in range(most):
        value = wrap(value)
    caller.plain(value)
    with pytest.raises(RecursionError):
        caller.plain([value])


def output(*calls):
    return caller.output(builtins, list(calls))


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([call("int", "'11'", base="2")], "returns 3"),
        ([call("int", "'x'")], "raises ValueError"),
        ([call("print", "''", end="''")], "returns None"),
        ([call("list.sort", "[2, 1]")], "leaves its arguments as [[1, 2]]"),
        ([call("list.pop", "[2, 1]")], "returns 1"),
        ([call("iter", "[1, 2]")], "yields [1, 2]"),
        ([call("iter", "[1, 2]"), call("__next__"), call("__next__")], "returns 2"),
    ],
)
def test_what_a_call_gives(calls, expected):
    assert output(*calls) == expected


def test_an_error_before_the_last_call_is_no_output():
    with pytest.raises(ValueError, match="invalid literal"):
        output(call("int", "'x'"), call("bit_length"))


def test_running_out_of_memory_is_no_output():
    with pytest.raises(MemoryError):
        output(call("bytes", str(2**62)))


@pytest.mark.slow
def test_calls_in_a_copy(tmp_path, python, without_bubblewrap):
    source = """\
        import random, time
        LUCK = random.random()
        def luck(): return print("noise", flush=True) or (LUCK == random.random(), LUCK)
        def long(n): return "x" * n
        def spin():
            while True: pass
        def wait(): time.sleep(99)
        def sibling(): import split
        def leave(): raise SystemExit(0)
        """
    root = write(
        tmp_path / "project", {"lib/pkg/__init__.py": source, "lib/pkg/os.py": "", "os.py": ""}
    )
    calls = [call("leave"), call("spin"), call("wait"), call("long", "1991")]
    calls += [call("long", "1990"), call("luck")]
    inputs = [Input(file="lib/pkg/__init__.py", module="pkg", calls=[it]) for it in calls]
    inputs.append(Input(file="lib/pkg/__init__.py", module="pkg", calls=[call("sibling")]))
    inputs.append(Input(file="lib/pkg/os.py", module="pkg.os", calls=[call("__name__.upper")]))
    inputs.append(Input(file="os.py", module="os", calls=[call("getpid")]))

    async def main():
        async with Sandbox.open(root, python, False) as sandbox:
            return await outputs(sandbox, {}, inputs, 0.1)

    luck = f"returns (True, {Random('0').random():.9g})"
    longest, lone = f"returns '{'x' * 1990}'", "raises ModuleNotFoundError"
    assert anyio.run(main) == [*[None] * 4, longest, luck, lone, "returns 'PKG.OS'", None]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("returns <A>", "returns <A>", True),
        ("raises KeyError", "raises IndexError", True),
        ("returns 1", "returns 1.0", True),
        ("returns 1", "returns 2", False),
        ("returns <A>", "raises KeyError", False),
    ],
)
def test_outputs_agree_as_a_test_would_see_them(first, second, same):
    assert agree(first, second) == same


def test_the_test_to_add():
    asked = Input(file="m.py", module="m", calls=[call("Stack", "1"), call("pop", at="0")])
    gap = Disagreement(patches=("", ""), input=asked, outputs=("returns 1", "raises KeyError"))
    assert to_add(gap).splitlines()[1:] == [
        "    from m import Stack",
        "    it = Stack(1)",
        "    # Keep the line that is right.",
        "    assert it.pop(at=0) == 1  # patch 1",
        "    with pytest.raises(KeyError): it.pop(at=0)  # patch 2",
    ]


DIFFS = [write_diff({"m.py": Change(b"0\n", b"%d\n" % number)}) for number in (1, 2)]
REWRITTEN = "--- a/m.py\n+++ b/m.py\n@@ -1,1 +1,1 @@\n-0\n+1\n"
"""The first patch, as another program writes it."""
ASKED = {"file": "m.py", "module": "m", "calls": [call("f")]}
RIVALS = {"patches": DIFFS, "input": ASKED, "outputs": ["returns 1", "returns 2"]}


@pytest.fixture
def verify(tmp_path, monkeypatch):
    """Each patch makes `f` return the number that it writes."""

    def run(answer=None, targets="every failing test", odd=None, fails=None, fields=(), **changed):
        async def decide(experiment, evidence):
            return (Refuted if experiment.patch["m.py"].new == fails else Solved)("Decided.")

        async def called(sandbox, changes, inputs, seconds, seed):
            return [None if seed == odd else f"returns {int(changes['m.py'].new)}"]

        monkeypatch.setattr(repair, "decide", decide)
        monkeypatch.setattr(findings, "outputs", called)
        root = write(tmp_path, {"m.py": "0\n"})
        problem = validate(RepairProblem, {"project": "."} | dict(fields), root=root)
        rivals = None if changed.pop("alone", False) else RIVALS | changed
        return anyio.run(
            repair.verify, problem, answer, {"targets": targets, "disagreement": rivals}
        )

    return run


def test_a_gap(verify):
    verdict = verify()
    assert isinstance(verdict, Gap)
    assert verdict.claim.endswith(
        "in m, `f()` returns 1 with the first, and returns 2 with the second."
    )


def test_a_diff_need_not_be_written_as_we_write_it(verify):
    assert verify({"diff": REWRITTEN}, alone=True).claim == "Decided."


def test_one_patch(verify):
    assert verify({"diff": DIFFS[0]}, "whatever turns green", alone=True).claim == "Decided."
    named = {"must_pass": ["t.py"]}
    assert verify({"diff": DIFFS[0]}, "the tests named", fields=named, alone=True).claim


@pytest.mark.parametrize(
    ("forgery", "code"),
    [
        ({"targets": "the tests named"}, "wrong_targets"),
        ({"fields": {"must_pass": ["t.py"]}}, "wrong_targets"),
        ({"answer": {"diff": DIFFS[0]}}, "unexpected_answer"),
        ({"fields": {"base": "a" * 40}}, "unexpected_answer"),
        ({"targets": "whatever turns green"}, "wrong_targets"),
        ({"patches": DIFFS[:1] * 2}, "no_disagreement"),
        ({"outputs": ["returns 1", "returns 1.0"]}, "no_disagreement"),
        ({"patches": [DIFFS[0], REWRITTEN]}, "no_disagreement"),
        ({"patches": [DIFFS[0], DIFFS[1].replace("-0", "-7")]}, "bad_patch"),
        ({"outputs": ["returns 1", "returns 3"]}, "wrong_output"),
        ({"odd": 4}, "wrong_output"),
        ({"fails": b"2\n"}, "rival_fails"),
    ],
)
def test_forged_gaps(verify, forgery, code):
    assert verify(**forgery).code == code


def test_the_commands_that_verify_shows(tmp_path):
    def shown(**fields):
        problem = validate(RepairProblem, {"project": "."} | fields, root=tmp_path)
        return [each.partition("  #")[0] for each in repair.commands(problem)]

    assert shown() == ["python -m pytest"]
    assert shown(python="py", base="a" * 40) == [f"git diff {'a' * 40}", "py -m pytest"]


def test_an_iterator_within_a_value_is_listed():
    assert caller.plain([iter([1])]) == [[1]]


def test_deep_keys_are_not_compared():
    key = 0
    for _ in range(20):
        key = (key,)
    with pytest.raises(RecursionError):
        caller.plain({key: 0})


def test_a_generator_that_raises_late_raises():
    module = SimpleNamespace(lazy=lambda: (1 / 0 for _ in "x"))
    assert caller.output(module, [call("lazy")]) == "raises ZeroDivisionError"


def test_a_module_is_loaded_from_a_folder_that_is_not_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "far_away.py").write_text("VALUE = 7\n")
    assert caller.load(str(tmp_path / "far_away.py"), "far_away").VALUE == 7
    del sys.modules["far_away"]
