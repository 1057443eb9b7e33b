"""A meeting's own limits: its size, hours, fixed start and pools."""

import re
from contextlib import nullcontext

import pytest
from pydantic import ValidationError

from reason_tree.contract import InputError, Refuted, Solved, validate
from reason_tree_adapters.schedule.lenient import LenientSchedule
from reason_tree_verifiers.schedule import bounds, problem
from reason_tree_verifiers.shared.calendars.pools import matching
from schedule.evidence import FOUND, PROPOSED, answer, at, conflict, placed, rejection, witness
from schedule.helpers import plan, solve, starts, verdict

ROOMS = {"hall": {"capacity": 30}, "nook": {"capacity": 4}}
MORNING = {"first": "2027-01-04T09:00", "last": "2027-01-04T12:00", "step": "1h"}


def call(people=None, rooms=ROOMS, **meeting):
    return plan(people or {"ann": {}}, {"name": "call"} | meeting, rooms=rooms, **MORNING)


def faults(data, *entries):
    found = verdict(data, answer(*entries), PROPOSED)
    assert isinstance(found, Solved | Refuted), found
    return found.details.get("broken", [])


@pytest.mark.parametrize(
    ("size", "broken"), [(None, []), (4, []), (5, ["call is for 5, and nook holds 4"])]
)
def test_a_room_holds_no_more_than_its_capacity(size, broken):
    assert faults(call(room=["hall", "nook"], size=size), at(9, "ann", "nook")) == broken


def test_the_first_slot_waits_for_a_room_that_is_large_enough():
    rooms = ROOMS | {"hall": {"capacity": 30, "busy": "2027-01-04T09:00Z/10:00Z"}}
    people = {"ann": {}, "bob": {}}
    result = solve(call(people, rooms, room=["nook", "hall"], one_of=["bob"], size=5))
    assert result.answer_text == "call: Mon 2027-01-04 10:00-11:00 UTC, with bob, in hall"


def test_a_meeting_too_large_for_every_room_conflicts_with_its_size():
    result = solve(call(room=["hall", "nook"], size=31))
    assert result.claim.endswith("The cause is: the size of call.")


def test_a_room_that_must_be_used_is_too_small_only_while_the_size_counts():
    data = call(attendees=["ann", "nook"], size=5)
    assert verdict(data, None, conflict("size call")).details["conflict"] == ["the size of call"]
    assert rejection(data, None, conflict()) == "open_case"


@pytest.mark.parametrize(
    ("hour", "broken"),
    [
        (10, []),
        (9, ["call at Mon 2027-01-04 09:00-10:00 UTC is outside its hours (10:00-11:00)"]),
        (11, ["call at Mon 2027-01-04 11:00-12:00 UTC is outside its hours (10:00-11:00)"]),
    ],
)
def test_a_meeting_keeps_its_own_hours(hour, broken):
    assert faults(call(hours="10:00-11:00"), at(hour, "ann")) == broken


def test_those_hours_are_on_the_problems_clock():
    data = plan({"ann": {}}, {"name": "call", "hours": "10:00-11:00"}, zone="Europe/Berlin")
    assert starts(solve(data)) == ["2027-01-04T09:00"]


def test_hours_that_nobody_works_collide_with_theirs():
    data = call({"ann": {"hours": "09:00-10:00"}}, hours="11:00-12:00")
    witnesses = [witness("meeting_hours call", placed(9)), witness("hours ann", placed(11))]
    proof = conflict("meeting_hours call", "hours ann", witnesses=witnesses)
    assert verdict(data, None, proof).details["minimal"]
    assert rejection(data, None, conflict("hours ann")) == "open_case"


def test_a_fixed_start_may_not_move():
    broken = faults(call(start="2027-01-04T10:00"), at(9, "ann"))
    assert broken == ["call must start at Mon 2027-01-04 10:00 UTC"]


def test_two_pools_need_two_people_who_can_stand_for_one_each():
    people = {name: {} for name in ("ann", "bob", "cy", "dee")}
    data = call(people, attendees=[], one_of=[["ann", "bob"], ["bob", "cy", "dee"]])
    assert faults(data, at(9, "bob", "cy")) == []
    assert "needs one of ann or bob" in faults(data, at(9, "cy", "dee"))[0]


@pytest.mark.parametrize(
    ("groups", "people", "chosen"),
    [
        (["ab", "a"], "ab", "ba"),
        (["ab", "c"], "ab", None),
        (["abc", "ac"], "abc", "ba"),
        (["ab", "cd"], "abc", "ac"),
    ],
)
def test_matching_makes_room_for_the_earliest(groups, people, chosen):
    assert matching(groups, people) == (chosen and [*chosen])


def test_every_occurrence_has_the_same_attendees():
    data = plan(
        {"ann": {}, "bob": {}},
        {"name": "call", "optional": ["bob"], "repeat": {"every": "day", "times": 2}},
        last="2027-01-05",
    )
    broken = faults(data, at(9, "ann"), at(9, "ann", "bob", day="01-05"))
    assert broken == ["call must list the same attendees each time, once each"]


