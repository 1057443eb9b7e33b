"""What can be told of a user's shell command: the scripts that it runs, and whether it broke.

A shell gives a missing file or a crash the same status as a "no", and `if`, `||` or `|` hides even
that. So errors are recognised by what is printed. A check may print its own reasons there too.
"""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

from pydantic import StringConstraints

from reason_tree_verifiers.shared.sandbox import supervisor
from reason_tree_verifiers.shared.sandbox.processes import Finished

MAX_COMMAND = 20_000
Command = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=MAX_COMMAND, pattern=r"^[^\x00]+$")
]
Shell = Literal["sh", "bash"]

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
_SHELL = re.compile(r"(\S*/)?(ba|da|z|k|a)?sh:(( -c:)? line | ?)\d+: |(\S*/)?bash: ")
_SCRIPT_LINE = re.compile(r"(\S+): (line )?\d+: ")
_COMPILER = re.compile(r"([^\s:]+):\d+:(\d+:)? (fatal )?error\b")
_MISUSE = re.compile(
    r"^usage: |^Try .* --help.? for more|: Is a directory$|Could not find or load main class"
    r"|^\S+: (error: )?(invalid|illegal|unknown|unrecogni[sz]ed) (option|argument|predicate)"
    r"|^(\S*/)?[ef]?grep: (unmatched|invalid|trailing|missing|conflicting|character class|.*brace)"
    r"|^(\S*/)?sed: (-e expression|file \S+ line|1: \")|^(\S*/)?[gmn]?awk: .*(syntax|line \d+: )"
    r"|^jq: \d+ compile error|^jq: error: |^\(standard_in\) \d+: |^expr: syntax error"
    r"|^(\S*/)?(test|\[): .*(expected|missing|extra argument)|^git: .* is not a git command"
    r"|^(syntax error|Can't|Undefined subroutine|Unmatched|Illegal) .*at \S+ line \d+"
    r"|^(Error: in prepare|Parse error near line \d+|PHP Parse error|\S+:\d+: syntax error)"
    r"|^\S+: (line )?\d+: (\[\[?|test|\(\(): |^environment: line \d+: |\*\*\* .* Stop\.$",
    re.IGNORECASE,
)
"""How programs say that they were called wrongly."""
_TOOL = re.compile(
    r"(\S*/)?([ef]?grep|zgrep|rg|sed|[gmn]?awk|jq|yq|expr|test|\[|printf|cat|zcat|cut|tr|sort|uniq"
    r"|head|tail|wc|find|xargs|ls|stat|date|seq|cmp|diff|comm|join|paste|tee|od|xxd|base64|bc|dc"
    r"|cp|mv|rm|ln|mkdir|touch|chmod|readlink|realpath|du|df|env|timeout|sleep|kill|ps|pgrep|tar"
    r"|gzip|unzip|iconv|(md5|sha\d+)sum|curl|wget|psql|go|fatal|parse error|regex parse error)"
    r"(: |:$)|Runtime error \(func|Error: (unable to open database|stepping)|ERROR:  "
)
"""Common tools, which print nothing on standard error unless something went wrong..."""
_HARMLESS = re.compile(
    r": (warning|note): |Broken pipe|write error|binary file .*matches|^cmp: EOF on |: disorder: "
    r"|^curl: \(22\)|^go: downloading|^tar: Removing leading| (Terminated|Killed)\b",
    re.IGNORECASE,
)
"""...apart from these notices, and these ways of saying no."""


def under(shell: Shell | None, command: str) -> str:
    """What to give /bin/sh, so that `shell` runs the command."""
    return f"exec bash -c {shlex.quote(command)}" if shell == "bash" else command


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


