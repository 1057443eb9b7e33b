"""Verify meeting times by plain interval arithmetic."""

from reason_tree.contract import Verifier
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.schedule.verdicts import verify

verifier = Verifier(name="schedule", problem=Schedule, verify=verify)
