"""The patch of a checked-out pull request: all that differs between a commit and the tree."""

import os
import subprocess
from pathlib import Path

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.patches import Change, Changes
from reason_tree_verifiers.shared.patches.changes import is_left_out
from reason_tree_verifiers.shared.sandbox.folder import files, is_output

_ABSENT, _LINK, _SUBMODULE = b"000000", b"120000", b"160000"


def fork_point(root: Path, ref: str, head: str | None = None) -> str:
    """Where the checked-out branch left `ref`, so that later commits on `ref` do not count."""
    return _git(root, "merge-base", "--end-of-options", ref, head or "HEAD").decode().strip()


def commit_of(root: Path, ref: str, option: str) -> str:
    asked = ["rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}"]
    return _git(root, *asked, option=option).decode().strip()


def committed(root: Path, commit: str, path: str) -> bytes | None:
    """A file as that commit has it, if it does."""
    listed = _git(root, "ls-tree", "--name-only", commit, "--", path)
    return _content(root, commit, path) if listed else None


def changes_since(root: Path, commit: str, head: str | None = None) -> Changes:
    """Up to `head`; or with uncommitted changes, and new files that git does not ignore.

    A link to one of the project's files counts as a file with that content.
    """
    options = ["--raw", "-z", "--no-renames", "--no-abbrev", "--relative", "--no-ext-diff"]
    fields = _git(root, "diff", *options, *filter(None, [commit, head]), "--").split(b"\0")
    modes = {
        os.fsdecode(name): facts.lstrip(b":").split()[:2]
        for facts, name in zip(fields[::2], fields[1::2], strict=False)
    }
    others = _git(root, "ls-files", "-z", "--others", "--exclude-standard").split(b"\0")
    for path in set(map(os.fsdecode, others)).intersection([] if head else files(root)):
        if not (root / path).is_symlink() and not is_output(root, path):
            mode = b"100755" if os.access(root / path, os.X_OK) else b""
            modes.setdefault(path, [_ABSENT, mode])
    changes = {}
    for path, (was, mode) in modes.items():
        if is_left_out(root, path):
            continue
        if _SUBMODULE in (was, mode):
            raise InputError(f"--base: {path} is a submodule, which a patch may not change")
        old = _version(root, commit, path, was)
        if head:
            new = _version(root, head, path, mode)
        elif (root / path).is_file() and (root / path).resolve().is_relative_to(root.resolve()):
            new = (root / path).read_bytes()
        else:
            new = None
        changes[path] = Change(old, new, was == b"100755", mode == b"100755")
        if (_LINK, None) in ((was, old), (mode, new)) or (_LINK in (was, mode) and old == new):
            raise InputError(
                f"--base: {path} is a link to a folder, to no file of the project, or to the same "
                "text as before, and no diff of files can show that change. Commit it on its own."
            )
    return {path: change for path, change in changes.items() if change != change.undone()}


def ignored(root: Path, paths: list[str]) -> set[str]:
    """Those of these files that git ignores. Outside a repository, none."""
    options = ["-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    try:
        listed = _git(root, "ls-files", *options)
    except InputError:
        return set()
    names = set(map(os.fsdecode, listed.split(b"\0")))
    folders = tuple(name for name in names if name.endswith("/"))
    return {path for path in paths if path in names or path.startswith(folders)}


def _version(root: Path, commit: str, path: str, mode: bytes) -> bytes | None:
    """A file's content in that commit, or that of the file which a link leads to."""
    if mode != _LINK:
        return None if mode == _ABSENT else _content(root, commit, path)
    asked = os.fsencode(f"{commit}:./{path}\n")
    said = _git(root, "cat-file", "--batch=%(objecttype)", "--follow-symlinks", given=asked)
    kind, _, content = said.partition(b"\n")
    return content[:-1] if kind == b"blob" else None


def _content(root: Path, commit: str, path: str) -> bytes:
    return _git(root, "cat-file", "--filters", f"{commit}:./{path}")


def _git(root: Path, *arguments: str, option: str = "base", given: bytes = b"") -> bytes:
    # `git diff` would otherwise refresh the index, which is a write to the user's repository.
    command = ["git", "-c", "diff.autoRefreshIndex=false", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=root, input=given, capture_output=True)
    except OSError:
        raise InputError("--base needs git; install it, or pass the patch with --answer") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise InputError(
            f"--{option}: {cause or 'that commit and HEAD have no ancestor in common'}. Name a "
            "commit of the project's repository; in a shallow clone, fetch its history first.",
            field=option,
        )
    return done.stdout
