"""The verifier on a conflict, its witnesses and the change that mends it."""

import pytest

from reason_tree.contract import NoSolution
from schedule.evidence import (
    BUSY,
    DAILY,
    GROUP,
    GUEST,
    NINE,
    OFFICE,
    SCOPE,
    answer,
    at,
    conflict,
    morning,
    placed,
    rejection,
    witness,
)
from schedule.helpers import verdict

EVENING = {"zone": "UTC", "hours": "12:30-20:00"}
HALF_BUSY = morning({"ana": OFFICE | {"busy": "2027-01-04T09:30/12:00"}, "ben": OFFICE})


def test_the_claim_for_a_conflict_of_one_meeting():
    proof = conflict("busy ana", witnesses=[witness("busy ana", placed(9))])
    change = "free 30m of the busy time of ana"
    assert verdict(HALF_BUSY, None, proof) == NoSolution(
        f"No slot for call exists {SCOPE}. The cause is: the busy times of ana. "
        "The smallest change, "
        f"in the minutes by which a slot breaks each constraint, is to {change} "
        f"for a slot on {NINE}.",
        details={
            "conflict": ["the busy times of ana"],
            "minimal": True,
            "change": {"text": change, "meetings": [at(9, "ana", "ben")]},
        },
    )


def test_a_conflict_goes_with_no_answer():
    assert rejection(HALF_BUSY, answer(at(9)), conflict("busy ana")) == "unexpected_answer"


def test_the_verifier_finds_one_meeting_s_change_itself():
    assert rejection(HALF_BUSY, None, conflict("busy ana", change=[placed(9)])) == "bad_change"


@pytest.mark.parametrize("extra", ["busy ana", "busy ben", "meeting call", "cap ana"])
def test_a_conflict_lists_the_problem_s_constraints_once_each(extra):
    assert rejection(HALF_BUSY, None, conflict("busy ana", extra)) == "bad_conflict"


def test_an_optional_attendee_is_no_part_of_a_conflict():
    data = morning({"ana": BUSY, "ben": OFFICE}, **GUEST)
    assert rejection(data, None, conflict("busy ana", "hours ben")) == "bad_conflict"


CLOSE = morning(
    {"ana": OFFICE | {"daily_cap": 5, "busy": "2027-01-04T10:00/10:30"}},
    {"after": {"meeting": "call", "max_gap": "15m"}},
)
TOO_CLOSE = conflict("meeting call", "meeting next", "order call next", "busy ana")


@pytest.mark.parametrize(
    ("hour", "text"),
    [(10, "free 30m of the busy time of ana"), (11, "ease the gap between call and next by 45m")],
)
def test_a_change_is_given_in_each_constraint_s_own_unit(hour, text):
    found = verdict(CLOSE, None, TOO_CLOSE | {"change": [placed(9), placed(hour, "next")]})
    assert found.details["change"]["text"] == text


def test_a_witness_must_keep_the_order():
    in_disorder = witness("busy ana", placed(11), placed(9, "next"))
    assert rejection(CLOSE, None, TOO_CLOSE | {"witnesses": [in_disorder]}) == "witness_fails"


@pytest.mark.parametrize(
    ("witnesses", "code"),
    [
        ([witness("hours ana", placed(9))], "bad_witness"),
        ([witness("busy ana", placed(9))] * 2, "bad_witness"),
        ([witness("busy ana")], "witness_fails"),
        ([witness("busy ana", placed(8))], "off_grid"),
        ([witness("busy ana", placed(10))], "off_grid"),
        ([witness("busy ana", placed(11))], "off_grid"),
        ([witness("busy ana", placed(9, "next"))], "bad_placement"),
        ([witness("busy ana", placed(9, chosen=["ana"]))], "bad_placement"),
        ([witness("busy ana", placed(9), reading={"the moon": "full"})], "bad_reading"),
    ],
)
def test_a_witness_that_shows_nothing(witnesses, code):
    data = morning({"ana": BUSY}, duration="2h") | {"step": "3h"}
    assert code == rejection(data, None, conflict("busy ana", witnesses=witnesses))


def test_a_witness_may_break_the_cap_that_it_goes_without():
    data = morning({"ana": OFFICE | {"daily_cap": "30m"}})
    proof = conflict("cap ana", witnesses=[witness("cap ana", placed(9))])
    assert verdict(data, None, proof).details["minimal"] is True


