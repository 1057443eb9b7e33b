import hashlib
import json
import re
import tracemalloc

import pytest

from reason_tree.bench.selection import Clause, draw
from reason_tree.contract import Case, InputError


def drawn(where=(), seed=1, size=10, numbers=range(100)):
    cases = (Case({"id": i, "n": n}, None, {"n": n}) for i, n in enumerate(numbers))
    chosen, _ = draw(cases, list(where), set(), seed, size)
    return [case.facts["n"] for _, case in chosen]


def test_the_manifest_records_the_source_the_rule_and_what_was_drawn(desk):
    desk.write_cases(range(100))
    desk.write_cases(range(20, 30), "seen.jsonl", id="called otherwise")
    done = desk.run(
        *("freeze", "halving", "cases.jsonl", "--name", "few", "--credit", "Ours, CC0"),
        *("--where", "rating>=20", "--where", "rating < 60", "--where", "tags~Even"),
        *("--exclude", "seen.jsonl", "--holdout", 9, "--seed", 7, "--max-nodes", 50),
        *("--condition", "plain", "--condition", "wide --strategy beam:3 --max-nodes 9", "--json"),
    )
    manifest = json.loads((desk / "manifests/few.json").read_text())
    assert manifest["seal"] == done.json["seal"]

    def digest(name):
        return hashlib.sha256((desk / name).read_bytes()).hexdigest()

    assert manifest["source"] == {
        "path": "cases.jsonl",
        "sha256": digest("cases.jsonl"),
        "credit": "Ours, CC0",
        "rows": 100,
    }
    assert manifest["rule"]["seed"] == 7
    assert manifest["rule"]["exclude"] == [{"path": "seen.jsonl", "sha256": digest("seen.jsonl")}]
    assert [(c["budget"]["nodes"], c["settings"]) for c in manifest["conditions"]] == [
        (50, {}),
        (9, {"strategy": "beam:3"}),
    ]
    holdout, dev = manifest["splits"]["holdout"], manifest["splits"]["dev"]
    assert len(holdout["ids"]) == 9
    assert sorted(holdout["ids"] + dev["ids"]) == [f"n{n}" for n in range(30, 60, 2)]
    assert holdout["key"]["sha256"] == digest("holdouts/few/holdout.key.jsonl")
    for line in (desk / "holdouts/few/holdout.jsonl").read_text().splitlines():
        assert set(json.loads(line)) == {"id", "problem"}


def test_the_draw_depends_on_the_seed_and_not_on_the_order_of_the_file():
    assert drawn() == drawn(numbers=range(99, -1, -1)) != drawn(seed=2)
    assert drawn(size=20)[:10] == drawn()
    assert drawn(["n>4"], seed=None, size=3) == [5, 6, 7]


@pytest.mark.parametrize("seed", [1, None])
def test_a_repeated_problem_is_drawn_once(seed):
    assert sorted(drawn(seed=seed, numbers=[1, 2, 3] * 20)) == [1, 2, 3]
    assert len(set(drawn(seed=seed, numbers=[*range(30)] * 3))) == 10


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file():
    def peak(rows):
        tracemalloc.start()
        drawn(numbers=range(rows))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(5000) < peak(500) + 50_000


@pytest.mark.parametrize(
    ("clause", "holds"),
    [
        ("rating>=900", True),
        ("rating<1000", True),
        ("rating!=900", False),
        ("themes~FORK", True),
        ("themes~for", False),
        ("themes!~fork", False),
        ("easy=true", True),
        ("mate<3", False),
    ],
)
def test_clauses(clause, holds):
    facts = {"rating": 900, "themes": "pin fork", "easy": True, "mate": None}
    assert Clause.parse(clause).holds(facts) is holds


@pytest.mark.parametrize(
    ("clause", "cause"),
    [("n>1 and n<5", "one comparison"), ("N>1", "Did you mean 'n'"), ("n>1,800", "is a number")],
)
def test_a_bad_rule_is_named(clause, cause):
    with pytest.raises(InputError, match=cause):
        drawn([clause])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--holdout", 5], "short of 5"),
        (["--name", "../up"], "--name"),
        (["--condition", "a", "--condition", "A"], "name of its own"),
        (["--condition", "a --max-nodes 0"], "--condition 'a --max-nodes 0': --max-nodes"),
        (["--condition", "a --ask 1 --peer cat"], "only one of"),
        (["--number", 4], "would change the problems"),
        (["--model", "openai:any"], "unknown option --model"),
    ],
)
def test_a_refusal_writes_nothing(desk, flags, cause):
    desk.write_cases(range(4))
    done = desk.run("freeze", "halving", "cases.jsonl", *flags)
    assert done.returncode == 2
    assert cause in done.stderr
    assert not (desk / "manifests").exists() and not (desk / "holdouts").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"problem": {"number": "x"}, "key": {"outcome": "solved"}}', "line 3: number"),
        ('{"problem": {"number": 8}, "key": 4}', "case 3: key: give an object"),
        ('{"problem": {"number": 8}}', "line 3: key: this is missing"),
        ("8,4", "line 3: not JSON"),
    ],
)
def test_a_bad_case_is_placed(desk, line, cause):
    desk.write_cases(range(2))
    with (desk / "cases.jsonl").open("a") as file:
        print(line, file=file)
    done = desk.run("freeze", "halving", "cases.jsonl")
    assert done.returncode == 2
    assert cause in done.stderr


def test_numbers_in_quotes_compare_as_numbers(desk):
    desk.write_cases([900, 1800])
    text = (desk / "cases.jsonl").read_text()
    (desk / "cases.jsonl").write_text(re.sub(r'(?<="rating": )\d+', r'"\g<0>"', text))
    done = desk.run("freeze", "halving", "cases.jsonl", "--where", "rating<1000", "--json")
    assert done.json["splits"]["holdout"]["ids"] == ["n900"]


def test_what_is_frozen_stays_frozen(desk):
    desk.freeze([2, 4])
    before = (desk / "holdouts/cases/holdout.jsonl").read_bytes()
    done = desk.run("freeze", "halving", "cases.jsonl")
    assert (done.returncode, "frozen already" in done.stderr) == (2, True)
    assert (desk / "holdouts/cases/holdout.jsonl").read_bytes() == before
