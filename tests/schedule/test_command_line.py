import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import icalendar
import pytest
import recurring_ical_events

from schedule.helpers import problem, solve, starts

EXAMPLES = Path(__file__).parents[2] / "examples" / "schedule"
QUICK = [
    *("--person", "berlin,Europe/Berlin,berlin.ics,berlin@example.com"),
    *("--person", "new_york,America/New_York,new_york.ics"),
    *("--duration", "45m", "--from", "2027-01-04", "--to", "2027-01-05", "--zone", "Europe/Berlin"),
]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(EXAMPLES, tmp_path / "examples")


def test_the_examples():
    assert starts(solve(EXAMPLES / "first-slot.yaml")) == ["2027-03-10T15:15"]
    assert starts(solve(EXAMPLES / "interview-loop.yaml"))[0] == "2027-01-05T10:00"
    assert solve(EXAMPLES / "unknown-zone.yaml").label == "underdetermined"

    weekly = solve(EXAMPLES / "weekly-across-clock-change.yaml")
    assert starts(weekly) == ["2027-03-08T15:00", *(f"2027-03-{d}T14:00" for d in (15, 22, 29))]
    assert "for london in the weeks of 2027-03-15 and 2027-03-22" in weekly.claim

    none = solve(EXAMPLES / "no-slot.yaml")
    assert none.certificate["constraints"] == [["hours", "berlin"], ["hours", "san_francisco"]]
    assert none.details["change"]["text"] == "stretch the working hours of san_francisco by 1h30m"
    assert "from Mon 2027-06-07 00:00 to Sat 2027-06-12 00:00 UTC" in none.claim
    assert "every 15m" in none.claim


@pytest.mark.slow
def test_no_problem_file_is_needed(cli, folder):
    (folder / "saved").mkdir()
    saving = ["--save-problem", "saved/p.yaml", "-o", "result.json", "--json"]
    ran = cli("solve", "schedule", *QUICK, *saving, cwd=folder)
    assert (ran.returncode, ran.json["answer"]["meetings"][0]["start"]) == (
        0,
        "2027-01-05T15:00:00Z",
    )
    assert "Mon-Fri 09:00-17:00" in ran.json["warnings"][0]
    assert "Workshop" not in ran.stdout
    assert solve(folder / "saved/p.yaml").answer == ran.json["answer"]

    assert cli("verify", "result.json", cwd=folder).returncode == 0
    (folder / "berlin.ics").write_text("changed")
    assert cli("verify", "result.json", cwd=folder).returncode == 3
    shown = cli("show", "result.json", cwd=folder).stdout
    assert "10:00-10:45 America/New_York" in shown
    assert "Who is busy when" in shown


@pytest.mark.slow
def test_check_names_each_broken_constraint_and_writes_no_invitation(cli, folder):
    ran = cli(
        "check", "schedule", *QUICK, "--answer", "2027-01-04 14:30", "--ics", "a.ics", cwd=folder
    )
    assert ran.returncode == 1
    for fault in ("berlin is busy", "working hours of new_york", "new_york is busy for 15m"):
        assert fault in " ".join(ran.stdout.split())
    assert not (folder / "a.ics").exists()


@pytest.mark.slow
def test_check_takes_a_timetable(cli, folder):
    answer = solve(folder / "interview-loop.yaml").answer
    path = folder / "answer.json"
    path.write_text(json.dumps(answer))
    arguments = ["check", "schedule", folder / "interview-loop.yaml", "--answer", path, "--json"]
    assert cli(*arguments).returncode == 0
    answer["meetings"][1] |= {"start": "2027-01-05T10:15:00Z", "end": "2027-01-05T11:45:00Z"}
    path.write_text(json.dumps(answer))
    broken = "; ".join(cli(*arguments).json["details"]["broken"])
    assert "technical must start after screen ends" in broken
    assert "screen overlaps technical for candidate, 11:15 to 11:30" in broken
    assert "large_room is busy for 15m" in broken


@pytest.mark.slow
def test_one_end_of_the_window_can_be_overridden(cli):
    text = (EXAMPLES / "first-slot.yaml").read_text()
    ran = cli("solve", "schedule", "-", "--from", "2027-03-11T00:00Z", "--json", input=text)
    assert ran.json["answer"]["meetings"][0]["start"] == "2027-03-11T14:00:00Z"


@pytest.mark.slow
def test_an_input_is_never_overwritten(cli, folder):
    before = (folder / "berlin.ics").read_bytes()
    assert cli("solve", "schedule", *QUICK, "--ics", "./berlin.ics", cwd=folder).returncode == 2
    assert (folder / "berlin.ics").read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hours", "repeat"),
    [
        ("10:00-17:00", None),
        ("10:00-17:00", {"every": "week", "times": 5}),
        ("10:00-17:00", {"every": "weekday", "times": 12}),
        ("10:00-17:00", {"every": "2 weeks", "times": 3}),
        ("10:00-17:00", {"every": "month", "times": 3}),
        ("01:30-05:00", {"every": "day", "times": 9}),
        ("02:30-05:00", {"every": "day", "times": 9}),
    ],
)
def test_an_invitation_reads_back_to_the_same_instants(tmp_path, hours, repeat):
    ana = {"zone": "America/New_York", "hours": hours, "email": "ana@example.com"}
    window = "2027-03-08T00:00Z", "2027-06-01T00:00Z"
    path = tmp_path / "invitation.ics"
    data = problem({"ana": ana}, *window, repeat=repeat, name="a; b\nEND:VEVENT")
    spans = [[each["start"], each["end"]] for each in solve(data, ics=path).answer["meetings"]]
    assert len(spans) == (repeat["times"] if repeat else 1)

    ours = solve(problem({"ben": {"calendars": [str(path)]}}, *window))
    assert ours.details["busy"]["ben"] == spans
    calendar = icalendar.Calendar.from_ical(path.read_bytes())
    theirs = recurring_ical_events.of(calendar).between(datetime(2027, 1, 1), datetime(2028, 1, 1))
    stamps = [[f"{t.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" for t in (e.start, e.end)] for e in theirs]
    assert sorted(stamps) == spans
