"""A guess about input is made once, and the saved problem holds it."""

from reason_tree import check, solve, verify
from reason_tree.contract import Domain, Problem, Verifier
from toys import Counting, count_up


class Numeral(Problem):
    digits: str
    base: int | None = None


class Counter(Counting):
    def state(self, numeral):
        return 1, int(numeral.digits, numeral.base)


def guessing(base):
    def interpret(run):
        return run.problem.model_copy(update={"base": run.problem.base or base})

    def recount(numeral, *evidence):
        return count_up(int(numeral.digits, numeral.base), *evidence)

    return Domain(
        name="numeral",
        problem=Numeral,
        interpret=interpret,
        adapter=lambda run: Counter(),
        verifier=Verifier("numeral", Numeral, recount),
    )


def test_the_guess_is_searched_verified_and_saved():
    result = solve(guessing(2), {"digits": "10"})
    assert (result.problem["base"], result.claim) == (2, "It makes 2.")
    assert check(guessing(2), {"digits": "10"}, "double").outcome == "solved"


def test_a_better_reader_does_not_change_what_a_result_means():
    assert verify(solve(guessing(2), {"digits": "10"}), domain=guessing(10)).claim == "It makes 2."
