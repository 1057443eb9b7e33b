"""Servers as their documentation describes them: busy, thinking, strict, or refusing."""

import json
import time

import anthropic
import openai
import pytest
from pydantic import BaseModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import reason_tree
from llm.loopback import CutOff, Raw, completion, faithful, serving
from reason_tree.contract import InputError
from reason_tree.llm.client import parse
from reason_tree.llm.exchange import Reply

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Sampling parameters")]

HAND, RIGHT = "3 3 8 8", {"answer": "8/(3-8/3)"}


def refusal(status, message, headers=(), **more):
    return Raw(status, json.dumps({"error": {"message": message, **more}}), headers)


def in_turn(*replies):
    left = list(replies)
    return lambda call: left.pop(0) if left[1:] else left[0]


def ask(server, **options):
    """A search of one question to the model."""
    options = server.options | {"best_of": 1, "narrate": False} | options
    return reason_tree.solve("arithmetic", HAND, **options)


def narrate(server, **options):
    return reason_tree.solve("arithmetic", "3 8", **server.options | options).narration


class TestABusyServer:
    @pytest.mark.parametrize("model", ["tiny", "anthropic:claude-haiku-4-5"])
    @pytest.mark.parametrize("status", [429, 503, 529])
    def test_is_asked_again(self, model, status):
        with serving(in_turn(refusal(status, "busy"), RIGHT)) as server:
            result = ask(server, model=model)
        assert (result.outcome, result.search.usage.calls, result.warnings) == ("solved", 2, [])

    def test_gets_the_pause_that_it_asks_for(self):
        arrivals, respond = [], in_turn(refusal(429, "busy", [("retry-after", "1")]), RIGHT)
        with serving(lambda call: arrivals.append(time.monotonic()) or respond(call)) as server:
            assert ask(server).outcome == "solved"
        assert arrivals[1] - arrivals[0] >= 1

    def test_is_not_waited_for_past_the_time_limit(self):
        with serving(refusal(429, "busy", [("retry-after", "3600")])) as server:
            result = ask(server)
        assert (len(server.calls), "3600 s" in result.reason.message) == (1, True)

    def test_gets_no_more_than_the_calls_allowed(self):
        with serving(refusal(429, "busy")) as server:
            result = ask(server, max_calls=2)
        assert (len(server.calls), result.search.stopped_by) == (2, "calls")

    def test_with_no_credit_left_is_not_asked_again(self):
        with serving(refusal(429, "No credit.", code="insufficient_quota")) as server:
            result = ask(server)
        assert (len(server.calls), "No credit" in result.reason.message) == (1, True)

    def test_is_replayed_with_the_same_calls(self, tmp_path):
        with serving(in_turn(refusal(429, "busy"), RIGHT)) as server:
            first = ask(server, record=tmp_path / "calls")
        again = ask(server, replay=tmp_path / "calls")
        assert (again.answer, again.search.usage) == (first.answer, first.search.usage)

    def test_does_not_end_a_think_run(self):
        def think(call):
            if len(server.calls) == 1:
                return refusal(429, "busy")
            examples = {"string": "Blue.", "boolean": True, "integer": 1, "number": 1}
            fields = call.schema["properties"].items()
            return {key: (f.get("enum") or [examples.get(f.get("type"))])[0] for key, f in fields}

        small = {"branching": 1, "depth": 1, "generate": "sample", "narrate": False}
        with serving(think) as server:
            result = reason_tree.solve("think", "Name a colour.", **server.options, **small)
        assert result.answer == {"text": "Blue."}


