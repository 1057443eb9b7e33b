"""The verifier on two readings of a missing fact."""

import pytest

from reason_tree.contract import Gap, Refuted, validate
from reason_tree_adapters.schedule.lenient import LenientSchedule
from schedule.evidence import (
    FLOATING,
    FOUND,
    NINE,
    PROPOSED,
    SCOPE,
    TEN,
    answer,
    at,
    conflict,
    morning,
    placed,
    rejection,
    witness,
)
from schedule.helpers import problem, verdict


def readings(one, other, subject="the zone of ana", choices=("UTC", "UTC+01:00"), **more):
    worlds = [
        {"reading": {subject: choice} if subject else {}, "answer": offered, "certificate": proof}
        for choice, (offered, proof) in zip(choices, (one, other), strict=True)
    ]
    return {"kind": "readings", "worlds": worlds} | more


UNSURE = morning({"ana": FLOATING})
TWO_SLOTS = readings((answer(at(10)), FOUND), (answer(at(9)), FOUND))


def test_the_claim_for_two_readings():
    first = f"The first slot that keeps every constraint, {SCOPE}, is call on"
    assert verdict(UNSURE, None, TWO_SLOTS) == Gap(
        "The answer depends on the zone of ana. If the zone of ana is UTC: "
        f"{first} {TEN} with ana. "
        f"If the zone of ana is UTC+01:00: {first} {NINE} with ana.",
        settle=["Ask ana which time zone they are in, and give it as `zone`."],
    )


@pytest.mark.parametrize(
    ("given", "proof", "code"),
    [
        (answer(at(9)), TWO_SLOTS, "unexpected_answer"),
        (None, TWO_SLOTS | {"unsafe": [None]}, "stray_cases"),
        (None, TWO_SLOTS | {"local": "2027-01-04T09:00"}, "bad_meanings"),
        (answer(at(9)), PROPOSED, "in_doubt"),
    ],
)
def test_evidence_that_does_not_fit_a_gap(given, proof, code):
    assert rejection(UNSURE, given, proof) == code


def test_a_safe_slot_is_not_first_while_an_earlier_one_may_be_free():
    data = morning({"ana": FLOATING}, end="2027-01-05T00:00Z")
    assert rejection(data, answer(at(22)), FOUND) == "not_best"


@pytest.mark.parametrize(
    ("proof", "code"),
    [
        (readings((answer(at(9)), PROPOSED), (answer(at(9)), PROPOSED)), None),
        (readings((answer(at(11)), PROPOSED), (answer(at(11)), PROPOSED)), "no_gap"),
        (readings((answer(at(9)), PROPOSED), (answer(at(10)), PROPOSED)), "unlike_worlds"),
        (readings((answer(at(9)), PROPOSED), (answer(at(9)), FOUND)), "unlike_worlds"),
        (readings(*[(answer(at(9)), PROPOSED)] * 2, choices=("UTC", "Mars")), "bad_reading"),
        (readings(*[(answer(at(9)), PROPOSED)] * 2, subject=None), "bad_reading"),
    ],
)
def test_two_readings_of_a_proposal(proof, code):
    found = verdict(morning({"ana": FLOATING}), None, proof)
    assert found.code == code if code else type(found) is Gap


def test_a_witness_keeps_the_reading_of_its_world():
    data = morning({"ana": FLOATING}, end="2027-01-04T10:00Z")

    def proof(zone):
        shown = witness("busy ana", placed(9), reading={"the zone of ana": zone})
        return readings((None, conflict("busy ana", witnesses=[shown])), (answer(at(9)), FOUND))

    assert type(verdict(data, None, proof("UTC"))) is Gap
    assert rejection(data, None, proof("UTC+01:00")) == "bad_reading"


LATER, EARLIER = ((answer(at(hour), at(hour + 1, name="next")), FOUND) for hour in (10, 9))


def test_two_timetables_are_a_gap_if_none_is_safe():
    found = verdict(morning({"ana": FLOATING}, {}), None, readings(LATER, EARLIER, unsafe=[None]))
    assert found.claim.endswith("No timetable avoids all the time that is in doubt.")


@pytest.mark.parametrize(
    ("end", "more", "code"),
    [
        ("2027-01-05T00:00Z", {"unsafe": [None]}, "open_case"),
        ("2027-01-04T12:00Z", {}, "cases_left_out"),
    ],
)
def test_two_timetables_are_no_gap_if_one_may_be_safe(end, more, code):
    data = morning({"ana": FLOATING}, {}, end=end)
    assert rejection(data, None, readings(LATER, EARLIER, **more)) == code


