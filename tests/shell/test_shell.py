"""What is told from a user's command, and from what it printed."""

import pytest

from reason_tree_verifiers.shared.sandbox import supervisor
from reason_tree_verifiers.shared.sandbox.processes import Finished
from reason_tree_verifiers.shared.sandbox.shell import broke, scripts


@pytest.mark.parametrize(
    ("command", "run"),
    [
        ("python -u check data.txt", "check"),
        ("A=1 ./check a=b.py && bin/go", "check a=b.py bin/go"),
        (".venv/bin/python check; /usr/bin/true", "check"),
        ("coverage run it.py|sort", "it.py"),
        ("pytest tests/test_it.py::test", "tests/test_it.py"),
        ("python -m a.b", "a/b.py a/b/__main__.py"),
        ("sh -c 'node it'", "it"),
        ("if ! grep -q x settings.py\nthen make; fi", "Makefile"),
        ('test "$(python it)" = 1', "it"),
        ("echo '' if; grep '' it.py", ""),
        ("echo if grep it.py", "it.py"),
        ("echo 'unclosed it.py", ""),
    ],
)
def test_the_scripts_that_a_command_runs(command, run):
    assert sorted(scripts(command)) == sorted(run.split())


def traceback(*names):
    return "".join(
        f'Traceback:\n  File "it.py", line 1\n    it()\n{name}: why\nMore.\n' for name in names
    )


@pytest.mark.parametrize(
    ("command", "run", "why"),
    [
        ("it", Finished(1, "Too low."), ""),
        ("it", Finished(None), "it ran out of time"),
        ("it", Finished(supervisor.OVER_LIMIT), "it met the limit on memory or processes"),
        ("it", Finished(2, "out", "a\nb\n"), "it exited with status 2: b"),
        ("it", Finished(2, "out"), "it exited with status 2: out"),
        ("it", Finished(0, "", "a\nsh: 1: it: not found"), "it says: sh: 1: it: not found"),
        ("it", Finished(0, "sh: 1: it: not found"), ""),
        ("it", Finished(1, "\x1b[31mSyntaxError: no"), "it says: SyntaxError: no"),
        ("it", Finished(1, traceback("KeyError", "AssertionError")), ""),
        ("it", Finished(1, traceback("AssertionError", "KeyError")), "it crashed: KeyError: why"),
        ("it", Finished(1, traceback("Odd")), "it crashed: More."),
        ("it", Finished(0, "", traceback("KeyError")), ""),
        ("it || :", Finished(0, "", traceback("KeyError")), "it crashed: KeyError: why"),
        ("it", Finished(1, "TypeError: no\n    at f (it.js:1:2)\n"), "it crashed: TypeError: no"),
        ("it", Finished(1, "AssertionError: no\n    at f (it.js:1:2)\n"), ""),
    ],
)
def test_whether_it_broke(command, run, why, tmp_path):
    assert broke(command, run, tmp_path) == why
