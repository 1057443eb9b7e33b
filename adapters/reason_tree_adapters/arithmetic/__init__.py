"""The arithmetic domain."""

from reason_tree.contract import (
    Budget,
    Candidate,
    Domain,
    Finding,
    InputError,
    Picture,
    Result,
    Run,
    Text,
    TreeNode,
)
from reason_tree_adapters.arithmetic import hands
from reason_tree_adapters.arithmetic.adapter import Arithmetic, Numbers, Step, expression
from reason_tree_verifiers.arithmetic import expression as reader
from reason_tree_verifiers.arithmetic.verify import Hand


def conclude(run: Run[Hand], finding: Finding[Numbers, Step]) -> Candidate | None:
    if finding.kind == "goal":
        return Candidate({"expression": expression(run.problem, finding.best.actions)}, {})
    return Candidate(None, {}) if finding.kind == "exhausted" else None


def judge(run: Run[Hand], answer: str) -> Candidate:
    try:
        reader.read(answer)
    except reader.ExpressionError as error:
        message = f"--answer: {error}. An answer is one expression, such as (1 + 2) * 8"
        raise InputError(message, field="answer") from None
    return Candidate({"expression": reader.bare(reader.tidy(answer), run.problem.target)}, {})


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    return [Text("  ".join(node.state), "Numbers left", "code")] if node else []


domain = Domain(
    name="arithmetic",
    summary='Make a target from up to six numbers. INPUT is "3 3 8 8", or a file of such hands.',
    problem=Hand,
    options=hands.Options,
    read=hands.read,
    adapter=lambda run: Arithmetic(run.problem.target),
    conclude=conclude,
    judge=judge,
    strategy="dfs",
    budget=Budget(nodes=5_000_000),
    picture=picture,
    examples=lambda folder: [Hand(numbers=(3, 3, 8, 8)), Hand(numbers=(1, 1, 1, 1))],
    cases=hands.cases,
    grade=lambda result, solvable: result.outcome == ("solved" if solvable else "no_solution"),
)
