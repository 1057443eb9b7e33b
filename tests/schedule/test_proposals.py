"""The verifier on a proposal: what it breaks, word for word."""

import pytest

from reason_tree.contract import Refuted, Rejected, Solved
from schedule.evidence import (
    ANY_ZONE,
    BUSY,
    DAILY,
    GROUP,
    GUEST,
    NINE,
    OFFICE,
    OUT_AT_NINE,
    PROPOSED,
    TEN,
    answer,
    at,
    morning,
)
from schedule.helpers import problem, verdict

WINDOW = "is outside the window (Mon 2027-01-04 09:00-12:00 UTC)"
THREE = dict.fromkeys(["ana", "ben", "cy"], OFFICE)
NEXT = at(10, name="next")


@pytest.mark.parametrize(
    ("data", "entries", "broken"),
    [
        (morning(), [], ["call is left out"]),
        (morning(), [at(9), NEXT], ["no meeting is named 'next'"]),
        (morning({"ana": OUT_AT_NINE}), [at(9)], [f"ana is busy for 1h of {NINE}"]),
        (
            morning({"ana": OUT_AT_NINE | {"buffer": "5m"}}),
            [at(9)],
            [f"ana is busy for 1h of {NINE}"],
        ),
        (
            morning({"ana": OUT_AT_NINE | {"buffer": "5m"}}),
            [at(10)],
            [f"{TEN} breaks the 5m buffer of ana"],
        ),
        (
            morning({"ana": OFFICE | {"buffer": "5m", "busy": "2027-01-04T08:00/08:56"}}),
            [at(9)],
            [f"{NINE} breaks the 5m buffer of ana"],
        ),
        (
            morning({"ana": OFFICE | {"buffer": "5m", "busy": "2027-01-04T12:04/13:00"}}),
            [at(11)],
            ["Mon 2027-01-04 11:00-12:00 UTC breaks the 5m buffer of ana"],
        ),
        (
            morning({"ana": OFFICE | {"buffer": "5m"}}, {}),
            [at(9), NEXT],
            [f"next: {TEN} breaks the 5m buffer of ana after call"],
        ),
        (morning({"ana": OFFICE | {"buffer": "1h"}}, {}), [at(9), at(11, name="next")], []),
        (
            morning(None, {}),
            [at(10), NEXT],
            ["call overlaps next for ana, 10:00 to 11:00 on Mon 2027-01-04"],
        ),
        (
            morning({"ana": OUT_AT_NINE | {"daily_cap": 1}}),
            [at(10)],
            [f"{TEN} is over the daily cap of ana (1)"],
        ),
        (morning({"ana": OUT_AT_NINE | {"daily_cap": 2}}), [at(10)], []),
        (
            morning(
                {"ana": OFFICE | {"daily_cap": "2h", "busy": "2027-01-04T22:59/2027-01-05T03:00"}}
            ),
            [at(10)],
            [f"{TEN} is over the daily cap of ana (2h)"],
        ),
        (
            morning(
                {"ana": OFFICE | {"daily_cap": "2h", "busy": "2027-01-03T12:00/2027-01-04T01:00"}}
            ),
            [at(10)],
            [],
        ),
        (
            morning({"ana": OFFICE | {"daily_cap": 1, "busy": ["2027-01-03", "2027-01-05"]}}),
            [at(10)],
            [],
        ),
        (
            morning(),
            [at(8)],
            [
                f"call at Mon 2027-01-04 08:00-09:00 UTC {WINDOW}",
                "Mon 2027-01-04 08:00-09:00 UTC is outside the working hours of ana "
                "(Mon-Fri 09:00-17:00)",
            ],
        ),
        (morning(), [at(11, minute="01")], [f"call at Mon 2027-01-04 11:01-12:01 UTC {WINDOW}"]),
        (morning(), [at(9, day="02-01")], [f"call at Mon 2027-02-01 09:00-10:00 UTC {WINDOW}"]),
        (morning(), [at(3, day="01-01")], [f"call at Fri 2027-01-01 03:00-04:00 UTC {WINDOW}"]),
        (
            morning(),
            [at(9) | {"end": at(9)["start"]}],
            ["call at Mon 2027-01-04 09:00 UTC must last 1h"],
        ),
        (
            morning(),
            [at(9, "ana", "ana")],
            ["call must list the same attendees each time, once each"],
        ),
        (
            morning(),
            [at(9) | {"end": at(8)["start"]}],
            [
                "call at Mon 2027-01-04 09:00 UTC must last 1h",
                f"call at Mon 2027-01-04 09:00-08:00 UTC {WINDOW}",
            ],
        ),
        (
            morning({"ana": BUSY | {"hours": "05:00-06:00"}}),
            [at(9) | {"end": at(9)["start"]}],
            ["call at Mon 2027-01-04 09:00 UTC must last 1h"],
        ),
        (
            morning(THREE | {"ben": OUT_AT_NINE, "cy": OUT_AT_NINE}, **GROUP),
            [at(9, *THREE)],
            [
                "call needs one of ben or cy, and it has 2",
                *(f"{who} is busy for 1h of {NINE}" for who in ("ben", "cy")),
            ],
        ),
        (morning(), [at(9, "cy")], ["call lacks ana", "cy is not invited to call"]),
        (morning(THREE, **GROUP), [at(9)], ["call needs one of ben or cy, and it has 0"]),
        (
            morning(THREE | {"ben": OUT_AT_NINE}, **GROUP),
            [at(9)],
            ["call needs one of ben or cy, and it has 0"],
        ),
        (morning(THREE, **GROUP), [at(9, *THREE)], ["call needs one of ben or cy, and it has 2"]),
        (
            morning(THREE | {"ben": OUT_AT_NINE, "cy": OUT_AT_NINE}, **GROUP),
            [at(9)],
            ["call needs one of ben or cy, and none of them is free then"],
        ),
        (
            morning(THREE, **GROUP),
            [at(9, day="02-01")],
            [
                f"call at Mon 2027-02-01 09:00-10:00 UTC {WINDOW}",
                "call needs one of ben or cy, and it has 0",
            ],
        ),
        (
            morning(**DAILY),
            [at(9)],
            ["call must occur exactly at Mon 2027-01-04 09:00 and Tue 2027-01-05 09:00 UTC"],
        ),
        (
            morning(THREE, **DAILY | GUEST),
            [at(9), at(9, "ana", "ben", day="01-05")],
            ["call must list the same attendees each time, once each"],
        ),
        (
            morning(**DAILY | {"repeat": {"every": "month", "times": 2}}),
            [at(9, day="01-29")],
            ["call cannot repeat as asked from Fri 2027-01-29 09:00 UTC"],
        ),
        (morning(None, {"after": "call"}), [at(11), NEXT], ["next must start after call ends"]),
        (morning(None, {"after": "call"}), [at(9), NEXT], []),
        (
            morning(THREE, attendees=["ana"], room="ben"),
            [at(9)],
            ["call needs one of ben, and it has 0"],
        ),
        (morning(None, {"after": "call"}), [NEXT], ["call is left out"]),
        (morning(None, {"after": {"meeting": "call", "max_gap": 0}}), [at(9), NEXT], []),
        (
            morning(None, {"after": {"meeting": "call", "min_gap": "1m"}}),
            [at(9), NEXT],
            ["next must start at least 1m after call ends"],
        ),
        (
            morning(None, {"after": {"meeting": "call", "max_gap": "59m"}}),
            [at(9), at(11, name="next")],
            ["next must start at most 59m after call ends"],
        ),
    ],
)
def test_what_a_proposal_breaks(data, entries, broken):
    found = verdict(data, answer(*entries), PROPOSED)
    assert (type(found), found.details.get("broken", [])) == (Refuted if broken else Solved, broken)
    assert not broken or found.claim.splitlines()[:-1] == broken


