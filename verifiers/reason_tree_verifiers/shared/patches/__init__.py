"""Changes to a project's files: read from a diff that applies exactly, and written to a folder."""

from reason_tree_verifiers.shared.patches.applying import apply_exactly
from reason_tree_verifiers.shared.patches.changes import Change, Changes
from reason_tree_verifiers.shared.patches.writing import write, write_apart

__all__ = ["Change", "Changes", "apply_exactly", "write", "write_apart"]
