"""Whole answers from a function, a program or a model, with the verifier's objections fed back."""

import itertools
import json
import shlex
import sys

import psutil
import pytest

from llm.loopback import serving
from reason_tree import InputError, solve, verify

HAND, RIGHT, WRONG = "3 3 8 8", "8/(3-8/3)", "3+3+8+8"


def propose(proposer, hand=HAND, **options):
    return solve("arithmetic", hand, proposer=proposer, **options)


class TestAFunction:
    def test_hears_the_problem_and_each_objection(self):
        heard = []

        def mine(problem, objections):
            heard.append((problem["numbers"], [(o["outcome"], o["feedback"]) for o in objections]))
            return [WRONG, "Hm.", f"<answer>{RIGHT}</answer>"][len(objections)]

        result = propose(mine)
        assert (result.outcome, result.search.rejected, len(heard)) == ("solved", 2, 3)
        numbers, [(first, why), (second, _)] = heard[-1]
        assert (numbers, first, second) == ([3, 3, 8, 8], "refuted", "unknown")
        assert "it equals 22" in why
        assert [node.fate for node in result.tree[1:]] == ["rejected", "rejected", "survived"]
        assert verify(result)

    def test_may_be_async_or_give_many(self):
        async def listing(problem, objections):
            return [WRONG, {"expression": RIGHT}]

        async def streaming(problem, objections):
            yield WRONG
            yield RIGHT

        for proposer in (listing, streaming, lambda *_: itertools.cycle([WRONG, RIGHT])):
            assert propose(proposer).outcome == "solved"

    @pytest.mark.parametrize(
        ("limit", "reason"),
        [("best_of", "answers"), ("max_nodes", "nodes"), ("max_calls", "calls")],
    )
    def test_stops_at_the_budget_with_no_guess(self, limit, reason):
        result = propose(lambda *_: WRONG, **{limit: 3})
        assert (result.search.stopped_by, result.search.rejected) == (reason, 3)
        assert (result.outcome, result.answer) == ("unknown", None)

    def test_that_gives_up_proves_nothing(self):
        result = propose(lambda *_: None, "1 1 1 1")
        assert (result.outcome, result.reason.code) == ("unknown", "gave_up")

    def test_that_raises_is_called_three_times(self):
        calls = []
        result = propose(lambda *_: calls.append(1) or 1 / 0)
        assert (result.reason.code, len(calls)) == ("proposer_failed", 3)

    def test_cannot_change_the_problem(self):
        result = propose(lambda problem, _: problem.update(target=22) or WRONG)
        assert (result.outcome, result.problem["target"]) == ("unknown", 24)

    def test_may_rightly_say_that_there_is_none(self):
        result = propose(lambda *_: "no solution", "1 1 1 1")
        assert (result.outcome, verify(result).status) == ("no_solution", "confirmed")

    def test_is_not_handed_the_solution_for_saying_so_wrongly(self):
        heard = []
        propose(lambda _, objections: heard.extend(objections) or "no solution", best_of=2)
        assert [each["feedback"] for each in heard] == ["There is a solution."]

    def test_shares_the_nodes_with_the_searches_of_its_checks(self):
        fen = "r6k/6pp/7N/8/8/1Q6/8/6K1 w - -"
        result = solve("chess", fen, proposer=lambda *_: ["Kh1", "Qg8+"], max_nodes=20_000)
        assert (result.answer["san"], result.search.nodes <= 20_000) == ("Qg8+", True)


MENDER = """
import json, sys
told = json.load(sys.stdin)["objections"]
sign = "+" if told and "test_add" in told[-1]["feedback"] else "*"
print(f"Try this:\\n```diff\\n--- a/sums.py\\n+++ b/sums.py\\n@@ -1,2 +1,2 @@\\n def add(a, b):")
print(f"-    return a - b\\n+    return a {sign} b\\n```")
"""


@pytest.mark.slow
class TestAProgram:
    @pytest.fixture
    def project(self, tmp_path):
        (project := tmp_path / "project").mkdir()
        (project / "sums.py").write_text("def add(a, b):\n    return a - b\n")
        test = "from sums import add\n\ndef test_add():\n    assert add(1, 2) == 3\n"
        (project / "test_sums.py").write_text(test)
        return project

    def test_that_edits_the_project_itself_is_told_to_use_a_copy(self, project):
        with pytest.raises(InputError, match="work in a copy"):
            solve("repair", project, proposer=f"echo >> {project}/sums.py; echo Done.")

    def test_mends_its_patch_from_the_feedback(self, cli, project):
        command = shlex.join([sys.executable, "-c", MENDER])
        ran = cli("solve", "repair", project, "--proposer", command, "--apply", "--json")
        assert (ran.json["outcome"], ran.json["search"]["rejected"]) == ("solved", 1)
        assert "a + b" in (project / "sums.py").read_text()

    def test_may_give_several_as_json_lines(self):
        lines = "\n".join(json.dumps({"answer": each}) for each in (WRONG, RIGHT))
        assert propose(f"echo '{lines}'").outcome == "solved"

    @pytest.mark.parametrize(
        ("ending", "seconds", "why"),
        [
            ("sleep 600", 3, "no answer in 3 s"),
            ("yes >&2", 3, "no answer in 3 s"),
            ("yes", 600, "more than the limit"),
            ("echo broken >&2; exit 3", 600, "exited with 3: broken"),
            ("kill -9 $$", 600, "exited with 137"),
        ],
    )
    def test_that_misbehaves_gets_no_verdict_and_leaves_nothing(
        self, tmp_path, ending, seconds, why
    ):
        pids = tmp_path / "pids"
        daemon = f"setsid sleep 600 & echo $! $$ > {pids}"
        result = propose(f"{daemon}; echo '{RIGHT}'; {ending}", best_of=1, proposer_timeout=seconds)
        assert (result.outcome, result.reason.code) == ("unknown", "proposer_failed")
        assert why in result.reason.message
        assert not any(psutil.pid_exists(int(pid)) for pid in pids.read_text().split())


@pytest.mark.slow
class TestAModel:
    def best_of(self, server, **options):
        return solve("arithmetic", HAND, best_of=3, narrate=False, **server.options, **options)

    def test_is_told_why_its_answer_failed(self):
        with serving(lambda c: {"answer": RIGHT if "equals 22" in c.prompt else WRONG}) as server:
            assert self.best_of(server).outcome == "solved"
        assert len(server.calls) == 2

    def test_with_no_feedback_is_sampled_with_a_new_seed_each_time(self):
        with serving({"answer": WRONG}) as server:
            self.best_of(server, feedback=False, seed=5, temperature=1)
        sent = [(call.body["seed"], call.body["temperature"]) for call in server.calls]
        assert sent == [(5, 1), (6, 1), (7, 1)]
        assert len({call.prompt for call in server.calls}) == 1

    def test_must_be_named(self):
        with pytest.raises(InputError, match="--best-of needs"):
            solve("arithmetic", HAND, best_of=3)


def test_a_generator_is_not_run_past_a_verified_answer():
    reached = []

    def mine(problem, objections):
        yield WRONG
        yield RIGHT
        reached.append("the end")

    assert (propose(mine, max_calls=1).outcome, reached) == ("solved", [])


@pytest.mark.slow
def test_half_an_emoji_costs_only_its_turn(tmp_path):
    (tmp_path / "said").write_text(json.dumps({"answer": "\ud83d"}))
    result = propose(shlex.join(["cat", str(tmp_path / "said")]), best_of=2)
    assert json.loads(result.model_dump_json())["search"]["rejected"] == 2
