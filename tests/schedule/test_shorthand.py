"""Meetings that a CSV lists, and the keys of rotas as people type them."""

import json

import pytest

from reason_tree.contract import InputError, read_problem, validate
from reason_tree_adapters.schedule.lenient import LenientSchedule
from schedule.helpers import check, solve

WEEK = {"zone": "Europe/Berlin", "window": {"from": "2027-03-26", "to": "2027-03-30"}}
STAFF = ["ann", "bob", "cy"]
NIGHT = {"name": "night", "duration": "8h", "one_of": STAFF, "start": "2027-03-26 10pm"}


def read(meeting=NIGHT, person=None, **keys):
    people = {name: {"zone": "Europe/Berlin", **(person or {})} for name in STAFF}
    data = WEEK | {"people": people, "meetings": [meeting]} | keys
    return validate(LenientSchedule, data).model_dump()


@pytest.fixture
def listed(tmp_path):
    def write(content, **keys):
        (tmp_path / "talks.csv").write_text(content)
        (tmp_path / "p.yaml").write_text(json.dumps(WEEK | {"meetings": "talks.csv"} | keys))
        return tmp_path / "p.yaml"

    return write


@pytest.mark.parametrize(
    ("typed", "aims"),
    [("Load", ["load"]), ("moves, then load", ["moves", "load"]), (["moves"], ["moves"])],
)
def test_aims_are_a_word_or_a_list(typed, aims):
    assert read(minimize=typed)["minimize"] == aims


def test_a_misspelt_aim_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'inconvenience'"):
        read(minimize="inconvience")


def test_limits_may_come_with_their_units():
    typed = {
        "rest": "11 hours",
        "weekly_cap": "5 shifts",
        "daily_cap": "8 h",
        "capacity": "9 seats",
    }
    saved = read(person=typed)["people"]["ann"]
    assert [saved[key] for key in typed] == ["11h", 5, "8h", 9]


def test_so_many_from_a_pool_is_that_pool_repeated():
    meeting = read(NIGHT | {"one_of": {"count": 2, "from": STAFF}})["meetings"][0]
    assert meeting["one_of"] == [STAFF, STAFF]


@pytest.mark.parametrize(
    "pool", [{"count": 4, "from": STAFF}, {"count": 0, "from": STAFF}, {"n": 1}]
)
def test_a_count_that_no_pool_can_meet_is_refused(pool):
    with pytest.raises(InputError) as caught:
        read(NIGHT | {"one_of": pool})
    assert caught.value.field == "meetings.0.one_of"


def test_the_step_suits_the_stated_starts_unless_it_is_given():
    late = NIGHT | {"start": "2027-03-26 22:10"}
    assert (read()["step"], read(late)["step"], read(late, step="10m")["step"]) == (
        "15m",
        "5m",
        "10m",
    )


def test_a_duty_that_rotates_keeps_its_wall_time_over_a_clock_change():
    meetings = read(NIGHT | {"repeat": {"every": "day", "times": 3, "rotate": True}})["meetings"]
    days = ["2027-03-26", "2027-03-27", "2027-03-28"]
    assert [(m["name"], m["start"], m["repeat"]) for m in meetings] == [
        (f"night {day}", f"{day}T22:00", None) for day in days
    ]


@pytest.mark.parametrize(("friday", "odd"), [("2027-03-26", "7h"), ("2027-10-29", "9h")])
def test_a_night_with_an_end_follows_the_clocks(friday, odd):
    night = NIGHT | {"start": f"{friday} 22:00", "duration": None, "end": "6am"}
    night["repeat"] = {"every": "day", "times": 3, "rotate": True}
    meetings = read(night, window={"from": friday, "to": "2027-11-02"})["meetings"]
    assert [each["duration"] for each in meetings] == ["8h", odd, "8h"]


