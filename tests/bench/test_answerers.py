import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

PEER = """
import json, sys, time
number = json.load(sys.stdin)["problem"]["number"]
if number == 14:
    time.sleep(600)
answers = {2: "1", 4: "3", 6: "six", 8: {"half": 4}, 10: None}
reply = {"answer": answers[number]} if number != 12 else {"answer": {"half": 6}, "certificate": {}}
print(json.dumps(reply | {"nodes": 7}))
"""


def with_peer(desk, numbers, flags=""):
    (desk / "peer.py").write_text(PEER)
    command = shlex.quote(shlex.join([sys.executable, "peer.py"]))
    desk.freeze(numbers, "--condition", "search", "--condition", f"peer --peer {command} {flags}")


def test_a_peer_runs_only_when_allowed_and_is_trusted_no_more_than_anyone(desk):
    with_peer(desk, [2, 4, 6, 8, 10, 12])
    assert "peer was not run: it needs --run-code" in desk.bench().stdout
    assert desk.bench("--only", "peer").returncode == 2
    assert not desk.saved("peer")

    report = desk.bench("--run-code", "--json").json
    outcomes = [row["outcome"] for row in desk.saved("peer")]
    assert outcomes == ["solved", "refuted", "unknown", "unknown", "unknown", "solved"]
    peer = report["conditions"][1]
    assert (peer["missed"], peer["false_verified"], peer["nodes"]) == (["n4", "n6", "n10"], [], 42)
    assert report["pairs"][0]["only_first"] == 3


def test_what_a_peer_claims_is_counted_and_labels_nothing(desk):
    with_peer(desk, [2, 3, 4, 6])
    replies = {
        2: {"answer": "1", "claims": "solved"},
        3: {"answer": None, "claims": "no_solution"},
        4: {"answer": None, "claims": "no_solution"},
        6: {"answer": "six", "claims": "solved"},
    }
    spent = {"seconds": 100, "usage": {"calls": 2, "input_tokens": 30, "output_tokens": 4}}
    (desk / "peer.py").write_text(
        "import json, sys\n"
        f"print(json.dumps({replies}[json.load(sys.stdin)['problem']['number']] | {spent}))"
    )
    peer = desk.bench("--run-code", "--json").json["conditions"][1]
    assert [row["label"] for row in desk.saved("peer")] == ["verified"] + ["unverified"] * 3
    assert (peer["missed"], peer["false_verified"]) == (["n4", "n6"], [])
    assert peer["measures"]["wrong, of those it claims"]["count"] == 2
    assert (peer["cpu_seconds"], peer["calls"], peer["tokens"]) == (400, 8, 136)


def test_a_slow_peer_misses(desk):
    with_peer(desk, [14], "--timeout 0.2")
    assert desk.bench("--run-code", "--json").json["conditions"][1]["missed"] == ["n14"]


def test_a_broken_peer_stops_the_run_and_is_not_scored(desk):
    with_peer(desk, [2, 16])
    done = desk.bench("--run-code", "--json")
    assert (done.returncode, done.json["error"]["code"]) == (2, "peer")
    assert "KeyError: 16" in done.json["error"]["message"]
    assert len(desk.saved("peer")) == 1


@pytest.fixture
def server():
    """A model that says what it is told to, and then fails."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            served.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            if not served.replies:
                return self.send_error(503)
            message = {"role": "assistant", "content": json.dumps(served.replies.pop(0))}
            body = {
                "id": "1",
                "object": "chat.completion",
                "created": 1,
                "model": "scripted",
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12},
            }
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            return self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.replies = [], []
        served.flags = [
            "--model",
            "scripted",
            "--base-url",
            f"http://127.0.0.1:{served.server_port}",
        ]
        threading.Thread(target=served.serve_forever, daemon=True).start()
        yield served
        served.shutdown()


def test_a_direct_answer_a_vote_and_a_gated_search(desk, server):
    conditions = ["plain", "direct --ask 1", "vote --ask 5", "gated --propose --max-calls 1"]
    flags = ["--prompt", "Half of {number}?", *(f"--condition={each}" for each in conditions)]
    desk.freeze([4, 6], *flags, "--answer-pattern", "^[0-9]+$")
    said = ["2", "x", *["2", "5", "+5", "x", "x"], *["9", "3", "03", "8", "8"]]
    server.replies += [{"answer": text} for text in said] + [{"suggestions": ["7", "1"]}] * 2
    report = desk.bench(*server.flags, "--json").json
    plain, direct, vote, gated = report["conditions"]

    assert (plain["calls"], plain["model"], plain["missed"]) == (0, None, [])
    assert (direct["calls"], direct["tokens"], direct["cost"]) == (2, 24, None)
    assert direct["missed"] == ["n6"]
    # The verifier knew that 2 was right, and had no say in the vote.
    assert [row["answer"] for row in desk.saved("vote")] == [{"half": 5}, {"half": 3}]
    assert vote["suggestions"] == {"suggested": 10, "solved": 3, "refuted": 5, "unreadable": 2}
    assert (vote["missed"], vote["false_verified"]) == (["n4"], [])
    assert gated["suggestions"] == {"suggested": 4, "legal": 2, "illegal": 2}
    assert (gated["calls"], gated["missed"], len(server.requests)) == (2, [], 14)
    assert server.requests[0]["messages"][-1]["content"].startswith("Half of 4?\n")
    assert "^[0-9]+$" in json.dumps(server.requests[0]["response_format"])

    other = desk.bench(*server.flags[2:], "--model", "another")
    assert "came from the model scripted" in other.stderr


@pytest.mark.parametrize("flags", [["--ask", 2], ["--propose", "--max-calls", 1]])
def test_a_model_that_is_down_is_not_scored_as_wrong(desk, server, flags):
    desk.freeze([4], *flags)
    server.replies += [{"answer": "2"}] * ("--ask" in flags)
    done = desk.bench(*server.flags, "--json")
    assert (done.returncode, done.json["error"]["code"], desk.saved()) == (2, "model", [])


@pytest.mark.model
def test_a_real_model(desk):
    conditions = ["--condition=direct --ask 1", "--condition=vote --ask 2"]
    desk.freeze([4, 6], *conditions, "--answer-pattern", "^[0-9]$")
    direct, vote = desk.bench("--json").json["conditions"]
    assert (direct["calls"], vote["calls"], vote["suggestions"]["suggested"]) == (2, 4, 4)
    assert "unreadable" not in vote["suggestions"]
    assert direct["false_verified"] == vote["false_verified"] == []
