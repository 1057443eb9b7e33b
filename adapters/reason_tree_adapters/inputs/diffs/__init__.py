"""Diffs in, as people and models write them; diffs out, as `git apply` takes them."""

from reason_tree_adapters.inputs.diffs.fitting import read_diff
from reason_tree_adapters.inputs.diffs.writing import write_diff

__all__ = ["read_diff", "write_diff"]
