"""Search for a patch that makes a Python project's failing tests pass."""

from reason_tree.contract import Budget, Domain
from reason_tree_adapters.repair.adapter import open_adapter
from reason_tree_adapters.repair.cases import cases, examples, grade
from reason_tree_adapters.repair.conclude import act, conclude, read_answer
from reason_tree_adapters.repair.pictures import picture
from reason_tree_adapters.repair.read import RepairOptions, read
from reason_tree_verifiers.repair.problem import RepairProblem

domain = Domain(
    name="repair",
    summary="A patch that makes a Python project's failing tests pass, or a verdict on one. "
    "INPUT is the project's folder.",
    problem=RepairProblem,
    options=RepairOptions,
    read=read,
    adapter=open_adapter,
    conclude=conclude,
    judge=read_answer,
    budget=Budget(seconds=600),
    picture=picture,
    act=act,
    examples=examples,
    cases=cases,
    grade=grade,
)
