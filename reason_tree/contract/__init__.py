"""Everything that a domain's adapter and verifier need. The built-in ones import nothing else."""

from reason_tree.contract.adapter import Adapter, Check, Status, Stop
from reason_tree.contract.domain import TRY_ALL, Candidate, Case, Domain, Rejection, Run
from reason_tree.contract.errors import InputError, did_you_mean, require_extra
from reason_tree.contract.extras import (
    CostExtras,
    GameExtras,
    GeneralExtras,
    ProposalExtras,
    SlowStepExtras,
)
from reason_tree.contract.finding import Branch, Finding, Node, Proof
from reason_tree.contract.learning import RestartExtras, SolverExtras
from reason_tree.contract.model import Model, ModelError
from reason_tree.contract.objective import Objective
from reason_tree.contract.pictures import Bars, Grid, Picture, Span, Table, Text
from reason_tree.contract.problem import File, Problem, Record
from reason_tree.contract.reading import (
    parse_yaml,
    read_bytes,
    read_problem,
    read_text,
    validate,
    warn,
)
from reason_tree.contract.result import Budget, Reason, Result, TreeNode
from reason_tree.contract.search_space import SearchSpace
from reason_tree.contract.verdict import (
    CouldNotRun,
    Gap,
    NoSolution,
    Refuted,
    Rejected,
    Solved,
    Verdict,
    Verifier,
)
from reason_tree.contract.writing import write_whole

__all__ = [
    "TRY_ALL",
    "Adapter",
    "Bars",
    "Branch",
    "Budget",
    "Candidate",
    "Case",
    "Check",
    "CostExtras",
    "CouldNotRun",
    "Domain",
    "File",
    "Finding",
    "GameExtras",
    "Gap",
    "GeneralExtras",
    "Grid",
    "InputError",
    "Model",
    "ModelError",
    "NoSolution",
    "Node",
    "Objective",
    "Picture",
    "Problem",
    "Proof",
    "ProposalExtras",
    "Reason",
    "Record",
    "Refuted",
    "Rejected",
    "Rejection",
    "RestartExtras",
    "Result",
    "Run",
    "SearchSpace",
    "SlowStepExtras",
    "Solved",
    "SolverExtras",
    "Span",
    "Status",
    "Stop",
    "Table",
    "Text",
    "TreeNode",
    "Verdict",
    "Verifier",
    "did_you_mean",
    "parse_yaml",
    "read_bytes",
    "read_problem",
    "read_text",
    "require_extra",
    "validate",
    "warn",
    "write_whole",
]
