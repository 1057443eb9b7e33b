"""Probability bounds, checked in exact arithmetic and without a solver."""

from reason_tree.contract import Verifier
from reason_tree_verifiers.probability.problem import ProbabilityProblem
from reason_tree_verifiers.probability.verify import verify

verifier = Verifier(name="probability", problem=ProbabilityProblem, verify=verify)