def test_a_proposal_with_options():
    found = verdict(morning({"ana": OUT_AT_NINE}), answer(at(10), others=[[at(9)]]), PROPOSED)
    assert found.claim.startswith(f"ana is busy for 1h of {NINE}\n")
    assert found.claim.endswith("has an option that does not work.")


def test_the_words_for_an_empty_proposal():
    assert "The proposal, an empty timetable," in verdict(morning(), answer(), PROPOSED).claim
    assert "with nobody," in verdict(morning(), answer(at(9) | {"attendees": []}), PROPOSED).claim


def test_hours_in_an_unknown_zone_pass_only_if_they_pass_in_all():
    def checked(hours):
        return verdict(morning({"ana": {"hours": hours}}), answer(at(9)), PROPOSED)

    assert checked("00:00-24:00").claim.endswith(ANY_ZONE)
    assert [type(checked(each)) for each in ("00:00-24:00", "09:00-17:00", "09:00-09:30")] == [
        Solved,
        Rejected,
        Refuted,
    ]


def test_hours_are_on_their_owner_s_clock():
    in_tokyo = morning({"ana": {"zone": "Asia/Tokyo", "hours": "18:00-19:00"}})
    assert type(verdict(in_tokyo, answer(at(9)), PROPOSED)) is Solved


def test_a_cap_keeps_its_owner_s_days():
    ana = {"zone": "Asia/Tokyo", "daily_cap": 1, "busy": "2027-01-03T20:00Z/21:00"}
    assert type(verdict(morning({"ana": ana}), answer(at(9)), PROPOSED)) is Refuted


def test_busy_time_in_doubt_is_not_counted_twice():
    ana = {"busy": ["2027-01-01/2027-01-08", "2027-01-04T09:00Z/10:00"]}
    claim = verdict(morning({"ana": ana}), answer(at(9)), PROPOSED).claim
    assert claim.startswith(f"ana is busy for at least 1h of {NINE}\n") and claim.endswith(ANY_ZONE)


def test_a_cap_counts_time_in_doubt_once_and_only_when_cautious():
    twofold = "2027-11-07T00:00/2027-11-07T01:30"
    ana = {"zone": "America/New_York", "busy": [twofold, "2027-11-07T00:00/00:30"]}
    entry = at(20, day="11-07")

    def checked(cap):
        data = problem({"ana": ana | {"daily_cap": cap}}, entry["start"], entry["end"])
        return verdict(data, answer(entry), PROPOSED)

    assert checked("3h30m").claim.endswith(f"every reading of the busy time {twofold} of ana.")
    assert [type(checked(cap)) for cap in ("3h30m", "3h29m", "1h29m")] == [
        Solved,
        Rejected,
        Refuted,
    ]