class TestAThinkingModel:
    def test_is_asked_for_no_reasoning_and_given_room(self):
        with serving(faithful) as server:
            narrate(server, model="qwen3:8b")
        body = server.calls[0].body
        assert (body["reasoning_effort"], body["max_tokens"]) == ("none", 400 + 2048)

    @pytest.mark.parametrize(("level", "sent"), [("high", "high"), ("default", None)])
    def test_follows_the_flags(self, level, sent):
        with serving(faithful) as server:
            narrate(server, reasoning=level, reasoning_tokens=100)
        body = server.calls[0].body
        assert (body.get("reasoning_effort"), body["max_tokens"]) == (sent, 500)

    def test_that_is_cut_off_gets_the_flag_named(self):
        with serving(CutOff("<think>Let me")) as server:
            assert "--reasoning-tokens" in narrate(server).dropped

    @pytest.mark.parametrize("thought", ["So {it} is.\n</think>\n\n", "<think>\nHm.</think>"])
    def test_has_its_thought_passed_over(self, thought):
        with serving(thought + json.dumps(RIGHT)) as server:
            assert ask(server).outcome == "solved"

    def test_may_quote_the_tag_in_its_json(self):
        class Said(BaseModel):
            text: str

        assert parse(Reply(text='{"text": "a </think> b"}'), Said).text == "a </think> b"


