"""One request, whatever goes wrong; and keys that go only where they belong."""

import json
import socket
import subprocess
import sys

import pytest

import reason_tree
from llm.loopback import HANG, CutOff, Raw, faithful, serving
from reason_tree.contract import InputError

pytestmark = pytest.mark.filterwarnings("ignore:Sampling parameters")

HAND = "3 3 8 8"
KEYS = {"OPENAI_API_KEY": "sk-openai-secret", "ANTHROPIC_API_KEY": "sk-anthropic-secret"}
MODELS = {"openai": "openai:gpt-4o-mini", "anthropic": "anthropic:claude-haiku-4-5", "own": "tiny"}
ERROR = json.dumps({"type": "error", "error": {"type": "api_error", "message": "it broke"}})
FAULTS = {
    "401": (Raw(401, ERROR), "HTTP 401"),
    "429": (Raw(429, ERROR, [("retry-after", "0"), ("x-should-retry", "true")]), "HTTP 429"),
    "500": (Raw(500, ERROR), "HTTP 500: it broke"),
    "redirect": (Raw(307, "", [("location", "/elsewhere")]), "redirected"),
    "time-out": (HANG, "timed out"),
    "cut off": (CutOff('{"answer": "8 /'), "cut off"),
    "broken off": (Raw(body='{"id": ', missing_bytes=99), "connection broke"),
    "empty": ("", "empty"),
    "no body": (Raw(), "could not be read"),
    "a web page": (Raw(body="<html>Sign in</html>"), "could not be read"),
    "prose": ("The answer is 24.", "did not fit the schema"),
    "other keys": ({"answer": "8"}, "explanation"),
}


@pytest.fixture
def aim(monkeypatch):
    """Point every provider at a loopback address, and give the options that name one model."""

    def aim(url, kind):
        for name, key in KEYS.items():
            monkeypatch.setenv(name, key)
        monkeypatch.delenv("REASON_TREE_API_KEY", raising=False)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        return {"model": MODELS[kind]} | ({"base_url": f"{url}/v1"} if kind == "own" else {})

    return aim


def assert_intact(result, why):
    plain = reason_tree.solve("arithmetic", HAND)
    rest = {"narration": True, "warnings": True, "search": {"seconds"}}
    assert result.model_dump(exclude=rest) == plain.model_dump(exclude=rest)
    assert (result.narration.source, result.narration.text) == ("template", plain.narration.text)
    [warning] = result.warnings
    assert why in warning
    assert why in result.narration.dropped


@pytest.mark.parametrize("kind", MODELS)
def test_a_narration_is_one_request(aim, kind):
    with serving(faithful) as server:
        result = reason_tree.solve("arithmetic", HAND, **aim(server.url, kind))
    [call] = server.calls
    assert call.path.startswith("/v1/messages" if kind == "anthropic" else "/v1/chat/completions")
    narration = result.narration
    assert (narration.source, narration.text) == ("model", "The search ended here.")
    assert (narration.calls, narration.input_tokens, narration.output_tokens) == (1, 50, 20)
    assert narration.cost is None if kind == "own" else 0 < narration.cost < 0.001
    assert result.warnings == []
    assert result.search.usage is None


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_leaves_the_result_intact(aim, kind, fault):
    reply, why = FAULTS[fault]
    with serving(reply) as server:
        timeout = 2 if reply is HANG else 60
        result = reason_tree.solve(
            "arithmetic", HAND, model_timeout=timeout, **aim(server.url, kind)
        )
    assert len(server.calls) == result.narration.calls == 1
    assert_intact(result, why)


@pytest.mark.parametrize("kind", MODELS)
def test_a_refused_connection_leaves_the_result_intact(aim, kind):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        result = reason_tree.solve("arithmetic", HAND, **aim(url, kind))
    assert_intact(result, "could not connect to 127.0.0.1")


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_a_missing_key_is_named_and_nothing_is_sent(aim, monkeypatch, kind):
    with serving(faithful) as server:
        options = aim(server.url, kind)
        monkeypatch.delenv(f"{kind.upper()}_API_KEY")
        result = reason_tree.solve("arithmetic", HAND, **options)
    assert server.calls == []
    assert_intact(result, f"{kind.upper()}_API_KEY is not set")


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_a_provider_gets_its_own_key_alone(aim, kind):
    with serving(faithful) as server:
        reason_tree.solve("arithmetic", HAND, **aim(server.url, kind))
    assert [key for key in KEYS.values() if key in repr(server.calls)] == [f"sk-{kind}-secret"]


@pytest.mark.parametrize("model", ["tiny:1b", "openai:gpt-4o", "anthropic:claude-haiku-4-5"])
def test_another_server_gets_nothing_of_a_providers(aim, monkeypatch, model):
    with serving(faithful) as server:
        aim(server.url, "own")
        monkeypatch.setenv("REASON_TREE_API_KEY", "meant-for-this-server")
        monkeypatch.setenv("OPENAI_ORG_ID", "org-secret")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer secret\nX-Team: secret")
        monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: secret")
        result = reason_tree.solve("arithmetic", HAND, model=model, base_url=server.url)
    assert result.narration.source == "model"
    assert "secret" not in repr(server.calls)
    assert "meant-for-this-server" in repr(server.calls)


