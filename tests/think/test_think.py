"""Tree of Thoughts, against a scripted model that grows a tree of letters: a, b, then aa, ab..."""

import re
import threading
import time
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest
from rich.console import Console

import reason_tree
from llm.loopback import Raw, faithful, serving
from reason_tree.contract import InputError
from reason_tree.view.terminal import full_view
from reason_tree_adapters.think import domain

pytestmark = pytest.mark.slow

QUESTION = "Spell the word."


def letters(rate=lambda word: 5 + 2 * word.count("b") - word.count("a")):
    """Each thought adds a letter to the last one. By default, the more of `b` the better."""
    samples = count()

    def respond(call):
        last = ["", *re.findall(r"^\d+\. (\w+)$", call.prompt, re.MULTILINE)][-1]
        final = 'final "answer"' in call.prompt

        def step(letter):
            return {"thought": last + letter} | ({"answer": last + letter} if final else {})

        if "candidates" in call.keys:
            return {"candidates": [step("a"), step("b")]}
        if "thought" in call.keys:
            return step("ab"[next(samples) % 2])
        words = re.findall(r"^Candidate[ \d]*: (\w+)", call.prompt, re.MULTILINE)
        if "score" in call.keys:
            return {"reason": "a feeling", "score": min(rate(words[0]), 10)}
        if "best" in call.keys:
            return {"reason": "a feeling", "best": words.index(max(words, key=rate)) + 1}
        return faithful(call)

    return respond


def think(server, **options):
    options = {"branching": 2, "narrate": False} | options
    return reason_tree.solve("think", QUESTION, **server.options, **options)


def survivors(result):
    return [node.action for node in result.tree[1:] if node.fate == "survived"]


@pytest.mark.parametrize("strategy", [None, "dfs", "best-first", "mcts"])
@pytest.mark.parametrize("generate", ["propose", "sample"])
def test_the_best_rated_answer_is_only_a_guess(strategy, generate):
    with serving(letters()) as server:
        result = think(server, strategy=strategy, generate=generate)
    assert (result.label, result.answer, result.claim) == ("unverified", {"text": "bbb"}, None)
    assert survivors(result) == ["b", "bb", "Answer: bbb"]
    assert {node.fate for node in result.tree} == {"survived", "open"}
    assert "--check" in result.settle[0]
    assert (result.details["scores"]["high"], result.search.reproducible) == (1, False)
    assert result.search.usage.calls == len(server.calls)


def test_the_beam_keeps_its_width():
    with serving(letters()) as server:
        narrow, wide = (think(server, beam_width=width) for width in (1, 4))
    assert (narrow.details["expansions"], wide.details["expansions"]) == (3, 7)


def test_votes_rotate_the_candidates():
    with serving(letters()) as server:
        result = think(server, evaluate="vote", samples=4, depth=2, beam_width=1)
    assert (result.answer, len(server.calls), result.warnings) == ({"text": "bb"}, 10, [])
    assert sum("Candidate 1: b\n" in call.prompt for call in server.calls) == 2


def test_several_ratings_are_averaged():
    scores = iter([2, 4, 9])
    with serving(letters(lambda word: next(scores))) as server:
        result = think(server, samples=3, depth=1, branching=1)
    assert result.tree[1].score == 0.5


@pytest.mark.parametrize(("scoring", "answer"), [("node", "aa"), ("path", "bb")])
def test_scoring_by_node_or_by_path(scoring, answer):
    ratings = {"a": 1, "b": 9, "aa": 10, "ab": 0, "ba": 0, "bb": 8}
    with serving(letters(ratings.get)) as server:
        assert think(server, depth=2, scoring=scoring).answer == {"text": answer}


def test_depth_first_backtracks_from_what_is_pruned():
    ratings = {"a": 6, "b": 9, "ba": 1, "bb": 2, "aa": 7, "ab": 0}
    with serving(letters(ratings.get)) as server:
        result = think(server, depth=2, strategy="dfs", threshold=0.5)
        nothing = think(server, depth=2, strategy="dfs", threshold=1)
    assert result.answer == {"text": "aa"}
    assert sum("pruned below 0.5" in node.note for node in result.tree) == 3
    assert (nothing.answer, nothing.reason.code, nothing.outcome) == (None, "pruned", "unknown")


def test_the_last_expansion_or_level_allowed_gives_an_answer():
    with serving(letters()) as server:
        capped = think(server, depth=9, max_expansions=2)
        shallow = think(server, max_depth=1)
    assert (capped.answer, capped.details["expansions"]) == ({"text": "bb"}, 2)
    assert shallow.answer == {"text": "b"}


def test_the_users_words_and_temperature_reach_the_model():
    with serving(letters()) as server:
        think(server, step="ADD ONE", criteria="MORE B", system="BE BRIEF", temperature=0.25)
    for call in server.calls:
        assert call.body["messages"][0] == {"role": "system", "content": "BE BRIEF"}
        assert call.body["temperature"] == 0.25
        assert ("MORE B" in call.prompt) == ("score" in call.keys)
    assert "ADD ONE" in server.calls[0].prompt


