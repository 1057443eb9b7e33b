"""Past each limit in docs/limits.md, the real command refuses within a cap on memory and CPU."""

import json

import pytest

from reason_tree import solve
from reason_tree.contract import InputError, parse_yaml
from stress.sizes import capped

FAN = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{', '.join(['*' + a] * 9)}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)
PROBLEMS = {
    "bytes": lambda: " " * 16_000_001,
    "yaml": lambda: "facts: [" + "a, " * 400_000 + "]",
    "levels of yaml": lambda: "facts: " + "[" * 500_000,
    "levels of json": lambda: '{"facts": ' + "[" * 64 + "]" * 64 + "}",
    "far more levels of json": lambda: '{"facts": ' + "[" * 2_000_000 + "]" * 2_000_000 + "}",
    "aliases of lists": lambda: FAN,
    "aliases of text": lambda: f"a: &a {'x' * 20_000}\nfacts: [{'*a, ' * 100_000}]",
    "aliases merged": lambda: (
        FAN.replace("[x, x, x, x, x, x, x, x, x]", "{x: 1}")
        .replace(" [", " {<<: [")
        .replace("]", "]}")
    ),
    "an alias of itself": lambda: "facts: &a [*a]",
}


def refusal(*arguments):
    ran = capped(*arguments, "--json", megabytes=600, seconds=10)
    assert (ran.returncode, ran.stderr) == (2, "")
    return json.loads(ran.stdout)["error"]


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_problem_file(name, tmp_path):
    (tmp_path / "big.yaml").write_text(PROBLEMS[name]())
    assert refusal("solve", "decide", tmp_path / "big.yaml")["code"] == "too_large"


@pytest.mark.parametrize("command", ["solve decide", "verify", "show"])
def test_input_with_no_end(command):
    assert refusal(*command.split(), "/dev/zero")["code"] == "too_large"


def test_a_result_nested_too_deep(tmp_path):
    (tmp_path / "r.json").write_text('{"format": 1, "problem": ' + "[" * 10**6 + "]" * 10**6 + "}")
    assert "recursion limit" in refusal("verify", tmp_path / "r.json")["message"]


def test_a_certificate_too_large_is_left_unchecked(tmp_path):
    saved = solve("arithmetic", "24").model_dump() | {"certificate": "x" * 64_000_000}
    (tmp_path / "r.json").write_text(json.dumps(saved))
    ran = capped("verify", tmp_path / "r.json", megabytes=600, seconds=10)
    assert (ran.returncode, "past the limit of 64,000,000 bytes" in ran.stdout) == (3, True)


@pytest.mark.parametrize("inner", ["x", "[]"])
def test_levels_count_through_aliases(inner):
    def nest(levels):
        return f"a: &a {'[' * 30}{inner}{']' * 30}\nb: {'[' * levels}*a{']' * levels}"

    fitting = 33 - (inner == "[]")
    assert parse_yaml(nest(fitting), "x")["b"]
    with pytest.raises(InputError, match="line 2: past the limit"):
        parse_yaml(nest(fitting + 1), "x")


def test_json_may_be_larger_than_yaml():
    assert len(parse_yaml(json.dumps([10**9] * 100_000), "x")) == 100_000
