"""The patch of a checked-out pull request: all that differs between a commit and the tree."""

import os
import subprocess
from pathlib import Path

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.patches import Change, Changes
from reason_tree_verifiers.shared.patches.changes import is_left_out
from reason_tree_verifiers.shared.sandbox.folder import files, is_output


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
    """Up to `head`; or with uncommitted changes, and new files that git does not ignore."""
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
            modes.setdefault(path, [b"000000", mode])
    changes = {}
    for path, (was, mode) in modes.items():
        if is_left_out(root, path):
            continue
        if {was, mode} & {b"120000", b"160000"}:
            raise InputError(f"--base: {path} is a link or submodule, which a patch may not change")
        added = was == b"000000"
        old = None if added else _content(root, commit, path)
        if head:
            new = None if mode == b"000000" else _content(root, head, path)
        else:
            new = (root / path).read_bytes() if (root / path).is_file() else None
        changes[path] = Change(old, new, was == b"100755", mode == b"100755")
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


def _content(root: Path, commit: str, path: str) -> bytes:
    return _git(root, "cat-file", "--filters", f"{commit}:./{path}")


def _git(root: Path, *arguments: str, option: str = "base") -> bytes:
    # `git diff` would otherwise refresh the index, which is a write to the user's repository.
    command = ["git", "-c", "diff.autoRefreshIndex=false", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=root, capture_output=True)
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
