"""The generic verifier, against honest, spoiled and hand-made certificates."""

import anyio
import pytest

from reason_tree import check, solve, verify
from reason_tree.contract import Check, Domain, Problem, Record, Status, Stop
from reason_tree.run.controller import verifier_of
from reason_tree.run.domains import as_domain
from toys import Counting, Endless, Nim

BASIS = "By the adapter's own rules, "


class Maze:
    """A game as a table of moves. `win` passes, `lose` fails, and capitals are their turns."""

    exhaustive = True

    def __init__(self, moves, **extras):
        self.moves = moves
        vars(self).update(extras)

    def state(self, start):
        return start

    def actions(self, at):
        return self.moves.get(at, "").split()

    def transition(self, at, to):
        return to

    def check(self, at):
        return {"win": Check(Status.PASS), "lose": Check(Status.FAIL, note="lost")}.get(at, Check())

    def stop(self, at, check):
        return Stop.SUBMIT if at == "hunch" else Stop.usual(check)

    def key(self, at):
        return at


def game(moves, **extras):
    return Maze(moves, our_turn=str.islower, **extras)


def said(adapter, line, replies=None, start="a"):
    replay = verifier_of(as_domain(adapter, str, "replay"))
    answer = None if line is None else {"actions": line.split()}

    async def run():
        with anyio.fail_after(20):
            return await replay.verify(start, answer, {"replies": replies} if replies else {})

    verdict = anyio.run(run)
    words = getattr(verdict, "claim", None) or verdict.code
    return f"{type(verdict).__name__}: {words.replace(BASIS, '~ ')}"


LINE = {"a": "b lose", "b": "win a", "lose": "win"}
RING = {"a": "b", "b": "a c", "c": "b"}
DIAMOND = {"a": "c b", "b": "c", "c": "d", "d": "win"}


@pytest.mark.parametrize(
    ("maze", "line", "verdict"),
    [
        (Maze(LINE), "b win", "Solved: ~ the goal is reached in 2 actions: b, win."),
        (Maze({"a": "win"}), "win", "Solved: ~ the goal is reached in 1 action: win."),
        (Maze(LINE), "", "Refuted: ~ doing nothing fails: it does not end at the goal."),
        (Maze(LINE), "lose", "Refuted: ~ lose fails: lost."),
        (Maze(LINE), "lose win", "Refuted: ~ lose, win fails: action 2, win, is not available"),
        (Maze(LINE, horizon=1), "b win", "Refuted: ~ b, win fails: action 2"),
        (Maze(LINE, horizon=2), "b win", "Solved"),
        (Maze(LINE, exhaustive=False), "b win", "Solved"),
        (Maze(LINE, exhaustive=False), "win", "Rejected: unlisted_action"),
        (Maze(LINE, describe=lambda at, to: "go"), "go", "Rejected: ambiguous_action"),
        (Maze({"a": "win win"}), "win", "Solved"),
        (Maze(LINE), None, "Rejected: contradicted"),
        (Maze({"a": "hunch"}), None, "Rejected: contradicted"),
        (Maze({"a": "hunch"}), "hunch", "Refuted"),
        (Maze(LINE, stop=lambda at, check: Stop.EXPAND), None, "Rejected: contradicted"),
        (Maze(RING), None, "NoSolution: ~ the goal cannot be reached."),
        (Maze({"a": "win b", "b": "b"}), None, "Rejected"),
        (Maze({"a": "win lose"}, key=None), None, "Rejected"),
        (Maze(LINE, horizon=1), None, "NoSolution: ~ the goal cannot be reached within 1 action."),
        (Maze(DIAMOND, horizon=2), None, "NoSolution"),
        (Maze(DIAMOND, horizon=3), None, "Rejected"),
        (Maze(RING, exhaustive=False), None, "CouldNotRun: not_exhaustive"),
        (Maze(LINE, calls_model=True), "b win", "CouldNotRun: calls_model"),
    ],
)
def test_one_agent(maze, line, verdict):
    assert said(maze, line).startswith(verdict)


FORK = {"a": "B C", "B": "d e", "C": "win lose", "d": "win", "e": "win"}
WIN = [{"B": 1}, {"d": 2, "e": 2}, {"win": 3}, {}]
LOST = {"a": "B C", "B": "win lose", "C": "a win"}
DEFENCE = [{"B": 1, "C": 2}, {"lose": 3}, {"a": 0}, {}]
SHORT = {"a": "B", "B": "c win", "c": "D E"}