@pytest.mark.parametrize("status", [200, 400, 401])
def test_an_echoed_key_reaches_no_result_or_recording(aim, tmp_path, status):
    def echo(call):
        said = f"you sent {call.headers['authorization']}"
        if status == 200:
            return faithful(call) | {"explanation": said}
        return Raw(status, json.dumps({"error": {"message": said}}))

    with serving(echo) as server:
        options = aim(server.url, "openai")
        result = reason_tree.solve("arithmetic", HAND, record=tmp_path / "calls", **options)
    assert "secret" not in result.model_dump_json() + (tmp_path / "calls").read_text()


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"model": "gpt-4o"}, "openai:NAME"),
        ({"model": "antropic:claude"}, "Did you mean 'anthropic'"),
        ({"model": "tiny", "base_url": "127.0.0.1:1"}, "whole address"),
        ({"model": "tiny", "base_url": "http://me:secret@127.0.0.1:1"}, "REASON_TREE_API_KEY"),
        ({"propose": True}, "REASON_TREE_MODEL"),
    ],
)
def test_a_model_that_cannot_be_found_is_bad_input(options, advice):
    with pytest.raises(InputError, match=advice) as raised:
        reason_tree.solve("arithmetic", HAND, **options)
    assert "secret" not in str(raised.value)


def test_without_the_extra_the_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    with serving(faithful) as server, pytest.raises(InputError, match=r'install "\.\[llm\]"'):
        reason_tree.solve("arithmetic", HAND, **server.options)


@pytest.mark.parametrize("limit", ["max_calls", "max_tokens"])
def test_the_limits_cover_the_narration(limit):
    with serving(faithful) as server:
        result = reason_tree.solve("arithmetic", HAND, **server.options, **{limit: 0})
    assert (server.calls, result.narration.calls, result.label) == ([], 0, "verified")
    assert limit.replace("_", "-") in result.narration.dropped


def test_the_command_line_keeps_its_status_and_warns_once(cli):
    with serving(Raw(500, ERROR)) as server:
        env = {"REASON_TREE_MODEL": "tiny", "REASON_TREE_BASE_URL": server.url}
        ran = cli("check", "arithmetic", HAND, "--answer", "3+3+8+8", "--json", env=env)
    assert (ran.returncode, ran.json["outcome"], len(server.calls)) == (1, "refuted", 1)
    assert ran.stderr.count("warning") == 1


def test_show_narrates_a_saved_result(cli, tmp_path):
    with serving(Raw(500, ERROR)) as server:
        saved = reason_tree.solve("arithmetic", HAND, **server.options)
    (tmp_path / "saved.json").write_text(saved.model_dump_json())
    with serving(faithful) as server:
        ran = cli("show", tmp_path / "saved.json", *server.flags)
    assert "Narration by tiny" in ran.stdout
    assert "The search ended here." in ran.stdout
    assert (len(server.calls), "dropped" in ran.stderr) == (1, False)


def imported_by(code):
    code = f"import sys, reason_tree\n{code}\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return set(done.stdout.split())


def test_without_a_model_the_client_is_never_imported():
    modules = imported_by(
        "reason_tree.verify(reason_tree.solve('arithmetic', '3 3 8 8', strategy='mcts'))\n"
        "reason_tree.solve('decide', {'question': 'Which?', 'options': ['a', 'b']})\n"
        "reason_tree.check('think', 'Why?', 'Because.', check='true')"
    )
    assert "reason_tree_adapters.think" in modules
    assert not modules & {"reason_tree.llm", "pydantic_ai", "openai", "anthropic", "httpx2"}


def test_a_replay_needs_neither_the_server_nor_the_sdk(tmp_path):
    calls = tmp_path / "calls.jsonl"
    with serving(faithful) as server:
        reason_tree.solve("arithmetic", HAND, record=calls, **server.options)
    modules = imported_by(
        f"result = reason_tree.solve('arithmetic', {HAND!r}, replay={str(calls)!r})\n"
        "assert (result.narration.source, result.narration.model) == ('model', 'tiny')"
    )
    assert not modules & {"pydantic_ai", "openai"}
    other = reason_tree.solve("arithmetic", "1 2 3 4", replay=calls)
    assert "the recording lacks this call" in other.narration.dropped


def test_a_bad_recording_is_bad_input(tmp_path):
    (tmp_path / "calls").write_text("\n{}\n")
    with pytest.raises(InputError, match="line 2"):
        reason_tree.solve("arithmetic", HAND, replay=tmp_path / "calls")
    with pytest.raises(InputError, match="cannot read"):
        reason_tree.solve("arithmetic", HAND, replay=tmp_path / "absent")
    with serving(faithful) as server, pytest.raises(InputError, match="cannot write"):
        reason_tree.solve("arithmetic", HAND, record=tmp_path, **server.options)


def test_recording_never_adds_to_another_kind_of_file(tmp_path):
    (tmp_path / "hands.txt").write_text("1 2 3 4\n")
    with serving(faithful) as server, pytest.raises(InputError, match="--record"):
        reason_tree.solve("arithmetic", "4 6", record=tmp_path / "hands.txt", **server.options)
    assert (tmp_path / "hands.txt").read_text() == "1 2 3 4\n"