def test_a_flat_evaluator_and_near_copies_are_pointed_out():
    def parrot(call):
        steps = [{"thought": f"Think about it once more{end}", "answer": "x"} for end in ".!"]
        return {"candidates": steps, "reason": "sure", "score": 10, "best": 1}

    with serving(parrot) as server:
        rated, voted = think(server), think(server, evaluate="vote", samples=3)
    assert "rated everything alike" in rated.warnings[0]
    assert "near copies" in rated.warnings[1]
    assert "same place" in voted.warnings[0]


def test_a_reply_outside_the_schema_costs_only_itself():
    with serving(letters(lambda word: -1 if word == "a" else 7)) as server:
        result = think(server, depth=2)
    assert (result.details["failed_calls"], result.details["scores"]["count"]) == (1, 5)
    assert any("did not fit the schema" in warning for warning in result.warnings)


def test_a_dead_server_is_the_reason_given():
    with serving(Raw(500)) as server:
        result = think(server)
    assert (result.answer, result.reason.code, len(server.calls)) == (None, "model_failed", 1)
    assert "HTTP 500" in result.reason.message


def test_siblings_run_together_under_the_limit():
    together, lock = threading.Barrier(3), threading.Lock()
    respond, under_way, most = letters(), 0, 0

    def gated(call):
        nonlocal under_way, most
        with lock:
            under_way += 1
            most = max(most, under_way)
        if "score" in call.keys:
            together.wait(timeout=30)
            time.sleep(0.05)
        with lock:
            under_way -= 1
        return respond(call)

    with serving(gated) as server:
        result = think(server, depth=1, samples=3, concurrency=3)
    assert (most, result.details["scores"]["count"]) == (3, 2)


@pytest.mark.parametrize("calls", [0, 1, 5, 9])
def test_max_calls_is_hard_under_concurrency(calls):
    with serving(letters()) as server:
        result = think(server, max_calls=calls, samples=8, concurrency=16, narrate=True)
    assert (len(server.calls), result.search.stopped_by) == (calls, "calls")
    assert "--max-calls" in result.settle[0]


def test_max_tokens_is_hard_under_concurrency():
    with serving(letters()) as server:
        result = think(server, max_tokens=2000, step_length=40, samples=8, concurrency=16)
    usage = result.search.usage
    assert 1000 < usage.input_tokens + usage.output_tokens <= 2000
    assert result.search.stopped_by == "tokens"


@pytest.mark.parametrize("strategy", [None, "dfs", "mcts"])
def test_the_check_overrules_the_ratings(strategy):
    with serving(letters()) as server:
        result = think(server, depth=2, strategy=strategy, check="grep -qx aa")
    assert (result.label, result.answer) == ("verified", {"text": "aa"})
    assert result.claim == 'The command `grep -qx aa` accepts the answer "aa"'
    assert survivors(result) == ["a", "Answer: aa"]
    assert "Answer: bb" in [node.action for node in result.tree if node.fate == "rejected"]


def test_a_rejection_is_fed_back():
    def learner(call):
        answer = "7" if "- 3 (try seven)" in call.prompt else "3"
        return {"candidates": [{"thought": "Guess.", "answer": answer}]}

    check = "grep -qx 7 || { echo try seven; exit 1; }"
    with serving(learner) as server:
        result = think(server, depth=1, check=check)
        stubborn = think(server, depth=1, check=check, retries=0)
    assert (result.outcome, result.answer, result.search.rejected) == ("solved", {"text": "7"}, 1)
    assert (stubborn.label, stubborn.answer, stubborn.reason.code) == (
        "unverified",
        None,
        "rejected",
    )


def test_a_check_that_breaks_on_every_answer_is_the_reason_given():
    with serving(letters()) as server:
        result = think(server, depth=1, check="grep -q '[' || exit 1")
    assert (result.reason.code, "it says: grep: " in result.reason.message) == (
        "check_crashed",
        True,
    )


def test_a_recorded_run_replays_without_the_server(tmp_path):
    options = {"generate": "sample", "samples": 2, "branching": 2, "narrate": True}
    with serving(letters()) as server:
        recorded = think(server, record=tmp_path / "calls", **options)
    replayed = reason_tree.solve("think", QUESTION, replay=tmp_path / "calls", **options)
    assert recorded.narration.source == "model"
    timeless = {"search": {"seconds"}}
    assert replayed.model_dump(exclude=timeless) == recorded.model_dump(exclude=timeless)


def test_without_a_model_it_says_what_to_set():
    with pytest.raises(InputError, match="REASON_TREE_MODEL"):
        reason_tree.solve("think", QUESTION)


@pytest.mark.parametrize("strategy", [None, "dfs", "mcts"])
def test_the_terminal_shows_the_answers_that_the_check_rejected(strategy):
    with serving(letters()) as server:
        result = think(server, check="echo misspelt; exit 1", strategy=strategy)
    console = Console(width=100)
    with console.capture() as capture:
        console.print(full_view(result, None))
    assert len(re.findall(r"⊘ Answer: [ab]{3} +misspelt", capture.get())) >= 4


def test_it_conforms():
    async def ask(prompt, reply, **_):
        steps = [{"thought": f"Try {number}.", "answer": number} for number in (41, 42, 43)]
        return reply.model_validate({"candidates": steps, "reason": "a feeling", "score": 5})

    def adapter(run):
        run.model = SimpleNamespace(ask=ask)
        return domain.adapter(run)

    assert reason_tree.check_adapter(replace(domain, adapter=adapter)) is None
