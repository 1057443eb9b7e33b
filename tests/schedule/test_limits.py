"""Past each stated limit, the real command refuses quickly and in little memory."""

import json
from itertools import count

import pytest

from reason_tree_verifiers.shared.calendars import files
from reason_tree_verifiers.shared.times.intervals import Intervals
from schedule.helpers import event, problem, solve, write_calendar
from stress.sizes import capped

pytestmark = pytest.mark.slow


def series(rule, zone="UTC", uid="a"):
    return event(f"DTSTART;TZID={zone}:20270101T000000", "DURATION:PT1S", f"RRULE:{rule}", uid=uid)


def refusal(folder, data):
    (folder / "problem.json").write_text(json.dumps(data))
    ran = capped("solve", "schedule", folder / "problem.json", "--json", megabytes=600, seconds=20)
    assert ran.returncode == 2, ran.stderr
    assert json.loads(ran.stdout)["error"]["code"] == "too_large"
    return json.loads(ran.stdout)["error"]["message"]


@pytest.mark.parametrize(
    ("components", "message"),
    [
        (lambda: [series("FREQ=SECONDLY")], "too often"),
        (lambda: [series("FREQ=SECONDLY;INTERVAL=9", "Nowhere")], "too often"),
        (lambda: [["BEGIN:X", "END:X"]] * 500_000, "500,000 entries"),
    ],
)
def test_a_calendar_past_a_limit(tmp_path, components, message):
    write_calendar(tmp_path / "a.ics", *components())
    assert message in refusal(tmp_path, problem({"ana": {"calendars": "a.ics"}}))


def test_a_huge_calendar(tmp_path):
    with (tmp_path / "a.ics").open("wb") as stream:
        stream.truncate(files.MAX_BYTES + 1)
    assert "100,000,000 bytes" in refusal(tmp_path, problem({"ana": {"calendars": "a.ics"}}))


def test_too_many_starts(tmp_path):
    data = problem(
        {"ana": {"zone": "UTC"}}, end="2029-01-01", repeat={"every": "day", "times": 400}
    )
    assert "2,000,000 starts" in refusal(tmp_path, data | {"step": "1m"})


def test_a_large_case_split_is_rejected(tmp_path):
    data = problem({"ana": {"zone": "UTC"}}, end="2029-01-01")
    saved = json.loads(solve(data).model_dump_json())
    cases = [{"split": "call", "cuts": list(range(1, 60_000))}] * 20
    conflict = {"kind": "conflict", "constraints": [], "cases": cases, "witnesses": []}
    forged = saved | {"outcome": "no_solution", "answer": None, "certificate": conflict}
    (tmp_path / "result.json").write_text(json.dumps(forged))
    ran = capped("verify", tmp_path / "result.json", "--json", megabytes=600, seconds=20)
    assert (ran.returncode, json.loads(ran.stdout)["code"]) == (1, "cases_left_out")


def test_an_unknown_zone_s_offsets_are_tried_for_one_week_only(monkeypatch):
    calls, stretch = count(), Intervals.stretch
    monkeypatch.setattr(Intervals, "stretch", lambda *given: (next(calls), stretch(*given))[1])
    data = problem({"ana": {"hours": "09:00-09:30"}}, end="2028-01-03T00:00Z")
    assert solve(data, step="1h").outcome == "no_solution"
    assert next(calls) < 4 * 105 * 7 * 24
