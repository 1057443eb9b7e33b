"""Changes to a project's files: read from a diff that applies exactly, and written to a folder."""

from reason_tree_verifiers.shared.patches.applying import apply_exactly
from reason_tree_verifiers.shared.patches.changes import Change, Changes
from reason_tree_verifiers.shared.patches.old.applying import apply
from reason_tree_verifiers.shared.patches.old.render import render
from reason_tree_verifiers.shared.patches.writing import write, write_apart

__all__ = ["Change", "Changes", "apply", "apply_exactly", "render", "write", "write_apart"]
