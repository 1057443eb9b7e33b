"""Diffs in, as git, `diff -u` and models write them; diffs out, as `git apply` takes them."""

from reason_tree_verifiers.shared.patches.applying import apply
from reason_tree_verifiers.shared.patches.changes import Change, Changes, render
from reason_tree_verifiers.shared.patches.writing import write, write_apart

__all__ = ["Change", "Changes", "apply", "render", "write", "write_apart"]