def test_a_long_meeting_clashes_with_each_that_it_covers():
    meetings = [{"name": "a"}, {"name": "long", "duration": "4h"}, {"name": "b"}, {"name": "c"}]
    long = at(9, "ann", name="long") | {"end": at(12)["end"]}
    others = [at(hour, "ann", name=name) for name, hour in zip("abc", (7, 10, 12), strict=True)]
    broken = faults(plan({"ann": {}}, *meetings), long, *others)
    assert [each.partition(" for ")[0] for each in broken] == ["long overlaps b", "long overlaps c"]


def test_a_meeting_outside_the_window_is_not_also_outside_its_hours():
    assert ["window" in each for each in faults(call(hours="09:00-12:00"), at(13, "ann"))] == [True]


def test_a_rest_is_short_by_even_a_second():
    data = plan({"ann": {"rest": "1h"}}, {"name": "a"}, {"name": "b"})
    early = {"start": "2027-01-04T10:59:59Z", "end": "2027-01-04T11:59:59Z"}
    assert "rest" in faults(data, at(9, "ann", name="a"), at(11, "ann", name="b") | early)[0]


@pytest.mark.parametrize(
    ("busy", "least"),
    [
        (["2027-01-04T09:00Z/09:30Z", "2027-01-04T09:00/10:00"], "30m"),
        (["2027-01-03T21:15/2027-01-05T12:00"], "45m"),
    ],
)
def test_with_an_unknown_zone_only_the_time_busy_in_every_zone_counts(busy, least):
    [broken] = faults(call({"ann": {"zone": None, "busy": busy}}), at(9, "ann"))
    assert broken.startswith(f"ann is busy for at least {least} of")


def test_working_hours_follow_the_clock_from_one_week_to_the_next():
    ann = {"zone": "Europe/London", "hours": "09:00-10:00"}
    data = plan({"ann": ann}, {"name": "a"}, {"name": "b"}, first="2027-03-22", last="2027-03-29")
    weeks = at(9, "ann", name="a", day="03-22"), at(9, "ann", name="b", day="03-29")
    assert [each[:2] for each in faults(data, *weeks)] == ["b:"]


@pytest.mark.parametrize(
    ("start", "end", "busy"),
    [
        ("2027-10-31T23:30:00Z", "2027-10-31T23:45:00Z", "2027-10-25 00:00/00:15"),
        ("2027-10-24T23:00:00Z", "2027-10-24T23:15:00Z", "2027-10-31 23:45/24:00"),
    ],
)
def test_a_weekly_cap_sees_the_far_end_of_a_week_with_a_clock_change(start, end, busy):
    ann = {"zone": "Europe/London", "weekly_cap": 1, "busy": busy}
    data = plan({"ann": ann}, {"name": "call", "duration": "15m"}, first=start, last=end)
    assert "weekly cap" in faults(data, at(9, "ann") | {"start": start, "end": end})[0]


@pytest.mark.parametrize("day", ["10-30", "11-01"])
def test_a_doubt_on_another_day_takes_nothing_from_a_cap(day):
    ann = {"zone": "Europe/London", "daily_cap": 1, "busy": "2027-10-31T01:15/01:45"}
    data = plan({"ann": ann}, {"name": "call"}, first="2027-10-30", last="2027-11-01")
    assert faults(data, at(9, "ann", day=day)) == []


def test_each_timetable_that_is_offered_must_work():
    data = plan({"ann": {}}, {"name": "a"}, {"name": "b"}, options=2)
    first, clashing = ([at(9, "ann", name="a"), at(n, "ann", name="b")] for n in (10, 9))
    assert rejection(data, answer(*first, others=[clashing]), FOUND) == "broken"


@pytest.mark.parametrize("change", [{"step": "1 hour"}, {"zone": "europe/berlin"}])
def test_the_verifier_takes_only_the_saved_spelling(change):
    saved = validate(LenientSchedule, call()).model_dump(mode="json", by_alias=True)
    assert problem.Schedule(**saved).meetings
    with pytest.raises(ValidationError, match="is not a"):
        problem.Schedule(**saved | change)


def test_a_claim_lists_ten_faults_and_counts_the_rest():
    names = [f"m{number}" for number in range(12)]
    data = plan({"ann": {}}, *({"name": name} for name in names))
    found = verdict(data, answer(*(at(9, "ann", name=name) for name in names)), PROPOSED)
    assert found.claim.splitlines()[10] == f"and {len(found.details['broken']) - 10} more faults"
    assert found.text == "12 meetings in Mon 2027-01-04 09:00-10:00 UTC"


