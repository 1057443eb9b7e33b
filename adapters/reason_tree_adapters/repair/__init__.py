"""Search for a patch that makes a Python project's failing tests pass."""

from reason_tree.contract import Budget, Domain
from reason_tree_adapters.repair.adapter import open_adapter
from reason_tree_adapters.repair.cases import cases, examples, grade
from reason_tree_adapters.repair.concluding import act, conclude, judge
from reason_tree_adapters.repair.pictures import picture
from reason_tree_adapters.repair.reading import Options, read
from reason_tree_verifiers.repair.problem import RepairProblem

domain = Domain(
    name="repair",
    summary="A patch that makes a Python project's failing tests pass, or a verdict on one. "
    "INPUT is the project's folder.",
    problem=RepairProblem,
    options=Options,
    read=read,
    adapter=open_adapter,
    conclude=conclude,
    judge=judge,
    budget=Budget(seconds=600),
    picture=picture,
    act=act,
    examples=examples,
    cases=cases,
    grade=grade,
)
