import json
import re
import select
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from mcp.shared.exceptions import MCPError

from kit.packages import expose
from mcp_server.hosts import CARELESS, EXAMPLES, PATIENT, hosting
from reason_tree.mcp import replies
from reason_tree.mcp.calls import TOOLS
from viewer.results import altered

pytestmark = pytest.mark.slow

HAND = {"domain": "arithmetic", "problem": "3 3 8 8"}


@pytest.fixture(scope="module")
def model_server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture(scope="module")
def host(tmp_path_factory, model_server):
    address = f"http://127.0.0.1:{model_server.getsockname()[1]}/v1"
    env = {"REASON_TREE_MODEL": "some-model", "REASON_TREE_BASE_URL": address}
    with hosting(tmp_path_factory.mktemp("host"), EXAMPLES, *PATIENT, env=env) as made:
        yield made


def test_solve_read_and_verify(host):
    reply = host.call("solve", **HAND)
    assert (reply["outcome"], reply["label"], reply["refutation"]) == ("solved", "verified", None)
    assert len(json.dumps(reply)) < 500
    full = host.read(reply["result"])
    assert (full["answer"], full["claim"]) == (reply["answer"], reply["claim"])
    assert len(full["tree"]) > 3
    assert host.call("verify", result=reply["result"], expect="solved")["status"] == "confirmed"
    forged = host.call("verify", result=full | {"answer": {"expression": "3*8"}})
    assert (forged["status"], forged["outcome"]) == ("rejected", "refuted")


def test_a_refutation_is_a_normal_reply(host):
    reply = host.call("check", **HAND, answer="3+3+8+8")
    assert (reply["outcome"], reply["label"]) == ("refuted", "verified")
    assert "it equals 22" in reply["refutation"]


@pytest.mark.parametrize(
    ("domain", "problem", "claim"),
    [
        ("arithmetic", json.dumps({"numbers": [1, 2, 3, 4], "target": 10}, indent=1), "exactly 10"),
        ("chess", '[Event "?"]\n\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 *', "Qxf7#"),
    ],
)
def test_a_problem_over_several_lines(host, domain, problem, claim):
    assert claim in host.call("solve", domain=domain, problem=problem)["claim"]


def test_a_gap_says_what_would_settle_it(host):
    text = (EXAMPLES / "probability/two-scanners.yaml").read_text()
    reply = host.call("solve", domain="probability", problem=text)
    assert (reply["label"], reply["answer"]["low"]) == ("underdetermined", "16/115")
    assert "P(a and b | not phishing)" in reply["settle"][0]


def test_a_model_named_in_the_environment_is_not_called(host, model_server):
    reply = host.call("solve", domain="decide", problem="decide/hotfix-or-wait.yaml")
    assert host.read(reply["result"])["narration"]["source"] == "template"
    assert select.select([model_server], [], [], 0)[0] == []


def test_the_example_in_a_schema_can_be_sent_back(host):
    described = host.read("reason-tree://domains/schedule")
    assert "meetings" in described["problem"]["properties"]
    assert "zone" in described["options"]["properties"]
    assert "ics" not in described["options"]["properties"]
    assert (
        host.call("solve", domain="schedule", problem=described["example"])["label"] == "verified"
    )


def test_tools_and_domains_are_listed(host):
    tools = host.portal.call(host.client.list_tools).tools
    assert [tool.name for tool in tools] == ["solve", "check", "verify", "domains"]
    assert all(tool.description and tool.annotations.read_only_hint for tool in tools)
    off = {entry["name"] for entry in host.call("domains")["domains"] if entry["off"]}
    assert off == {"diagnose", "repair", "think"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (HAND | {"target": 10}, "unknown key 'target'"),
        (HAND | {"options": {"targit": 10}}, "Did you mean 'target'?"),
        (HAND | {"domain": "arithmatic"}, "Did you mean 'arithmetic'?"),
        (HAND | {"problem": "-"}, "no problem in it"),
        ({"domain": "careless", "problem": {"do": "crash"}}, "no reply"),
    ],
)
def test_a_bad_call_is_a_tool_error(host, arguments, message):
    assert message in host.error("solve", **arguments)["message"]


def test_an_unknown_result_is_named(host):
    assert host.error("verify", result="reason-tree://results/0")["code"] == "unknown_result"
    with pytest.raises(MCPError, match="there is no"):
        host.read("reason-tree://results/0")


def test_a_long_answer_is_left_to_the_resource():
    result = altered(answer={"diff": "x" * 100_000}, claim="y" * 100_000, settle=["z"] * 1000)
    assert len(replies.reply(result, "uri").model_dump_json()) < 3000


def test_budgets_are_capped_for_an_older_client_too(tmp_path):
    with hosting(tmp_path, tmp_path, "--max-nodes", "5", *PATIENT, mode="legacy") as host:
        reply = host.call("solve", **HAND, max_nodes=10**9, timeout=10**6)
        search = host.read(reply["result"])["search"]
    assert (reply["label"], search["nodes"], search["budget"]["seconds"]) == ("unverified", 5, 200)
    assert "capped max_nodes at 5" in reply["warnings"][0]


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def worker_in(log, after=0):
    found = eventually(lambda: re.search(r"working in (\d+)\n", log.read_text()[after:]))
    return psutil.Process(int(found[1]))


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("do", ["spin", "hang"])
def test_a_cancelled_call_stops_its_work(host, do):
    logged = len(host.log.read_text())
    call = host.start("solve", domain="careless", problem={"do": do})
    worker = worker_in(host.log, logged)
    if do == "hang":
        worker.suspend()  # It cannot even hear a request to stop.
    assert host.portal.call(host.client.list_tools).tools
    assert call.cancel()
    eventually(lambda: has_ended(worker))


def test_a_call_that_ignores_its_budget_is_stopped(tmp_path):
    with hosting(tmp_path, tmp_path, "--timeout", "0.1", "--verify-timeout", "0.1") as host:
        error = host.error("solve", domain="careless", problem={"do": "hang"})
    assert "time limit" in error["message"]


def test_a_killed_server_leaves_no_worker(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", expose(CARELESS, CARELESS, tmp_path / "site")["PYTHONPATH"])
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    errand = {"domain": "careless", "problem": {"do": "hang"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "solve", "arguments": errand}},
    ]
    command, log = [sys.executable, "-P", "-m", "reason_tree", "mcp", *PATIENT], tmp_path / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=output, stderr=output, text=True
        ) as server,
    ):
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
        worker = worker_in(log)
        server.kill()
    eventually(lambda: has_ended(worker))


def test_the_root_must_be_a_folder_and_is_never_the_whole_disk_by_default(cli, tmp_path):
    assert "is not a folder" in cli("mcp", "--root", tmp_path / "none").stderr
    assert "--root" in cli("mcp", cwd=tmp_path.anchor).stderr


def test_the_skill_names_every_tool_and_label():
    skill = (Path(__file__).parents[2] / "skills/reason-tree/SKILL.md").read_text("utf-8")
    assert re.match(r"---\nname: reason-tree\ndescription: .{50,1024}\n---\n", skill)
    for word in [*TOOLS, "verified", "unverified", "underdetermined", "refuted", "no_solution"]:
        assert f"`{word}`" in skill