def misused(command: str, run: Finished, folder: Path) -> str:
    """The line in which the shell or a tool says that the command itself is wrong; or nothing."""
    sources = _sources(command, folder)
    for line in _complaints(run, sources):
        at = _SCRIPT_LINE.match(line)
        if _SHELL.match(line) or _MISUSE.search(line) or (at and _is_shell(at[1], sources)):
            return line[:200]
    # An undefined name is the command's own slip, unless code that it called raised the error.
    slip = re.search(r'File "(.*)", line \d+.*\n(?:    .*\n)*(NameError: .*)', run.errors)
    own = {"<string>", "<stdin>", *map(os.path.basename, sources)}
    return slip[2][:200] if slip and os.path.basename(slip[1]) in own else ""


def broke(command: str, run: Finished, folder: Path) -> str:
    """Why its status is no verdict; or nothing. Its scripts are looked for in `folder`."""
    if run.status not in (0, 1):
        return ending(run)
    sources = _sources(command, folder)
    if said := missing(run) or misused(command, run, folder):
        return f"it says: {said}"
    for line in _complaints(run, sources):
        if _TOOL.match(line) or _fails_to_compile(command, line):
            return f"it says: {line[:200]}"
    for name, text in sources.items():
        if _is_shell(name, sources) and re.search(r"^[^#\n]+\r$", text, re.MULTILINE):
            return f"{name} has Windows line ends, which the shell reads as part of each line"
    compound = re.search(r"[|;\n`]|\$\(|^! |sh\b", command)
    if run.status == 0 and not compound and not any(_is_shell(name, sources) for name in sources):
        return ""  # A lone program that exits 0 has only logged an exception.
    return _crash(_said(run))


def _fails_to_compile(command: str, line: str) -> bool:
    """A file that the command writes first may hold the answer, and then the error is a verdict."""
    if not (error := _COMPILER.match(line)):
        return False
    return error[1] in command and not re.search(rf"(>|tee) *{re.escape(error[1])}", command)


def _crash(lines: list[str]) -> str:
    """Of exceptions, only a failed assertion is a verdict."""
    if not (frames := [at for at, line in enumerate(lines) if _FRAME.match(line)]):
        return ""
    # Python names the exception after the frames, and the others before.
    near = lines[frames[-1] :] if 'File "' in lines[frames[-1]] else lines
    if any("AssertionError" in line for line in near):
        return ""
    named = (line for line in near if re.search(r"^\S*(Error|Exception)\b", line))
    return f"it crashed: {next(named, lines[-1]).strip()[:200]}"


def _sources(command: str, folder: Path) -> dict[str, str]:
    """The start of each script that it runs; and, with no name, the command."""
    sources = {"": command}
    for name in scripts(command):
        if os.path.isfile(folder / name) and os.access(folder / name, os.R_OK):
            with open(folder / name, "rb") as script:
                sources[name] = script.read(10 * MAX_COMMAND).decode(errors="replace")
    return sources


def _is_shell(path: str, sources: dict[str, str]) -> bool:
    name = path.removeprefix("./")
    by_shell = name and re.search(rf"\b(ba|da)?sh (-\w+ )*(\./)?{re.escape(name)}", sources[""])
    shebang = name and re.match(r"#!.*\b(ba|da)?sh\b", sources.get(name, ""))
    return bool(name.endswith((".sh", ".bash")) or by_shell or shebang)


def _complaints(run: Finished, sources: dict[str, str]) -> Iterator[str]:
    """Lines of standard error, less notices and what the check's author wrote, as `diff: {x}`."""
    written = "\n".join(sources.values())
    merged = run.output if "2>&1" in written else ""
    for line in dict.fromkeys(_plain(f"{run.errors}\n{merged}")):
        label = _TOOL.match(line) and re.match(r"([^:]+): ?(\w*)", line)
        own = label and rf"[\s\"'`]{re.escape(label[1])}: ?({label[2] or '$'}|[$%{{\"'])"
        if not (_HARMLESS.search(line) or (own and re.search(own, written))):
            yield line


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
    return _plain(run.errors if run.status == 0 else f"{run.output}\n{run.errors}")


def _plain(text: str) -> list[str]:
    return re.sub(r"\x1b\[[\d;]*m", "", text).strip().splitlines()
