"""What a change does to a file's code: the parts that it touches, and whether it brings chance."""

import pytest

from reason_tree_verifiers.shared.patches import Change
from reason_tree_verifiers.shared.patches.chance import brings_chance
from reason_tree_verifiers.shared.patches.footprint import Footprint

CODE = """\
import os.path
LIMIT = 1
class Box:
    size = 1
    @cached
    def area(self):
        return 1
def free():
    return 2
"""


@pytest.mark.parametrize(
    ("old", "new", "lines", "names"),
    [
        ("return 1", "return 3", [5, 6, 7], set()),
        ("return 2", "return 3", [8, 9], set()),
        ("LIMIT = 1", "LIMIT = 2", [], {"LIMIT"}),
        ("size = 1", "size = 2", [], {"size"}),
        ("class Box:", "class Box(Base):", [], {"Box"}),
        ("os.path", "os.path as where", [], {"os", "where"}),
        ("def free():", "def other():", [8, 9], {"free"}),
        ("def free():", 'def free():\n    "Said."  # So.', [], set()),
        ("class Box:", 'class Box:\n    "Said."', [], set()),
    ],
)
def test_what_a_change_touches(old, new, lines, names):
    touched = Footprint(Change(CODE.encode(), CODE.replace(old, new).encode()))
    assert ([it for it in range(1, 12) if touched.covers(it)], touched.names) == (lines, names)
    assert touched.covers(0)


@pytest.mark.parametrize("added", ["register()\n", "def (\n"])
def test_a_bare_call_or_a_syntax_error_may_affect_anything(added):
    assert Footprint(Change(CODE.encode(), (CODE + added).encode())).covers(1)


def test_a_new_file_is_touched_in_each_part():
    touched = Footprint(Change(None, CODE.encode()))
    assert (len(touched.functions), touched.names) == (2, {"os", "LIMIT", "Box", "size"})


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("a.py", "from random import choice", True),
        ("a.py", "x = time.monotonic()", True),
        ("a.py", "x = datetime.datetime.now(zone)", True),
        ("a.py", "x = list({a, b})", True),
        ("a.py", "x = set(y); f(x)", True),
        ("a.py", "EXPORTED = {'a', 'b'}", True),
        ("a.py", "x = min(set(y), key=len)", True),
        ("a.js", "x = Math.random()", True),
        ("a.py", "import time; time.sleep(1)", False),
        ("a.py", "def f(time): 'A random thread.'", False),
        ("a.py", "x = y in {'a', 'b'} or sorted(set(y))", False),
        ("a.py", "seen = set(); seen.add(1); x = 1 in seen", False),
        ("a.py", "import os, random", True),
        ("a.py", "from os import sep, getpid", True),
        ("a.py", "from os import sep; import re; x = a.b; f(x)", False),
        ("a.py", "x = random.choice", True),
        ("a.py", "x = self.random_part", False),
        ("a.py", "x = set(y).pop()", True),
        ("a.py", "x = set(y); x.add(1); f(x)", True),
        ("a.py", "x = set(y); z = x; len(z)", True),
        ("a.py", "x = set(y); len(x); f(z)", False),
        ("a.py", "x = (random", True),
        ("a.js", "x = random", True),
        ("a.js", "x = 1", False),
        ("CHANGES.rst", "Fix a random crash in a thread.", False),
    ],
)
def test_what_counts_as_chance(path, line, expected):
    assert brings_chance(path, Change(b"", line.encode())) is expected


@pytest.mark.parametrize("path", ["a.py", "a.js"])
@pytest.mark.parametrize(
    ("new", "expected"),
    [("y = 1\nx = random()\n", False), ("x = random()\ny = uuid()\nz = 1\n", True), (None, False)],
)
def test_only_added_lines_bring_chance(path, new, expected):
    assert brings_chance(path, Change(b"x = random()\n", new and new.encode())) is expected