@pytest.mark.parametrize(
    "keys", [{"duration": "8h"}, {"start": None}, {"end": "2027-03-27 06:00"}, {"end": "dawn"}]
)
def test_an_end_is_a_time_of_day_in_place_of_a_duration(keys):
    with pytest.raises(InputError, match=r"time of day|dawn"):
        read(NIGHT | {"duration": None, "end": "06:00"} | keys)


def test_a_duty_that_rotates_needs_a_start():
    with pytest.raises(InputError, match="give its first `start`"):
        read(NIGHT | {"start": None, "repeat": {"every": "day", "times": 3, "rotate": True}})


def test_a_rota_s_rows_find_their_duties_by_date():
    night = NIGHT | {"repeat": {"every": "day", "times": 2, "rotate": True}}
    data = WEEK | {"people": {name: {} for name in STAFF}, "meetings": [night]}
    rows = "Shift,Date,Start,Name\nnight,26.3.2027,22:00,ann\nnight,27.3.2027,22:00,cy\n"
    answer = check(data, rows).answer["meetings"]
    assert [(each["name"], each["attendees"]) for each in answer] == [
        ("night 2027-03-26", ["ann"]),
        ("night 2027-03-27", ["cy"]),
    ]


def test_each_column_gives_its_key(listed):
    path = listed(
        "Title;Minutes;Speakers;Room;Size;After;Currently;Pool;Needed;Hours\n"
        "opening;45;Ann Lee, Bo Ray;hall or attic;120;;26.03.2027 09:00;;;\n"
        "closing;30;ann lee;TBA;;opening;;cy, dee, eve;2;Fri 2pm-5pm\n"
    )
    problem = read_problem(LenientSchedule, str(path)).model_dump(exclude_defaults=True)
    opening, closing = problem["meetings"]
    assert opening == {
        "name": "opening",
        "duration": "45m",
        "attendees": ["Ann Lee", "Bo Ray"],
        "room": ["hall", "attic"],
        "currently": "2027-03-26T09:00",
        "size": 120,
    }
    assert (closing["attendees"], closing["one_of"]) == (["Ann Lee"], [["cy", "dee", "eve"]] * 2)
    assert (closing["after"][0]["meeting"], closing["hours"]) == ("opening", "Fri 14:00-17:00")


def test_keys_beside_the_file_fill_its_empty_cells(listed):
    entry = {"file": "talks.csv", "duration": "30m", "room": ["hall"]}
    path = listed("name,duration,speaker\na,1h,ann\nb,,ann\n", meetings=entry)
    meetings = solve(path).problem["meetings"]
    assert [(m["duration"], m["room"]) for m in meetings] == [("1h", ["hall"]), ("30m", ["hall"])]


def test_rows_of_one_name_are_told_apart(listed):
    path = listed("subject,duration,teacher\nmaths,45m,ann\nmaths,45m,ann\n")
    assert [m["name"] for m in solve(path).problem["meetings"]] == [
        "maths (line 2)",
        "maths (line 3)",
    ]


def test_someone_whom_only_the_file_names_gets_a_warning(listed):
    path = listed("name,duration,speaker\na,1h,anne\n", people={"ann": {"busy": "2027-03-26"}})
    assert any("talks.csv" in each and "anne" in each for each in solve(path).warnings)


def test_a_room_that_the_problem_does_not_list_is_refused(listed):
    with pytest.raises(InputError, match="Did you mean 'hall'"):
        solve(listed("name,duration,room\na,1h,hal\n", rooms={"hall": {}}))


def test_a_fault_in_a_row_is_told_with_its_line(listed):
    with pytest.raises(InputError, match=r"talks\.csv, line 3: duration"):
        solve(listed("name,duration,speaker\na,1h,ann\nb,,ann\n"))


def test_the_list_is_never_overwritten(listed, tmp_path):
    with pytest.raises(InputError, match="one of the inputs"):
        solve(listed("name,duration,speaker\na,1h,ann\n"), timetable=tmp_path / "talks.csv")
