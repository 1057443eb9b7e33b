"""How `--rivals` reads tests and patches. Nothing is run here."""

import ast
from textwrap import dedent

import pytest

from reason_tree_adapters.repair.rivals import edits
from reason_tree_adapters.repair.rivals.bodies import body_of
from reason_tree_adapters.repair.rivals.hints import Hints
from reason_tree_adapters.repair.rivals.reading import PatchCode
from reason_tree_adapters.repair.rivals.scenarios import Scenario, Setting
from reason_tree_adapters.repair.rivals.variation import Variations
from reason_tree_adapters.repair.source import SourceFile
from reason_tree_verifiers.shared.calls.versions import Versions
from reason_tree_verifiers.shared.patches import Change


def setting(code, test="test_m.py::test", **given):
    source = SourceFile("test_m.py", dedent(code).encode())
    return Setting(test, source, source.tree.body[0], given, False)


@pytest.mark.parametrize(
    ("statement", "scenario"),
    [
        ("assert f(1) == 2 and not g()", "f(1)\ng()"),
        ("self.assertEqual(2, f(1), 'message')", "f(1)"),
        ("self.assertRaises(KeyError, f, 1)", "with suppress(Exception):\n    f(1)"),
        (
            "with pytest.raises(KeyError), lock: f(1)",
            "with lock:\n    with suppress(Exception):\n        f(1)",
        ),
        (r"end = '\n'; assert f(f'a{end}')", "end = '\\n'\nf(f'a{end}')\nend"),
        ("for n in (1, 2): assert f(n)", "f(1)\nf(2)"),
        ("wanted = [2]; it = C(); assert it.f() == wanted", "it = C()\nit.f()\nit"),
    ],
)
def test_a_test_without_its_assertions(statement, scenario):
    assert body_of(setting(f"def test():\n    {statement}")) == scenario


PARAMETRIZED = """\
@frozen
@pytest.mark.parametrize("given, wanted", CASES)
def test(given, wanted, tmp_path):
    assert f(*given) == wanted
"""


def test_a_case_is_written_into_its_probe():
    place = setting(PARAMETRIZED, "test_m.py::test[0]", given="[1, 'a']", wanted="2")
    probe = Scenario(body_of(place), place).probe("")
    assert (probe.setup, probe.call) == ("@frozen\ndef test_left_open(tmp_path):\n", "f(1, 'a')")


def test_a_case_that_cannot_be_written_is_picked_by_its_id():
    place = setting(PARAMETRIZED, "test_m.py::test[odd]", wanted="2")
    setup = Scenario(body_of(place), place).probe("").setup
    assert "CASES" in setup and "if '[odd]' not in os.environ" in setup


@pytest.fixture
def read(tmp_path):
    def run(old, new):
        patch = {"m.py": Change(dedent(old).encode(), dedent(new).encode())}
        return PatchCode(Versions(tmp_path, patch, False), None)

    return run


OLD = """\
import math

def area(r, kind):
    # Keep me.
    if kind == "square":
        return r * r
    elif kind == "circle":
        return math.pi * r * r
    return r + 1
"""
NEW = """\
def area(r, kind):
    # Keep me.
    if kind == "square":
        return r * r
    return r
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_branch_is_restored_with_its_import_and_apart_from_the_fix_beside_it(read, newline):
    code = read(OLD.replace("\n", newline), NEW.replace("\n", newline))
    texts = [it.contents["m.py"].decode() for it in edits.undone_parts(code, everything=False)]
    wanted = ast.dump(ast.parse(OLD.replace("r + 1", "r")))
    [text] = [it for it in texts if ast.dump(ast.parse(it)) == wanted]
    assert "# Keep me." in text and text.count("\n") == text.count(newline)


def test_two_changes_in_one_expression_are_undone_apart(read):
    code = read("def f(a, b):\n    return g(a, 1) + b\n", "def f(a, b):\n    return g(a, 2) + -b\n")
    ends = {it.contents["m.py"].split(b"return ")[1] for it in edits.undone_parts(code, False)}
    assert ends == {b"g(a, 1) + -b\n", b"g(a, 2) + b\n"}


def test_docstrings_annotations_and_layout_are_no_change(read):
    assert not read(
        "def f(a):\n    b = a\n", 'def f(a: int) -> None:\n    "Doc."\n    b: int = (a)\n'
    ).atoms


@pytest.mark.parametrize(
    ("doc", "call", "forbidden"),
    [
        ("", "f(3)", lambda it: it < 0),
        ("x must be positive.", "f(3)", lambda it: it < 1),
        ("Scale it.\n\n    :param x: between 1 and 10", "f(3)", lambda it: not 1 <= it <= 10),
        ("The middle of a non-empty list.", "f([1, 2])", lambda it: not it),
        ("Search a sorted list.", "f([1, 5, 9])", lambda it: it != sorted(it)),
    ],
)
def test_variations_keep_an_evident_precondition(read, doc, call, forbidden):
    source = f'def f(x):\n    """{doc}"""\n    return '
    hints = Hints(read(source + "x\n", source + "[x]\n"))
    varied = [ast.literal_eval(it.body[1:]) for it in Variations(Scenario(call), hints).all()]
    assert len(varied) > 3 and not any(map(forbidden, varied))


def test_a_parameter_that_is_compared_with_words_gets_only_those(read):
    varied = Variations(Scenario("area(2, 'square')"), Hints(read(OLD, NEW))).all()
    assert {ast.literal_eval(it.body[4:])[1] for it in varied} == {"square", "circle"}
