"""Repair: `git apply` and a plain run of pytest judge the claims, and git judges our patches."""

from stress.domains.repair.diffs import FUZZ
from stress.domains.repair.oracle import oracle
from stress.domains.repair.projects import SIZES, near, results

__all__ = ["FUZZ", "SIZES", "near", "oracle", "results"]

EACH, SLICE = 12, 6
