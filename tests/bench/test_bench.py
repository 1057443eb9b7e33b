import signal
from xml.etree import ElementTree

import pytest

from reason_tree.bench.statistics import Share, mcnemar


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_report_counts_and_pairs(desk):
    # Halving n takes n / 2 nodes, and shows an odd n to be so one node later.
    conditions = ["few --max-nodes 3", "more --max-nodes 8", "shallow --max-depth 1"]
    desk.freeze([2, 4, 6, 9, 12, 40], *(f"--condition={each}" for each in conditions))
    done = desk.bench("--json")
    few, more, _ = done.json["conditions"]
    assert done.returncode == 0
    assert [each["accuracy"]["count"] for each in done.json["conditions"]] == [3, 5, 1]
    assert few["labels"] == {"verified": 3, "unverified": 3, "underdetermined": 0}
    assert more["outcomes"] == {"solved": 4, "no_solution": 1, "unknown": 1}
    assert (more["missed"], more["false_verified"]) == (["n40"], [])
    assert (few["nodes"], few["calls"], few["cost"]) == (1 + 2 + 3 * 4, 0, 0)
    assert done.json["pairs"][0] == {
        "first": "few",
        "second": "more",
        "p": 0.5,
        "both": 3,
        "only_first": 0,
        "only_second": 2,
        "neither": 1,
    }
    assert [group["name"] for group in done.json["groups"]] == ["2", "4", "6", "9", "12", "40"]

    folder = desk / "runs/cases/holdout"
    for name, points in [("budget.svg", 3), ("by-rating.svg", 18)]:
        assert len(ElementTree.parse(folder / name).findall(".//{*}circle")) == points
    again = desk.bench("--by", "tags")
    assert again.stdout == (folder / "report.md").read_text()
    assert "5/6 = 83.3% (43.6% to 97.0%)" in again.stdout
    assert "| odd  | 0/1 = 0%" in again.stdout
    assert len(desk.started()) == 18
    assert desk.run("show", folder / "more.jsonl").returncode == 0


def test_a_false_verified_is_named_and_fails_the_run(desk):
    desk.freeze([2, 1001, 1003])
    done = desk.bench()
    assert done.returncode == 1
    assert "**False `verified` from search:** n1001\n" in done.stdout
    assert "1/3 = 33.3%" in done.stdout
    assert "1 fault" in done.stdout


def test_the_run_needs_no_key_and_the_score_needs_the_right_one(desk):
    desk.freeze([2, 4, 5])
    key = desk / "holdouts/cases/holdout.key.jsonl"
    honest = key.read_text()
    key.unlink()
    assert desk.bench().returncode == 2
    assert len(desk.saved()) == 3
    key.write_text(honest.replace('"half":2', '"half":3'))
    assert desk.bench("--json").json["error"]["code"] == "mismatch"
    key.write_text(honest)
    assert desk.bench("--json").json["conditions"][0]["accuracy"]["count"] == 3
    assert len(desk.started()) == 3


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("holdouts/cases/holdout.jsonl", '"number":4', '"number":2'),
        ("manifests/cases.json", '"nodes": 50', '"nodes": 51'),
        ("notes.txt", "first", "second"),
    ],
)
def test_changed_data_or_settings_are_refused_before_any_work(desk, file, old, new):
    (desk / "notes.txt").write_text("first")
    desk.freeze([2, 4], "--max-nodes", 50, notes="notes.txt")
    replace(desk / file, old, new)
    done = desk.bench("--json")
    assert (done.returncode, done.json["error"]["code"], desk.started()) == (2, "mismatch", [])


def test_flags_may_repeat_the_manifest_but_not_differ_from_it(desk):
    desk.freeze([2, 4], "--max-nodes", 50)
    assert "search has 50" in desk.bench("--max-nodes", 51).stderr
    assert desk.bench("--strategy", "beam").returncode == 2
    assert desk.bench("--max-nodes", 50).returncode == 0


def test_a_benchmark_with_outside_files_can_be_moved(desk):
    (desk / "old").mkdir()
    (desk / "old/notes.txt").write_text("first")
    desk.write_cases([2, 4], "old/cases.jsonl", notes="notes.txt")
    desk.run("freeze", "halving", "old/cases.jsonl", "--into", "old")
    (desk / "old").rename(desk / "new")
    done = desk.run("bench", "new/manifests/cases.json", "--split", "dev", "--json")
    assert done.json["conditions"][0]["accuracy"]["rate"] == 1


@pytest.mark.parametrize(("jobs", "finished"), [(1, 2), (2, 7)])
def test_a_killed_run_loses_and_repeats_nothing(desk, jobs, finished):
    numbers = list(range(2, 18, 2))
    desk.freeze(numbers)
    (desk / "hold-6").touch()
    running = desk.start("bench", "manifests/cases.json", "--jobs", jobs)
    desk.wait_for(lambda: len(desk.saved()) == finished and 6 in dict(desk.started()))
    assert desk.bench("--json").json["error"]["code"] == "busy"
    running.send_signal(signal.SIGKILL)
    running.wait()
    (desk / "hold-6").unlink()
    with (desk / "runs/cases/holdout/search.jsonl").open("a") as results:
        results.write('{"format":1,"version":"0.')

    assert desk.bench("--json").json["conditions"][0]["accuracy"]["count"] == 8
    assert sorted(row["problem"]["number"] for row in desk.saved()) == numbers
    assert sorted(number for number, _ in desk.started()) == sorted([*numbers, 6])


def test_an_interrupted_search_is_not_a_result(desk):
    desk.freeze([2, 10**9], "--max-nodes", 10**9)
    running = desk.start("bench", "manifests/cases.json")
    desk.wait_for(lambda: len(desk.started()) == 2)
    running.send_signal(signal.SIGTERM)
    assert (running.wait(), len(desk.saved())) == (130, 1)


def test_rows_from_other_code_or_another_manifest_are_not_mixed_in(desk):
    desk.freeze([2, 4, 6])
    assert "only the first 2 of 3" in desk.bench("--limit", 2).stdout
    replace(desk / "site/halving.py", "That is half", "That is a half")
    assert "code that has changed" in desk.bench("--limit", 2).stdout
    assert "other code" in desk.bench().stderr
    (desk / "manifests/cases.json").unlink()
    desk.freeze([8])
    assert "another manifest" in desk.bench().stderr
    assert desk.bench("--restart").returncode == 0
    assert [row["answer"] for row in desk.saved()] == [{"half": 4}]


def test_a_doubled_row_is_refused(desk):
    desk.freeze([2, 4])
    desk.bench()
    results = desk / "runs/cases/holdout/search.jsonl"
    results.write_text(results.read_text() * 2)
    assert "stray row for n2" in desk.bench().stderr


@pytest.mark.parametrize(
    ("count", "of", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (20, 20, 0.8389, 1)],
)
def test_wilson_intervals(count, of, low, high):
    share = Share.counted(count, of)
    assert (share.low, share.high) == (low, high)


def test_mcnemar():
    assert mcnemar(0, 0) == mcnemar(4, 4) == 1
    assert mcnemar(1, 9) == mcnemar(9, 1) == 2 * 11 / 1024
    assert 0 < mcnemar(2400, 2600) < 0.01
