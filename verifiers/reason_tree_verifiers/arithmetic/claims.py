"""The wording of arithmetic's claims."""

from collections.abc import Iterable

from reason_tree.contract import NoSolution, Refuted, Solved
from reason_tree_verifiers.arithmetic.problem import Hand


def solved(hand: Hand, expression: str) -> Solved:
    return Solved(
        f"{expression} {_uses(hand)}, and equals exactly {hand.target}.",
        text=expression if "=" in expression else f"{expression} = {hand.target}",
    )


def refuted(hand: Hand, expression: str, why: str) -> Refuted:
    return Refuted(f"{expression} does not make {hand.target} from {spaced(hand.numbers)}: {why}.")


def no_solution(hand: Hand) -> NoSolution:
    signs = "+ - * / and negation" if hand.negation else "+ - * /"
    return NoSolution(f"No expression over {signs} that {_uses(hand)} equals {hand.target}.")


def _uses(hand: Hand) -> str:
    if hand.subset:
        return f"uses only {spaced(hand.numbers)}, each at most once"
    return f"uses each of {spaced(hand.numbers)} once"


def spaced(numbers: Iterable[object]) -> str:
    return " ".join(map(str, numbers))