def test_a_witness_must_end_inside_the_window():
    late = conflict("busy ana", witnesses=[witness("busy ana", placed(11))])
    assert rejection(morning({"ana": BUSY}, duration="2h"), None, late) == "off_grid"


def test_a_meeting_that_does_not_fit():
    found = verdict(morning(duration="3h1m"), None, conflict())
    assert found.claim.endswith(
        f"{SCOPE}. It does not fit at any of those starts; widen the window."
    )
    assert found.details == {"conflict": [], "minimal": True}


def test_a_window_with_no_start_names_no_first_one():
    assert verdict(morning() | {"step": "24h"}, None, conflict()).claim.count("from") == 1


def test_minimal_under_some_reading():
    ben = OFFICE | {"busy": "2027-01-04T09:00/11:00"}
    data = morning({"ana": {"hours": "Sun 21:00-22:00"}, "ben": ben})
    assert "not shown to be minimal" in verdict(data, None, conflict("hours ana", "busy ben")).claim
    far = witness("busy ben", placed(9), reading={"the zone of ana": "UTC-12:00"})
    proof = conflict("hours ana", "busy ben", witnesses=[far, witness("hours ana", placed(11))])
    assert "the rest can be kept under some reading." in verdict(data, None, proof).claim
    far.pop("reading")
    assert rejection(data, None, proof) == "witness_fails"


@pytest.mark.parametrize(
    ("people", "meeting", "constraint", "change", "start"),
    [
        ({"ana": EVENING}, {}, "hours ana", "stretch the working hours of ana by 1h30m", 11),
        (
            {"ana": OFFICE | {"daily_cap": 0}},
            {},
            "cap ana",
            "go over the daily cap of ana by 1 meeting",
            9,
        ),
        (
            {"ana": OFFICE | {"daily_cap": "40m"}},
            {},
            "cap ana",
            "go over the daily cap of ana by 20m",
            9,
        ),
        (
            {"ana": OFFICE, "ben": EVENING, "cy": BUSY},
            GROUP,
            "hours ben,busy cy",
            "free 1h of the busy time of cy",
            9,
        ),
        (
            {
                "ana": OFFICE | {"busy": ["2027-01-04T09:00/09:30", "2027-01-04T10:00/12:00"]},
                "ben": OFFICE | {"busy": "2027-01-04T09:00/09:30"},
            },
            {},
            "busy ana",
            "free 1h of the busy time of ana",
            10,
        ),
        (
            {"ana": OFFICE | {"busy": "2027-01-04/2027-01-05"}},
            DAILY | {"end": "2027-01-05T10:00Z"},
            "busy ana",
            "free 1h of the busy time of ana on 2 occasions",
            9,
        ),
        (
            {"ana": {"busy": "2027-01-01/2027-01-08"}},
            {},
            "busy ana",
            "free 1h of the busy time of ana",
            9,
        ),
    ],
)
def test_the_smallest_change(people, meeting, constraint, change, start):
    found = verdict(morning(people, **meeting), None, conflict(*constraint.split(",")))
    assert found.details["change"]["text"] == change
    assert found.details["change"]["meetings"][0]["start"] == at(start)["start"]
    assert ("that is sure to work" in found.claim) == ("zone" not in people["ana"])


SPACED = morning(
    {"ana": OFFICE | {"buffer": "90m"}}, {"after": {"meeting": "call", "min_gap": "70m"}}
)
MINIMAL = conflict(
    *("meeting call", "meeting next", "order call next"),
    witnesses=[
        witness("meeting call", placed(9, "next")),
        witness("meeting next", placed(9)),
        witness("order call next", placed(10), placed(9, "next")),
    ],
)


@pytest.mark.parametrize(
    ("change", "ending"),
    [
        (None, ""),
        (
            [placed(9)],
            " Changing one constraint, the fewest possible, opens a timetable: leave out next.",
        ),
        (
            [placed(9), placed(11, "next")],
            " This change opens a timetable: ease the gap between call and next by 10m and "
            "give up 30m of the buffer of ana.",
        ),
    ],
)
def test_the_claim_for_a_conflict_of_several_meetings(change, ending):
    assert verdict(SPACED, None, MINIMAL | {"change": change}).claim == (
        f"No timetable exists {SCOPE}. These collide: the meeting call, the meeting next and the "
        "order of call and next. That set is minimal: drop any one, and the rest can be kept."
        + ending
    )


def test_a_change_cannot_put_someone_in_two_places():
    clash = MINIMAL | {"change": [placed(9), placed(9, "next")]}
    assert rejection(SPACED, None, clash) == "bad_change"