class TestAStrictServer:
    @pytest.mark.parametrize(
        ("parameter", "message"),
        [
            ("reasoning_effort", "Unrecognized request argument supplied: reasoning_effort"),
            ("max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
            ("temperature", "Unsupported value: 'temperature' does not support 0.7"),
        ],
    )
    def test_is_not_sent_again_what_it_refused(self, parameter, message):
        with serving(lambda c: refusal(400, message) if parameter in c.body else RIGHT) as server:
            result = ask(server)
        assert (result.outcome, len(server.calls)) == ("solved", 2)
        assert {"max_tokens", "max_completion_tokens"} & server.calls[1].body.keys()
        assert len(result.warnings) == (parameter == "temperature")

    def test_still_gets_one_request_for_a_narration(self):
        with serving(refusal(400, "unknown field reasoning_effort")) as server:
            assert "--reasoning default" in narrate(server).dropped
        assert len(server.calls) == 1

    @pytest.mark.parametrize("tail", ["", "/", "/chat/completions"])
    def test_azure_gets_its_query_header_and_token_limit(self, monkeypatch, tail):
        monkeypatch.setenv("REASON_TREE_API_KEY", "azure-key")
        with serving(faithful) as server:
            url = f"{server.url}/openai/deployments/mine{tail}?api-version=2025-04-01-preview"
            assert narrate(server, base_url=url).source == "model"
        [call] = server.calls
        assert (
            call.path == "/openai/deployments/mine/chat/completions?api-version=2025-04-01-preview"
        )
        assert call.headers["api-key"] == "azure-key"
        assert "max_completion_tokens" in call.body
        assert not {"max_tokens", "temperature", "reasoning_effort"} & call.body.keys()


class TestSampling:
    def test_the_anthropic_protocol_carries_the_temperature(self):
        with serving(RIGHT) as server:
            result = ask(server, model="anthropic:claude-haiku-4-5", temperature=0.3)
        [call] = server.calls
        assert (call.body["temperature"], call.headers["anthropic-version"]) == (0.3, "2023-06-01")
        assert result.warnings == []

    def test_a_model_that_takes_none_is_warned_of(self):
        with serving(RIGHT) as server:
            result = ask(server, model="anthropic:claude-opus-5", temperature=0.3)
        assert "temperature" not in server.calls[0].body
        assert result.warnings == ["claude-opus-5 takes no temperature, so none was set."]

    def test_a_retired_model_is_warned_of(self, monkeypatch):
        with serving(RIGHT) as server:
            monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
            monkeypatch.setenv("OPENAI_API_KEY", "key")
            result = ask(server, model="openai:gpt-5-mini", base_url="")
        assert any("deprecated" in warning for warning in result.warnings)


def stopped(call, reason, message=(), **more):
    body = completion(call, "")
    if "choices" in body:
        body["choices"][0] |= {"finish_reason": reason, **more}
        body["choices"][0]["message"] |= dict(message)
    else:
        body |= {"stop_reason": reason, **more}
    return Raw(body=json.dumps(body))


DETAILS = {"type": "refusal", "explanation": "Not that.", "category": None}
CAUSES = {
    "refusal": (
        "tiny",
        lambda c: stopped(c, "stop", {"refusal": "Not that."}),
        "refused: Not that",
    ),
    "anthropic's": (
        "anthropic:c",
        lambda c: stopped(c, "refusal", stop_details=DETAILS),
        "Not that",
    ),
    "filter": ("tiny", lambda c: stopped(c, "content_filter"), "content filter"),
    "403": ("tiny", refusal(403, "Region not supported"), "403: Region not supported"),
    "200": ("tiny", refusal(200, "Down", code=502, metadata={"raw": "No GPU"}), "Down (No GPU)"),
    "200, anthropic": ("anthropic:c", refusal(200, "Overloaded"), "error: Overloaded"),
    "200, midway": (
        "tiny",
        lambda c: stopped(c, "error", error={"message": "Lost"}),
        "error: Lost",
    ),
}


@pytest.mark.parametrize("case", CAUSES)
def test_the_cause_of_a_failure_is_kept(case):
    model, reply, cause = CAUSES[case]
    with serving(reply) as server:
        assert cause in narrate(server, model=model).dropped


def test_a_403_keeps_no_part_of_the_key(monkeypatch):
    monkeypatch.setenv("REASON_TREE_API_KEY", "sk-abcdefghijklwxyz")
    with serving(refusal(403, "Key sk-ab****wxyz may not use this")) as server:
        assert narrate(server).dropped.endswith("Key [key] may not use this")


class TestTheCallersOwnModel:
    def solve(self, model, **options):
        return reason_tree.solve("arithmetic", HAND, model=model, narrate=False, **options)

    def test_a_function_is_held_to_the_call_limit(self):
        prompts = []
        result = self.solve(
            lambda p: prompts.append(p) or {"answer": "3+8"}, best_of=9, max_calls=2
        )
        assert (len(prompts), result.search.usage.calls, result.search.stopped_by) == (
            2,
            2,
            "calls",
        )

    def test_a_function_is_held_to_the_token_limit(self):
        result = self.solve(lambda prompt: {"answer": "3+8"}, best_of=99, max_tokens=3000)
        assert result.search.stopped_by == "tokens"

    def test_an_async_function_gets_what_it_names_and_is_recorded(self, tmp_path):
        async def mine(prompt, seed, temperature):
            assert (seed, temperature) == (7, 0.2)
            return json.dumps(RIGHT)

        options = {"best_of": 1, "seed": 7, "temperature": 0.2}
        first = self.solve(mine, record=tmp_path / "calls", **options)
        again = self.solve("", replay=tmp_path / "calls", **options)
        assert (first.outcome, again.outcome, again.search.usage.model) == (*["solved"] * 2, "mine")

    def test_a_function_that_raises_costs_only_the_narration(self):
        result = reason_tree.solve("arithmetic", HAND, model=lambda prompt: 1 / 0)
        assert (result.outcome, "ZeroDivision" in result.narration.dropped) == ("solved", True)

    @pytest.mark.parametrize("sdk", [openai.OpenAI, openai.AsyncOpenAI, anthropic.Anthropic])
    def test_an_sdk_client(self, sdk):
        with serving(RIGHT) as server:
            result = self.solve((sdk(base_url=server.url, api_key="mine"), "tiny"), best_of=1)
        assert (result.outcome, result.search.usage.output_tokens) == ("solved", 20)

    def test_a_pydantic_ai_model(self):
        with serving(RIGHT) as server:
            provider = OpenAIProvider(base_url=server.url, api_key="mine")
            result = self.solve(OpenAIChatModel("tiny", provider=provider), best_of=1)
        assert (result.outcome, result.search.usage.model) == ("solved", "tiny")

    def test_anything_else_is_told_the_forms(self):
        with pytest.raises(InputError, match=r"model=\(client"):
            self.solve(object())
