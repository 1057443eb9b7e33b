"""What can be told of a user's shell command: the scripts that it runs, and whether it broke.

A shell gives a missing file or a crash the same status as a "no", and `||` or `|` hides even that.
"""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated

from pydantic import StringConstraints

from reason_tree_verifiers.shared.sandbox import supervisor
from reason_tree_verifiers.shared.sandbox.processes import Finished

MAX_COMMAND = 20_000
Command = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=MAX_COMMAND, pattern=r"^[^\x00]+$")
]

_SCRIPT = re.compile(r".+\.(py|sh|bash|[mc]?js|ts|rb|pl|php|lua|awk|[rR]|go|java|jl|tcl)")
_INTERPRETER = re.compile(r"python[\d.]*|(ba|da|z)?sh|node|ruby|perl|php|lua|source|\.")
_READERS = {"grep", "egrep", "rg", "cat", "head", "tail", "wc", "cmp", "diff", "test", "[", "ls"}
_KEYWORDS = {"", "!", "{", "if", "then", "else", "elif", "while", "do", "exec", "env", "time"}
_RECIPES = {"make": "Makefile", "npm": "package.json", "yarn": "package.json"}

_MISSING = re.compile(
    r": (command )?not found$|: No such file or directory$|: Permission denied$|: Syntax error"
    r"|: (can't|cannot) (open|cd) |: No module named |Cannot find module |No rule to make target"
    r"|Missing script|^ERROR: (file or directory )?not found|no tests ran in|^SyntaxError: "
    r"|^IndentationError: ",
    re.IGNORECASE,
)
_FRAME = re.compile(r"""[ |]+File ".*", line \d+|\s+at .*:\d+\)?$|\S+:\d+:in [`']""")


def scripts(command: str) -> list[str]:
    """The paths that it runs as programs, if they exist. Those that it only reads are left out."""
    found = []
    for words in _simple_commands(command):
        folder, _, program = words[0].rpartition("/")
        if folder and not folder.startswith("/") and not _INTERPRETER.fullmatch(program):
            found.append(words[0])
        found += [_RECIPES[program]] if program in _RECIPES else []
        if program in _READERS:
            continue
        found += [word for word in words if _SCRIPT.fullmatch(word)]
        operands = [word for word in words if not word.startswith("-") or word in ("-c", "-m")]
        for before, word in pairwise(operands):
            if before == "-c":
                found += scripts(word)
            elif before == "-m":
                found += [word.replace(".", "/") + end for end in (".py", "/__main__.py")]
            elif _INTERPRETER.fullmatch(before.rpartition("/")[2]) and not word.startswith("-"):
                found.append(word)
    return list(dict.fromkeys(path.removeprefix("./") for path in found))


def _simple_commands(command: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(command[:MAX_COMMAND], posix=True, punctuation_chars="();|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r<>", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # The shell will say what is wrong with the quotes.
        return
    words: list[str] = []
    for token in [*tokens, ";"]:
        if token and not token.strip("();|&\n"):
            yield from [words] if words else []
            words = []
        elif "$(" in token:
            yield from _simple_commands(token.rpartition("$(")[2])
        elif words or not (token in _KEYWORDS or "=" in token):
            words.append(token.partition("::")[0])


def missing(run: Finished) -> str:
    """The line in which it says that a program, file or module is not there; or nothing."""
    return next((line[:200] for line in _said(run) if _MISSING.search(line)), "")


def broke(command: str, run: Finished) -> str:
    """Why its status is no verdict; or nothing. Of exceptions, only a failed assertion is one."""
    if run.status not in (0, 1):
        return ending(run)
    if absent := missing(run):
        return f"it says: {absent}"
    lines = _said(run)
    frames = [at for at, line in enumerate(lines) if _FRAME.match(line)]
    # A lone program that exits 0 has only logged an exception.
    if not frames or not (run.status or re.search(r"[|;\n]|sh\b", command)):
        return ""
    # Python names the exception after the frames, and the others before.
    near = lines[frames[-1] :] if 'File "' in lines[frames[-1]] else lines
    if any("AssertionError" in line for line in near):
        return ""
    named = (line for line in near if re.search(r"^\S*(Error|Exception)\b", line))
    return f"it crashed: {next(named, lines[-1]).strip()[:200]}"


def ending(run: Finished) -> str:
    if run.status is None:
        return "it ran out of time"
    if run.status == supervisor.OVER_LIMIT:
        return "it met the limit on memory or processes"
    said = last_line(run.errors) or last_line(run.output)
    return f"it exited with status {run.status}: {said[:200]}".rstrip(": ")


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()


def _said(run: Finished) -> list[str]:
    """What a command that succeeds prints on standard output is its own business."""
    text = run.errors if run.status == 0 else f"{run.output}\n{run.errors}"
    return re.sub(r"\x1b\[[\d;]*m", "", text).strip().splitlines()
