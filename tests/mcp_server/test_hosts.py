"""What real hosts do: older protocols, time limits, objects sent as text, and many calls."""

import json
import subprocess
import sys
import time

import psutil
import pytest

from mcp_server.hosts import EXAMPLES, PATIENT, hosting

pytestmark = pytest.mark.slow

HAND = {"domain": "arithmetic", "problem": "3 3 8 8"}
MATE = "5r1k/6pp/7N/3Q4/8/8/8/6K1 w - - 0 1"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("host"), EXAMPLES, *PATIENT) as made:
        yield made


def remember(host, word):
    reply = host.call("solve", domain="careless", problem={"do": "remember", "path": word})
    return json.loads(reply["warnings"][0])


@pytest.mark.parametrize(
    ("protocol", "kinds"),
    [("2024-11-05", ["text"]), ("2025-03-26", ["text"]), ("2025-06-18", ["text", "resource_link"])],
)
def test_a_client_gets_only_the_content_that_its_protocol_has(tmp_path, protocol, kinds):
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": protocol, "capabilities": {}, "clientInfo": client}
    command, pipe = [sys.executable, "-P", "-m", "reason_tree", "mcp", *PATIENT], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdin=pipe, stdout=pipe, text=True) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
            return "id" in message and json.loads(server.stdout.readline())["result"]

        assert send(id=1, method="initialize", params=hello)["protocolVersion"] == protocol
        send(method="notifications/initialized")
        reply = send(id=2, method="tools/call", params={"name": "solve", "arguments": HAND})
        workers = psutil.Process(server.pid).children(recursive=True)
    assert [block["type"] for block in reply["content"]] == kinds
    assert json.loads(reply["content"][0]["text"])["result"].startswith("reason-tree://results/")
    assert workers
    assert not any(worker.is_running() for worker in workers)


def test_a_long_call_reports_progress(host):
    heard = []

    async def hear(progress, total, message):
        heard.append(progress)

    arguments = {"domain": "careless", "problem": {"do": "spin"}}
    call = host.portal.start_task_soon(
        lambda: host.client.call_tool("solve", arguments, progress_callback=hear)
    )
    while len(heard) < 2 and not call.done():
        time.sleep(0.05)
    assert call.cancel()
    assert heard[:2] == [2, 4]


def test_objects_may_come_as_json_text(host):
    problem, options = json.dumps({"fen": MATE}), json.dumps({"mate": 2})
    reply = host.call("solve", domain="chess", problem=problem, options=options)
    full = host.read(reply["result"])
    assert (reply["outcome"], full["problem"]["mate"]) == ("solved", 2)
    assert host.call("verify", result=json.dumps(full))["status"] == "confirmed"
    assert host.call("solve", domain="chess", problem=json.dumps(MATE))["outcome"] == "solved"


def test_a_key_given_twice_in_json_text_is_refused(host):
    problem = '{"numbers": [1, 2], "target": 3, "target": 4}'
    assert "target" in host.error("solve", domain="arithmetic", problem=problem)["message"]


def test_resource_templates_are_listed(host):
    listed = host.portal.call(host.client.list_resource_templates).resource_templates
    patterns = [template.uri_template for template in listed]
    assert patterns == ["reason-tree://results/{id}", "reason-tree://domains/{name}"]


@pytest.mark.skipif(sys.platform != "linux", reason="workers are kept only on Linux")
def test_calls_share_a_warm_worker_and_no_state(host):
    first, second = remember(host, "one"), remember(host, "two")
    assert (first[0], second[0]) == (["one"], ["two"])
    assert first[1] != second[1]
    assert first[2] == second[2]
    assert "reason_tree.mcp.worker" in psutil.Process(first[2]).cmdline()


def test_the_call_after_a_crash_is_served(host):
    remember(host, "before")
    assert host.error("solve", domain="careless", problem={"do": "crash"})["code"] == "fault"
    assert remember(host, "after")[0] == ["after"]