@pytest.mark.parametrize(
    ("maze", "line", "replies", "verdict"),
    [
        (game(FORK), "B e win", WIN, "Solved: ~ the goal is forced against every reply; one line"),
        (game(FORK, key=None), "B d win", WIN, "Solved"),
        (game(FORK, exhaustive=False), "B d win", WIN, "CouldNotRun"),
        (game(FORK), "B d win", None, "Rejected: malformed"),
        (Maze(FORK), "B d win", WIN, "Rejected: malformed"),
        (game(FORK), "B", WIN, "Rejected: line_fails"),
        (game(FORK), "C win", WIN, "Rejected: uncovered"),
        (game(FORK), "B d win", WIN[:3], "Rejected: malformed"),
        (game(FORK), "B d win", [*WIN[:2], {"win": 0}], "Solved"),
        (game(FORK), "B d win", [WIN[0], {"d": 2}, *WIN[2:]], "Rejected: uncovered"),
        (game(FORK), "B d win", [WIN[0], {"d": 2, "e": 3}, *WIN[2:]], "Rejected: no_choice"),
        (game(FORK), "C win", [{"C": 1}, {"win": 2, "lose": 2}, {}], "Rejected: no_goal"),
        (
            game({"a": "B", "B": "a win"}),
            "B win",
            [{"B": 1}, {"a": 0, "win": 0}],
            "Rejected: cycle",
        ),
        (
            game({"a": "B", "B": "hunch win"}),
            "B win",
            [{"B": 1}, {"hunch": 0, "win": 0}],
            "Rejected",
        ),
        (game(FORK, horizon=3), "B d win", [WIN[0], {"d": 2, "e": 3}, *WIN[2:]], "Rejected"),
        (game(LOST), None, DEFENCE, "NoSolution: ~ the goal cannot be forced."),
        (game(LOST), None, [{"B": 1}, *DEFENCE[1:]], "Rejected: uncovered"),
        (game(LOST), None, [*DEFENCE[:2], {"win": 3}, {}], "Rejected: contradicted"),
        (game(LOST), None, [*DEFENCE[:2], {"x": 3}, {}], "Rejected: no_choice"),
        (game(LOST), None, [*DEFENCE[:2], {"a": 0, "win": 0}, {}], "NoSolution"),
        (game(SHORT, horizon=3), None, [{"B": 1}, {"c": 2}, {}], "NoSolution"),
        (game(SHORT, horizon=4), None, [{"B": 1}, {"c": 2}, {}], "Rejected"),
        (game(SHORT, horizon=3), None, [{"B": 1}, {"c": 2}, {"D": 0}], "Rejected"),
        (game(SHORT | {"c": "win D"}, horizon=3), None, [{"B": 1}, {"c": 2}, {}], "Rejected"),
    ],
)
def test_against_an_opponent(maze, line, replies, verdict):
    assert said(maze, line, replies).startswith(verdict)


def test_a_losing_move_cannot_ride_on_a_winning_plan():
    plan = [{"B": 1, "C": 4}, *WIN[1:], {"win": 3}]
    assert said(game(FORK), "C win", plan).startswith("Rejected")


def test_a_walk_with_no_end_is_timed_out():
    result = check(Counting(), 2, "add", verifier="replay").model_dump()
    result |= {"domain": "Endless", "answer": None, "outcome": "no_solution"}
    audit = verify(result, domain=Endless(), verifier="replay", verify_timeout=0.05)
    assert audit.code == "verifier_timeout"


def test_says_that_it_is_not_independent():
    result = solve(Counting(), 10, verifier="replay")
    assert result.verifier.model_dump() == {
        "name": "replay",
        "version": "1",
        "independent": False,
        "shares": ["adapter"],
    }
    assert verify(result, domain=Counting(), verifier="replay").status == "confirmed"


@pytest.mark.parametrize("answer", ["double; add", '["add", "add"]', "add\nadd\n"])
def test_reads_an_answer_as_a_list_of_actions(answer):
    assert check(Counting(), 3, answer, verifier="replay").outcome == "solved"


@pytest.mark.parametrize(("adapter", "problem"), [(Counting, 0), (Nim, 4), (Nim, 3)])
def test_needs_exhaustive_actions_for_absence_and_for_wins(adapter, problem):
    partial = type("Partial", (adapter,), {"exhaustive": False})
    result = solve(partial(), problem, verifier="replay")
    assert (result.reason.code, "exhaustive = True" in result.settle[0]) == ("not_exhaustive", True)


@pytest.mark.parametrize(("stones", "outcome"), [(7, "solved"), (9, "no_solution")])
def test_rejects_a_plan_with_any_move_dropped(stones, outcome):
    result = solve(Nim(), stones, verifier="replay")
    assert result.outcome == outcome
    for index, entry in enumerate(result.certificate["replies"]):
        for move in entry:
            spoiled = result.model_dump()
            del spoiled["certificate"]["replies"][index][move]
            assert verify(spoiled, domain=Nim(), verifier="replay").status == "rejected"


def test_replays_by_the_rules_that_the_options_chose():
    class Options(Record):
        closed: bool = False

    def adapter(run):
        return Maze({"a": "" if run.options.closed else "win"}, state=lambda problem: "a")

    door = Domain(name="door", problem=Problem, options=Options, adapter=adapter, verifier="replay")
    assert check(door, {}, "win", closed=True).outcome == "refuted"
    assert verify(check(door, {}, "win"), domain=door)


def test_a_cancelled_replay_stops_though_its_adapter_never_awaits():
    replay = verifier_of(as_domain(Maze(LINE), str, "replay"))

    async def run():
        with anyio.CancelScope() as scope:
            scope.cancel()
            await replay.verify("a", {"actions": ["b", "win"]}, {})
        return scope.cancelled_caught

    assert anyio.run(run)