def test_a_short_timetable_that_fails_is_listed_in_full():
    data = plan({"ann": {}}, {"name": "a"}, {"name": "b"})
    found = verdict(data, answer(*(at(9, "ann", name=name) for name in "ab")), PROPOSED)
    assert type(found) is Refuted
    assert found.text.splitlines() == [f"{name}: Mon 2027-01-04 09:00-10:00 UTC" for name in "ab"]


def from_a_file(*starts, last="2027-01-04"):
    meetings = ({"name": f"m{n}", "start": start} for n, start in enumerate(starts))
    source = {"file": "rows.csv", "people": [], "rooms": []}
    return plan({"ann": {}}, *meetings, last=last, step="1h", source=source)


@pytest.mark.parametrize(
    ("hour", "ending"), [(9, " The overlaps are in UTC time."), (10, "no people and no rooms.")]
)
def test_a_files_clashes_are_told_with_their_clock(hour, ending):
    data = from_a_file(at(9)["start"], at(9)["start"])
    rows = answer(at(9, "ann", name="m0"), at(hour, "ann", name="m1"))
    last = verdict(data, rows, PROPOSED).claim.splitlines()[-1]
    assert last.startswith("The rows are read from rows.csv")
    assert last.endswith(ending)


def test_a_files_rows_may_start_between_steps_but_then_no_case_split_covers_them():
    data = from_a_file("2027-01-04T09:20", "2027-01-04T09:20")
    assert rejection(data, None, conflict("meeting m0", "meeting m1")) == "off_grid"


def test_only_a_files_fixed_rows_may_span_years():
    years = from_a_file("2027-01-04T09:00", "2030-01-04T09:00", last="2030-01-04")
    assert validate(LenientSchedule, years).source
    free = years["meetings"][0] | {"start": None}
    for change in {"source": None}, {"meetings": [free, years["meetings"][1]]}:
        with pytest.raises(InputError, match="use a shorter window"):
            validate(LenientSchedule, years | change)


@pytest.mark.parametrize(("most", "code"), [(3, "open_case"), (2, "too_large")])
def test_a_proof_covers_only_so_many_starts(monkeypatch, most, code):
    monkeypatch.setattr(bounds, "MAX_STARTS", most)
    assert rejection(call(), None, conflict()) == code


@pytest.mark.parametrize(
    ("limit", "most", "fixed", "repeat", "refused"),
    [
        ("MAX_MEETINGS", 4, False, None, True),
        ("MAX_STARTS", 2, False, None, True),
        ("MAX_STARTS", 3, False, None, False),
        ("MAX_STARTS", 2, True, None, False),
        ("MAX_STARTS", 3, False, {"every": "day", "times": 2}, True),
        ("MAX_STARTS", 3, True, {"every": "day", "times": 2}, False),
    ],
)
def test_only_meetings_that_may_move_count_towards_the_limit_on_starts(
    monkeypatch, limit, most, fixed, repeat, refused
):
    monkeypatch.setattr(problem, limit, most)
    start = "2027-01-04T09:00" if fixed else None
    meetings = ({"name": name, "start": start, "repeat": repeat} for name in "abcde")
    data = plan({"ann": {}}, *meetings, last="2027-01-05", step="1h")
    with pytest.raises(InputError, match="past the limit") if refused else nullcontext():
        assert validate(LenientSchedule, data).meetings


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (call(start="2027-01-04T12:00"), "starts at 2027-01-04T12:00, outside the window"),
        (call(start="2027-01-04T09:20"), "falls between steps; set the step to 20m"),
        (call(currently="2027-01-04T09:20"), "falls between steps"),
        (call(one_of=[["hall"], ["hall"]]), "more people than its pools hold"),
        (call(after=["lunch"]), "no other meeting is named 'lunch'"),
        (call({"ann": {"rest": "673h"}}), "at most 672h"),
        (call({"ann": {"weekly_cap": -1}}), "weekly_cap is a number"),
        (call({"ann": {"daily_cap": -1}}), "daily_cap is a number"),
        (call() | {"minimize": ["load", "load"]}, "listed twice"),
        (call() | {"minimize": ["load"], "options": 2}, "leave out options"),
        (
            call({"ann": {"zone": None, "preferred": "09:00-10:00"}})
            | {"minimize": ["inconvenience"]},
            "give the zone of ann",
        ),
        (
            call({"ann": {"zone": None}}, hours="09:00-10:00")
            | {"zone": None, "window": {"from": "2027-01-04T09:00Z", "to": "2027-01-04T12:00Z"}},
            "whose clock its hours keep",
        ),
    ],
)
def test_a_limit_that_makes_no_sense_is_refused(data, complaint):
    with pytest.raises(InputError, match=re.escape(complaint)):
        validate(LenientSchedule, data)


@pytest.mark.parametrize(
    "data",
    [
        call({"ann": {"rest": "672h"}}, currently="2027-01-05T09:20"),
        call({"ann": {"zone": None}}) | {"minimize": ["inconvenience"]},
    ],
)
def test_what_is_beside_those_is_taken(data):
    assert validate(LenientSchedule, data).meetings[0].name == "call"