def test_two_timetables_under_one_reading_are_no_gap():
    other = answer(at(11), at(10, name="next")), FOUND
    alike = readings(LATER, other, choices=("UTC", "UTC"), unsafe=[None])
    assert rejection(morning({"ana": FLOATING}, {}), None, alike) == "no_gap"


def test_a_timetable_and_a_conflict_are_a_gap():
    none = None, conflict("meeting call", "meeting next", "busy ana")
    tight = morning({"ana": FLOATING}, {}, end="2027-01-04T11:00Z")
    assert type(verdict(tight, None, readings(none, EARLIER))) is Gap


LOCAL, FIRST, SECOND = "2027-11-07T01:00", at(5, day="11-07"), at(6, day="11-07")
BOTH, EITHER = answer(FIRST, others=[[SECOND]]), PROPOSED | {"local": LOCAL}


def night(*busy, start="05:00", end="09:00"):
    ana = {"busy": [f"2027-11-07T{each}" for each in busy]}
    data = problem({"ana": ana}, f"2027-11-07T{start}Z", f"2027-11-07T{end}Z")
    return data | {"zone": "America/New_York"}


def meanings(*entries):
    return readings(*((answer(each), PROPOSED) for each in entries), subject=None, local=LOCAL)


def test_a_time_that_works_in_both_its_meanings():
    assert f"{LOCAL} in America/New_York, read either way" in verdict(night(), BOTH, EITHER).claim


def test_a_time_that_works_in_neither():
    assert type(verdict(night("05:00Z/07:00"), BOTH, EITHER)) is Refuted


@pytest.mark.parametrize("data", [night("05:00Z/06:00"), night(end="06:30"), night(start="06:00")])
def test_a_time_that_works_in_one(data):
    found = verdict(data, None, meanings(FIRST, SECOND))
    assert f"If {LOCAL} means Sun 2027-11-07 06:00 UTC: " in found.claim
    assert found.settle == [f"Ask which {LOCAL} is meant, and give its offset."]


@pytest.mark.parametrize(
    ("data", "given", "proof", "code"),
    [
        (night("05:00Z/06:00"), BOTH, EITHER, "in_doubt"),
        (night(), answer(SECOND, others=[[FIRST]]), EITHER, "bad_meanings"),
        (night(), answer(SECOND), EITHER | {"local": f"{LOCAL}-05"}, "bad_meanings"),
        (night(), None, meanings(FIRST | {"attendees": []}, SECOND), "other_fault"),
    ],
)
def test_two_meanings_that_are_not_shown(data, given, proof, code):
    assert rejection(data, given, proof) == code


def test_only_the_doubts_that_bear_are_named():
    twofold = "2027-11-07T01:30/2027-11-07T03:00"
    people = {
        "ana": {"preferred": "09:00-10:00"},
        "ben": {"zone": "America/New_York", "busy": twofold},
    }
    data = problem(
        people | {"cy": {"hours": "09:00-10:00"}},
        "2027-11-07T05:00Z",
        "2027-11-08T00:00Z",
        attendees=list(people),
    )
    early, late = (answer(at(hour, *people, day="11-07")) for hour in (5, 9))
    subject = f"the busy time {twofold} of ben"
    assert verdict(data, late, PROPOSED).claim.endswith(
        f"every reading of the zone of ana and {subject} (for a zone, each "
        "quarter hour from UTC-12:00 to UTC+14:00)."
    )
    choices = [f"Sun 2027-11-07 0{hour}:30-08:00 UTC" for hour in (5, 6)]
    proof = readings((early, PROPOSED), (early, PROPOSED), subject, choices)
    for world in proof["worlds"]:
        world["reading"]["the zone of ana"] = "UTC"
    assert verdict(data, None, proof).claim.startswith(f"The answer depends on {subject}. ")


@pytest.mark.parametrize("end", ["03:00", "03:30", "04:00"])
def test_a_busy_time_that_starts_in_a_skipped_hour(end):
    ana = {"zone": "Europe/Berlin", "busy": f"2027-03-28T02:30/{end}"}
    data = problem({"ana": ana}, "2027-03-28T00:00Z", "2027-03-29T00:00Z")
    choices = validate(LenientSchedule, data).diaries()["ana"].doubts.popitem()[1].choices
    assert len(choices) == 2
    assert ("no time at all" in choices) == (end != "04:00")
