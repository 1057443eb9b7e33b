"""Give a copy the checkout's git history, in a repository of its own.

It borrows the original's objects, which git only reads. Of the configuration it takes a short list
of keys, so it has no hooks, helpers or credentials.
"""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from reason_tree.contract import InputError

_KEYS = (
    r"^(core\.(repositoryformatversion|filemode|autocrlf|eol|ignorecase|symlinks)"
    r"|extensions\.objectformat|user\.(name|email)|init\.defaultbranch|remote\..*\.url)$"
)
_CREDENTIALS = re.compile(r"(?<=://).*@|\?.*")
_WITHOUT_CONFIGURATION = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


@dataclass(frozen=True)
class Repository:
    top: Path
    """The top of the checkout, which may be above the project."""
    files: dict[str, bytes]
    """What goes in a copy's `.git`."""
    identity: bytes
    """The user's name and default branch, for tests that make repositories of their own."""

    @staticmethod
    def around(project: Path) -> "Repository | None":
        asked = ["--show-toplevel", "--absolute-git-dir", "--git-common-dir"]
        places = _git(project, "rev-parse", *asked).splitlines()
        if len(places) != len(asked):
            return None
        top, own, common = ((project / place).resolve() for place in places)
        if not project.is_relative_to(top):
            return None
        branch = _git(project, "symbolic-ref", "-q", "HEAD")
        entries = _git(project, "config", "-z", "--get-regexp", _KEYS).split("\0")[:-1]
        personal = [entry for entry in entries if entry.startswith(("user.", "init."))]
        texts = {
            "HEAD": f"ref: {branch}" if branch else _git(project, "rev-parse", "HEAD"),
            "packed-refs": _git(project, "for-each-ref", "--format=%(objectname) %(refname)"),
            "objects/info/alternates": f"{common / 'objects'}\n",
            "config": "".join(map(_setting, entries)),
        }
        files = {name: os.fsencode(text) for name, text in texts.items()}
        kept = [(common, "shallow"), (common, "info/exclude"), (own, "index")]
        kept += [(own, path.name) for path in own.glob("sharedindex.*")]
        files |= {name: (at / name).read_bytes() for at, name in kept if (at / name).is_file()}
        return Repository(top, files, os.fsencode("".join(map(_setting, personal))))

    def write(self, top: Path, home: Path, commit: str | None) -> None:
        """With `commit`, HEAD and the index are set back to it."""
        for folder in ("refs/heads", "refs/tags", "objects/info", "objects/pack", "info"):
            (top / ".git" / folder).mkdir(parents=True)
        for name, content in self.files.items():
            (top / ".git" / name).write_bytes(content)
        (home / ".gitconfig").write_bytes(self.identity)
        if commit:
            variables = {"PATH": os.pathsep.join(os.get_exec_path()), **_WITHOUT_CONFIGURATION}
            _git(top, "reset", "-q", commit, "--", variables=variables)


def export(root: Path, commit: str, target: Path) -> Path:
    """Check out the project's files at a commit, under `target`. Returns their folder."""
    target.mkdir()
    tree, variables = target / "tree", {**os.environ, "GIT_INDEX_FILE": str(target / "index")}
    settings = ["core.fsmonitor=false", "core.splitIndex=false", f"core.hooksPath={os.devnull}"]
    git = ["git", *(word for each in settings for word in ("-c", each))]
    for step in (["read-tree", commit], ["checkout-index", "--all", f"--prefix={tree}/"]):
        done = subprocess.run([*git, *step], cwd=root, env=variables, capture_output=True)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()
            raise InputError(f"--head: cannot check out {commit}: {cause}", "cannot_copy")
    project = tree / _git(root, "rev-parse", "--show-prefix").removesuffix("\n")
    project.mkdir(parents=True, exist_ok=True)
    return project


def _setting(entry: str) -> str:
    """One entry of `git config -z`, as a configuration file has it."""
    key, _, value = entry.partition("\n")
    section, *middle, name = key.split(".")
    subsection = f" {_quoted('.'.join(middle))}" if middle else ""
    value = _CREDENTIALS.sub("", value) if name == "url" else value
    return f"[{section}{subsection}]\n\t{name} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", " ") + '"'


def _git(folder: Path, *arguments: str, variables: dict[str, str] | None = None) -> str:
    """Its output; empty if it fails, as it does outside a repository."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=variables, capture_output=True)
    except OSError:
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout)
