"""From the search's proofs to the verifier's plans."""

import math
from collections.abc import Sequence
from functools import cache

from reason_tree.contract import Proof
from reason_tree_adapters.chess.gain import CLAIM
from reason_tree_verifiers.chess.certificate import Plan


def plan_of(proof: Proof[str], plies: float = math.inf) -> Plan:
    """Equal steps are written once. Only the first `plies` moves of each line are kept."""
    steps: dict[tuple[tuple[str, int], ...], int] = {}
    written: dict[tuple[Proof[str], float], int] = {}

    def write(node: Proof[str], left: float) -> int:
        if (node, left) not in written:
            branches = node.branches if left > 0 else []
            step = tuple(sorted((move, write(below, left - 1)) for move, below in branches))
            written[node, left] = steps.setdefault(step, len(steps))
        return written[node, left]

    last = write(proof, plies)
    return [{move: last - later for move, later in step} for step in reversed(steps)]


def defence_of(refutation: Proof[str], horizon: int | None) -> Plan:
    """The verifier tries the attacker's last moves by itself."""
    assert horizon is not None
    return plan_of(refutation, horizon - 1)


def gain_plan(proof: Proof[str], won: bool) -> Plan:
    """The verifier tests claims by itself. So an attack ends at one, and a defence omits them.

    An attack starts with the first move, and a defence after it.
    """

    @cache
    def trimmed(node: Proof[str]) -> Proof[str]:
        branches = [(move, trimmed(below)) for move, below in node.branches if CLAIM not in move]
        claims = [move.removesuffix(CLAIM) for move, _ in node.branches if won and CLAIM in move]
        return Proof(branches + [(move, Proof()) for move in claims])

    root = trimmed(proof)
    return plan_of(root if won or not root.branches else root.branches[0][1])


def longest_line(plan: Plan, expected: Sequence[str] = ()) -> list[str]:
    """It follows the `expected` moves for as long as the plan has them."""
    lengths = [0] * len(plan)
    for number in reversed(range(len(plan))):
        lengths[number] = max((1 + lengths[later] for later in plan[number].values()), default=0)
    line: list[str] = []
    step = plan[0]
    for move in expected:
        if move not in step:
            break
        line.append(move)
        step = plan[step[move]]
    while step:
        move, later = max(step.items(), key=lambda branch: lengths[branch[1]])
        line.append(move)
        step = plan[later]
    return line
