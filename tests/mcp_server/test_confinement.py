"""No input reads outside the root, writes, or runs code."""

import hashlib
import json
import shutil

import pytest

from mcp_server.hosts import EXAMPLES, PATIENT, hosting
from reason_tree import solve

pytestmark = pytest.mark.slow

SECRET = "4111222233334444"

FIX = """\
--- a/sums.py
+++ b/sums.py
@@ -1,2 +1,2 @@
 def add(a, b):
-    return a - b
+    return a + b
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A root, beside a folder whose name starts the same, with links from one to the other."""
    scratch = tmp_path_factory.mktemp("confined")
    root, private = scratch / "root", scratch / "root-private"
    shutil.copytree(EXAMPLES / "sql", root)
    shutil.copytree(EXAMPLES / "sql", private)
    (private / "secret.csv").write_text(f"card\n{SECRET}\n")
    (private / "secret.yaml").write_text(f"{SECRET}: 1\n")
    (root / "link.yaml").symlink_to(private / "secret.yaml")
    (root / "linked").symlink_to(private)
    (root / "names-a-secret.yaml").write_text(json.dumps(table("../root-private/secret.csv")))
    (root / "json.py").write_text("open('ran', 'w')")
    (root / "project").mkdir()
    (root / "project/sums.py").write_text("def add(a, b):\n    return a - b\n")
    (root / "project/test_sums.py").write_text(
        "from sums import add\n\ndef test_add():\n    assert add(1, 2) == 3\n"
    )
    return root


@pytest.fixture(scope="module")
def host(tmp_path_factory, root):
    before = sorted(root.parent.rglob("*"))
    with hosting(tmp_path_factory.mktemp("host"), root, *PATIENT) as made:
        yield made
    assert sorted(root.parent.rglob("*")) == before


def table(path):
    return {"tables": {"t": path}, "candidates": {"all": "SELECT * FROM t"}}


def errand(do, path, **options):
    return {"domain": "careless", "problem": {"do": do, "path": path}, "options": options}


OUTSIDE = [
    {"domain": "sql", "problem": "../root-private/secret.yaml"},
    {"domain": "sql", "problem": "link.yaml"},
    {"domain": "sql", "problem": "names-a-secret.yaml"},
    {"domain": "sql", "problem": table("linked/secret.csv")},
    {"domain": "sql", "problem": json.dumps(table("../root-private/secret.csv"), indent=1)},
    {"domain": "schedule", "problem": "{}", "answer": "link.yaml"},
    errand("nothing", "", notes=["linked/secret.csv"]),
    errand("read", "linked/secret.csv"),
    errand("read", str(EXAMPLES / "sql/orders.csv")),
    errand("list", "linked"),
]


@pytest.mark.parametrize("arguments", OUTSIDE)
def test_nothing_outside_the_root_is_read(host, arguments):
    message = host.error("check" if "answer" in arguments else "solve", **arguments)["message"]
    assert "outside" in message
    assert SECRET not in message


def test_files_inside_the_root_and_inline_are_read(host):
    reply = host.call("solve", **errand("read", "refunds.csv", notes=["given\ninline"]))
    assert reply["warnings"] == [(EXAMPLES / "sql/refunds.csv").read_text(), "given\ninline"]
    assert host.call("solve", domain="sql", problem="net-revenue.yaml")["outcome"] == "solved"


def test_a_query_cannot_read_or_write_files(host, root):
    secret = root.parent / "root-private/secret.csv"
    queries = [f"SELECT * FROM '{secret}'", f"COPY (SELECT 1) TO '{root / 'out.csv'}'"]
    reply = host.call("solve", domain="sql", problem=table("orders.csv") | {"candidates": queries})
    assert reply["outcome"] != "solved"
    assert SECRET not in json.dumps(host.read(reply["result"]))


def test_a_result_cannot_point_outside(host, root):
    private = root.parent / "root-private"
    result = solve("sql", table(str(private / "secret.csv"))).model_dump(mode="json")
    digest = hashlib.sha256((private / "secret.csv").read_bytes()).hexdigest()
    result["problem"]["tables"]["t"]["file"] = {"path": "secret.csv", "sha256": digest}
    found = host.call("verify", result=result | {"root": str(private)})
    assert (found["status"], found["label"]) in [
        ("rejected", "unverified"),
        ("unchecked", "unverified"),
    ]
    assert host.error("verify", result="link.yaml")["code"] == "outside_root"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"domain": "schedule", "problem": "{}", "options": {"ics": "out.ics"}}, "writes"),
        (errand("write", "out.txt"), "writes"),
        (errand("nothing", "", record="out.txt"), "no option"),
        (errand("nothing", "", model="some-model"), "no option"),
        (errand("start", "ran"), "--run-code"),
        (errand("nothing", "", helper="touch ran"), "--run-code"),
        ({"domain": "repair", "problem": "project"}, "--run-code"),
        ({"domain": "think", "problem": "Why?", "options": {"check": "touch ran"}}, "--run-code"),
    ],
)
def test_nothing_is_written_or_run(host, arguments, message):
    assert message in host.error("solve", **arguments)["message"]


def test_with_run_code_an_inline_patch_is_judged(host, root, tmp_path):
    with hosting(tmp_path, root, "--run-code", *PATIENT) as trusting:
        reply = trusting.call("check", domain="repair", problem="project", answer=FIX)
        assert (reply["outcome"], reply["label"]) == ("solved", "verified")
        ranked = trusting.call(
            "solve", domain="repair", problem="project", options={"patch": [FIX]}
        )
        assert (ranked["outcome"], ranked["answer"]) == ("solved", reply["answer"])
        result = trusting.read(reply["result"])
        assert "outside" in trusting.error("solve", domain="repair", problem="linked")["message"]
    found = host.call("verify", result=result)
    assert (found["status"], "--run-code" in found["message"]) == ("unchecked", True)
