"""Real commands in a real shell: those that break, and those that only say no."""

import shutil
import subprocess
import sys

import pytest

from reason_tree_adapters.inputs.commands import shell_for
from reason_tree_verifiers.shared.sandbox.processes import Finished
from reason_tree_verifiers.shared.sandbox.shell import broke, misused, under
from repair.projects import write

pytestmark = pytest.mark.slow

PY = f"{sys.executable} -IS"
FILES = {
    "key": "43\n",
    "data.json": '{"a": 1}',
    "folder/file": "42\n",
    "slip.sh": '[ "$(cat)" -eq forty ] || exit 1\n',
    "slip": '#!/bin/sh\n[ "$(cat)" -eq forty ] || exit 1\n',
    "swallow": f"#!/bin/sh\n{PY} -c 1/0\necho not observed\n",
    "typo.py": "import sys\nsys.exit(anwser != 42)\n",
    "calls.py": "import typo\n",
    "windows.sh": b'test "$(cat)" = 42\r\n',
    "explains.py": 'import sys\nsys.exit(f"diff: {43 - int(input())}")\n',
    "explains.sh": 'echo "$0: too low" >&2; echo "test: failed" >&2; exit 1\n',
    "check.c": "int main( {\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("checks"), FILES)
    for name in ("slip", "swallow"):
        (root / name).chmod(0o755)
    return root


def run(command, folder):
    for tool in {"jq", "bc", "perl", "sqlite3", "git", "node", "cc", "bash", "make"} & {
        *command.split()
    }:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")
    done = subprocess.run(
        command, shell=True, cwd=folder, input="42\n", capture_output=True, text=True
    )
    return Finished(done.returncode, done.stdout, done.stderr)


MISUSES = [
    "[ 42 -eq forty ]",
    "[ $unset = 42 ]",
    "[ 42 = 42",
    "test 4 2 = 42",
    "env test 42 -eq",
    "bash -c '[ a -lt 1 ]'",
    "bash -c '(( 1 + ))'",
    "bash -c 'f() { [ a -lt 1 ]; }; f'",
    "sh -c 'cd folder; ../slip'",
    "make -f slip.sh",
    "sh slip.sh",
    "./slip",
    "sh slip",
    "grep -q '['",
    "grep -qE '(42'",
    "grep -q 42 folder",
    "grep -q 42 folder 2>&1",
    "grep --nonsense 42",
    "grep",
    "cat folder | grep -q 42",
    "sed 's/4/' | grep -q 42",
    "awk '{ exit $1 != }'",
    "awk 'BEGIN { nothing(1) }'",
    "jq -e '.a ==' data.json",
    "jq -e 'nothing' data.json",
    "expr 1 +",
    "cut -f | grep -q 42",
    'test "$(echo 1 + | bc )" = 42',
    "perl -e 'if ('",
    "perl -e 'nothing()'",
    "sqlite3 :memory: 'select a from nothing'",
    "git nonsense",
    f"{PY} -c 'anwser'",
    f"{PY} typo.py",
    f"{PY} --nonsense",
]
OTHER_ERRORS = [
    "jq -e .a.b data.json",
    "jq -e . slip",
    "expr 1 / 0",
    "expr a + 1",
    "date -d nonsense",
    "head -n many",
    "sort -k0",
    'test "$(echo 1/0 | bc )" = 42',
    "git -C / --git-dir=/none log",
    "node -e 'null.a'",
    "cc -fsyntax-only check.c",
    f"{PY} -c 1/0",
    f"{sys.executable} -SB calls.py",
    "sh windows.sh",
    "./swallow",
]
FORMS = ["{} || exit 1", "if {}; then echo observed; else echo not observed; fi", "x=$({} )"]


@pytest.mark.parametrize("command", MISUSES + OTHER_ERRORS)
def test_an_error_is_no_verdict_however_its_status_is_hidden(folder, command):
    for form in FORMS if "2>&1" not in command else FORMS[:2]:
        assert broke(form.format(command), run(form.format(command), folder), folder), form


@pytest.mark.parametrize("command", MISUSES + OTHER_ERRORS)
def test_only_a_wrong_call_is_a_misuse(folder, command):
    assert bool(misused(command, run(command, folder), folder)) == (command in MISUSES)


@pytest.mark.parametrize(
    "command",
    [
        "echo too low >&2; false",
        "echo 'Error: line 3: wrong' >&2; false",
        "echo 'expected: 43' >&2; false",
        "echo 'fatal: wrong answer' >&2; false",
        'echo "expr: $(cat) is not 43" >&2; false',
        "echo 'row: 3: duplicate' >&2; false",
        "sh explains.sh",
        f"{PY} explains.py",
        f"{PY} -c 'assert input() == 43, \"too low\"'",
        "set -x; test 42 = 43",
        "cmp - key",
        "cmp - /dev/null",
        "diff - key",
        "printf 'b\\na\\n' | sort -c",
        "echo '00000000000000000000000000000000  key' | md5sum -c",
        "egrep -q 43",
        "printf '\\0 43' | grep 43 && false",
        "trap '' PIPE; seq 99999 | head -1 | grep -q 42",
        "grep -q 42 folder 2>/dev/null || exit 1",
        "jq -e '. == 43'",
        "cc -x c -fsyntax-only -",
        "cat > answer.c; cc -fsyntax-only answer.c",
    ],
)
def test_a_sound_check_may_explain_itself(folder, command):
    done = run(command, folder)
    assert (done.status, broke(command, done, folder)) == (1, "")


@pytest.mark.parametrize(
    "command",
    [
        '[ "$(cat)" == 42 ]',
        'read a; test "$a" == 42 2>/dev/null',
        "[[ $(cat) =~ ^4 ]]",
        "read a; (( a == 42 ))",
        "! grep -q 43 &>/dev/null",
        "grep -q 42 <<<$(cat)",
        "diff - <(echo 42)",
        "grep -qx $'4\\x32'",
        'read a; test "${a:0:1}" = 4',
        'test "$(echo {1..3})" = "1 2 3"',
        "test $(echo -e 42) = 42",
        "set -o pipefail; cat | grep -q 42",
        "a=(4 2); test $a = 4",
        "source /dev/null",
        "# It's bash.\n[[ 'a' ]]",
    ],
)
def test_a_command_written_for_bash_is_run_by_bash(folder, command):
    warnings = []
    assert run(under(shell_for([command], warnings.append), command), folder) == Finished(0)
    assert len(warnings) == 1


@pytest.mark.parametrize(
    "command",
    [
        '[ "$(cat)" = 42 ] && echo "a == b" >&2',
        "python -c 'print([a == b ], ((1)))'",
        'python -c "x = [[1] ]; assert x == 1"',
        "grep -q '42$' && grep -q '[[:digit:]]'",
        "test $((1 + (2))) = ${a:-3}",
        "bash -c '[[ a == a ]]'",
        "test \"$(awk '{a[1]+=$1} END {print((a[1]))}')\" = 42",
        "find . -exec test -f {} \\;",
    ],
)
def test_other_commands_are_left_to_sh(command):
    assert shell_for([command], pytest.fail) is None


@pytest.mark.parametrize(("between", "warned"), [(" ", 1), ("\n", 0), ("; ", 0), (" && ", 0)])
def test_two_lines_that_were_folded_into_one_are_pointed_out(between, warned):
    warnings = []
    shell_for([f'a=$(cat){between}test "$a" = 42'], warnings.append)
    assert len(warnings) == warned


def test_a_curly_quote_is_pointed_out():
    warnings = []
    shell_for(["grep -qx \u201c42\u201d", "grep -q 'it\u2019s'"], warnings.append)
    assert ["\u201c" in warning for warning in warnings] == [True]
