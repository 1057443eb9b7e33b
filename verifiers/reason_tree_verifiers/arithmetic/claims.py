"""The wording of arithmetic's claims."""

from collections.abc import Iterable

from reason_tree.contract import NoSolution, Refuted, Solved
from reason_tree_verifiers.arithmetic.problem import Hand


def solved(hand: Hand, expression: str) -> Solved:
    return Solved(
        f"{expression} uses each of {spaced(hand.numbers)} once, and equals exactly {hand.target}.",
        text=expression if "=" in expression else f"{expression} = {hand.target}",
    )


def refuted(hand: Hand, expression: str, why: str) -> Refuted:
    return Refuted(f"{expression} does not make {hand.target} from {spaced(hand.numbers)}: {why}.")


def no_solution(hand: Hand) -> NoSolution:
    uses = f"uses each of {spaced(hand.numbers)} once"
    return NoSolution(f"No expression over + - * / that {uses} equals {hand.target}.")


def spaced(numbers: Iterable[object]) -> str:
    return " ".join(map(str, numbers))
