"""Tell which shell a user's commands were written for, and warn of slips that raise no error."""

import re
import shutil
from collections.abc import Callable, Iterable

from reason_tree_verifiers.shared.sandbox.shell import Shell

_QUOTED = re.compile(r"""(?<!\S)#[^\n]*|\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_BASH = re.compile(
    r"(?:\[|\btest) [^]|;&\n]{1,200}? (==) |(\[\[) |(&>|\|&|<<<|[<>]\(|\$'|\$\[)|(?<![$(])(\(\()"
    r"|(\$\{(?:!|\w+(?:[,^/[]|:[\d ])))|(\{\w+\.\.\w+\}|(?<!\$)\{[\w./-]*,[\w./,-]*\})"
    r"|\b(echo -n?e|read -r?[andst]|pipefail|PIPESTATUS|RANDOM|BASH_\w+)\b|\b(\w+(?:=\(|\+=))"
    r"|(?:^|[;&|(]|\b(?:then|do|if)) *(source|declare|let|mapfile|shopt|function) ",
    re.MULTILINE,
)
_SET_AND_READ = re.compile(
    r"""(?:^|[;&|] *)(\w+)=(?:"[^"]*"|\$\([^()]*\)|[\w./-]+) +(?!\w+=)[^;&|'\n]*\$\{?\1\b"""
)
"""As in `a=$(cat) test "$a" = 42`, which is what YAML makes of two lines when it folds them."""


def shell_for(commands: Iterable[str], warn: Callable[[str], None]) -> Shell | None:
    """bash, if any command has its syntax. Other shells refuse that, or misread it in silence."""
    shell: Shell | None = None
    for command in commands:
        bare = _QUOTED.sub(_emptied, command)
        if odd := re.search("[\u2018\u2019\u201c\u201d\u2013\u2014\xa0]", bare):
            warn(f"The shell takes {odd[0]!r} in `{command[:80]}` for a letter. Type a plain one.")
        if joined := _SET_AND_READ.search(command):
            fix = "Put `;` after it or, in YAML, write `|` before a command of several lines"
            warn(f"`{joined[1]}` is read by the command that sets it, so it is not set yet. {fix}.")
        if not shell and (found := _BASH.search(bare)) and shutil.which("bash"):
            shell, syntax = "bash", found[found.lastindex or 0]
            warn(
                f"`{syntax}` is bash's syntax, so bash was used. `shell: sh` or `bash` says which."
            )
    return shell


def _emptied(quoted: re.Match[str]) -> str:
    """Comments and quoted text are not shell syntax, apart from expansions in double quotes."""
    text = quoted[0]
    if text[0] == '"' and re.search(r"\$[({]", text):
        return re.sub(r"'[^']*'", "''", text)
    return "''" if text[0] == "'" else "_"
