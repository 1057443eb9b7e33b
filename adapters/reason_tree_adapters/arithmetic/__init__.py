"""The arithmetic domain."""

from reason_tree.contract import Budget, Candidate, Domain, Finding, Run, Text
from reason_tree_adapters.arithmetic.adapter import Arithmetic, Numbers, Step, expression
from reason_tree_adapters.arithmetic.expressions import read_answer
from reason_tree_adapters.arithmetic.hands import Options, interpret, warn_if_countdown
from reason_tree_adapters.arithmetic.read import cases, read_answered, read_hands
from reason_tree_verifiers.arithmetic.problem import Hand


def conclude(run: Run[Hand], finding: Finding[Numbers, Step]) -> Candidate | None:
    if finding.kind == "goal":
        return Candidate({"expression": expression(run.problem, finding.best.actions)}, {})
    if finding.kind == "stopped":
        return None
    warn_if_countdown(run)
    return Candidate(None, {})


def question(run: Run[Hand]) -> str:
    hand = run.problem
    return (
        f"Make {hand.target} from the numbers {' '.join(map(str, hand.numbers))}, using each "
        f"{'at most' if hand.subset else 'exactly'} once. The answer is one expression, with "
        "only these numbers, + - * / and brackets."
    )


domain = Domain(
    name="arithmetic",
    summary='Make a target from up to six numbers. INPUT is "3 3 8 8", or a file of such hands.',
    problem=Hand,
    options=Options,
    read=read_hands,
    read_answered=read_answered,
    interpret=interpret,
    adapter=lambda run: Arithmetic(run.problem.target, run.problem.subset, run.problem.negation),
    conclude=conclude,
    judge=read_answer,
    question=question,
    strategy="dfs",
    budget=Budget(nodes=5_000_000),
    picture=lambda _, node: [Text("  ".join(node.state), "Numbers left", "code")] if node else [],
    examples=lambda folder: [Hand(numbers=(3, 3, 8, 8)), Hand(numbers=(1, 1, 1, 1))],
    cases=cases,
    grade=lambda result, solvable: result.outcome == ("solved" if solvable else "no_solution"),
)
