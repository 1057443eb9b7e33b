"""What the verifier says, word for word, and what it turns down."""

import pytest

from reason_tree.contract import Gap, NoSolution, Refuted, Rejected, Solved, validate
from reason_tree_verifiers.schedule.calendars.diary import diaries
from reason_tree_verifiers.schedule.problem import Schedule
from schedule.helpers import problem, verdict

FOUND, PROPOSED = {"kind": "found"}, {"kind": "proposed"}
OFFICE = {"zone": "UTC", "hours": "Mon-Fri 09:00-17:00"}
FLOATING = {"busy": ["2027-01-04T09:00/10:00"]}
SCOPE = "from Mon 2027-01-04 09:00 to Mon 2027-01-04 12:00 UTC, with starts every 1h"
ANY_ZONE = (
    " This holds under every reading of the zone of ana (for a zone, each quarter hour from "
    "UTC-12:00 to UTC+14:00)."
)


def morning(people=None, *more, end="2027-01-04T12:00Z", **meeting):
    data = problem(people or {"ana": OFFICE}, "2027-01-04T09:00Z", end, **meeting)
    data["meetings"] += [{"name": "next", "duration": "1h", "attendees": ["ana"]} | m for m in more]
    return data | {"step": "1h"}


def at(hour, *attendees, name="call", day="01-04", minute="00"):
    start, end = (f"2027-{day}T{each:02}:{minute}:00Z" for each in (hour, hour + 1))
    return {"name": name, "start": start, "end": end, "attendees": list(attendees or ["ana"])}


def answer(*entries, others=()):
    return {"meetings": entries, "alternatives": [{"meetings": each} for each in others]}


def placed(hour, name="call", chosen=()):
    return {"meeting": name, "start": at(hour)["start"], "chosen": chosen}


def conflict(*constraints, witnesses=(), **more):
    listed = [each.split() for each in constraints]
    return {
        "kind": "conflict",
        "constraints": listed,
        "cases": [None],
        "witnesses": witnesses,
    } | more


def witness(without, *timetable, **reading):
    return {"without": without.split(), "timetable": timetable, **reading}


def rejection(*arguments):
    found = verdict(*arguments)
    assert type(found) is Rejected, found
    return found.reason


def test_the_first_slot():
    assert verdict(morning(), answer(at(9)), FOUND) == Solved(
        f"The first slot that keeps every constraint, {SCOPE}, is call on Mon 2027-01-04 "
        "09:00-10:00 UTC with ana.",
        text="call: Mon 2027-01-04 09:00-10:00 UTC",
    )
    odd = morning() | {"step": "2h"}
    assert "every 2h from Mon 2027-01-04 10:00 UTC," in verdict(odd, answer(at(10)), FOUND).claim
    assert "09:00 UTC is earlier" in rejection(morning(), answer(at(10)), FOUND)
    assert "multiple of the step" in rejection(odd, answer(at(9)), FOUND)
    assert "more is offered" in rejection(morning(), answer(at(9), others=[[at(10)]]), FOUND)
    assert "needs an answer" in rejection(morning(), None, FOUND)
    assert "not a time" in rejection(morning(), answer(at(9, day="13-01")), FOUND)


def test_the_best_slots_or_the_only_ones():
    three = answer(at(9), others=[[at(10)], [at(11)]])
    best = verdict(morning() | {"options": 3}, three, FOUND)
    assert best.claim.startswith(
        f"The best slots that keep every constraint, {SCOPE}, are: (1) call"
    )
    assert best.text.splitlines()[2] == "(3) call: Mon 2027-01-04 11:00-12:00 UTC"
    assert verdict(morning() | {"options": 4}, three, FOUND).claim.startswith("The only slots")


LATE = OFFICE | {"preferred": "11:00-12:00"}
OUT_AT_NINE = OFFICE | FLOATING
BUSY = OFFICE | {"busy": "2027-01-04"}
GROUP = {"attendees": ["ana"], "one_of": ["ben", "cy"]}
GUEST = {"attendees": ["ana"], "optional": ["ben"]}


@pytest.mark.parametrize(
    ("data", "best", "worse"),
    [
        (morning({"ana": LATE}), [at(11)], [at(9)]),
        (morning({"ana": OUT_AT_NINE}), [at(10)], [at(11)]),
        (morning({"ana": OFFICE, "ben": OUT_AT_NINE}, **GUEST), [at(10, "ana", "ben")], [at(9)]),
        (
            morning({"ana": OFFICE, "ben": LATE}, **GUEST),
            [at(11, "ana", "ben")],
            [at(9, "ana", "ben")],
        ),
        (
            morning({"ana": OFFICE, "ben": LATE | {"busy": "2027-01-04"}}, **GUEST),
            [at(9)],
            [at(11)],
        ),
        (
            morning({"ana": OFFICE, "ben": LATE, "cy": OFFICE}, **GROUP),
            [at(9, "ana", "cy")],
            [at(9, "ana", "ben")],
        ),
        (
            morning({"ana": OFFICE, "ben": LATE, "cy": OUT_AT_NINE}, **GROUP),
            [at(10, "ana", "cy")],
            [at(9, "ana", "ben")],
        ),
        (
            morning({"ana": LATE}) | {"step": "30m"},
            [at(11), at(9), at(10)],
            [at(11), at(9), at(9, minute="30")],
        ),
        (
            morning({"ana": OFFICE | {"preferred": "10:00-11:00"}}) | {"step": "30m"},
            [at(10), at(9), at(11)],
            [at(10), at(11), at(9)],
        ),
    ],
)
def test_how_slots_rank(data, best, worse):
    data = data | {"options": len(best)}
    right, wrong = (answer(first, others=[[e] for e in rest]) for first, *rest in (best, worse))
    assert type(verdict(data, right, FOUND)) is Solved
    assert "ranks above" in rejection(data, wrong, FOUND)


def test_a_slot_displeases_if_any_occurrence_does():
    ana = OFFICE | {"preferred": "Mon 09:00-12:00; Tue 11:00-12:00"}
    data = morning({"ana": ana}, end="2027-01-05T12:00Z", repeat={"every": "day", "times": 2})
    assert "ranks above" in rejection(
        data | {"options": 1}, answer(at(9), at(9, day="01-05")), FOUND
    )


def test_a_rival_ranks_by_the_gladdest_of_its_group():
    data = morning({"ana": OFFICE, "ben": LATE, "cy": OFFICE}, **GROUP) | {"options": 1}
    assert "ranks above" in rejection(data, answer(at(11, "ana", "ben")), FOUND)


def test_a_guest_who_cannot_come_is_not_displeased():
    people = {"ana": OFFICE, "ben": OUT_AT_NINE, "cy": OFFICE | {"busy": "2027-01-04T10:00/12:00"}}
    people["cy"]["preferred"] = "16:00-17:00"
    data = morning(people, attendees=["ana"], optional=["ben", "cy"]) | {"options": 1}
    assert type(verdict(data, answer(at(10, "ana", "ben")), FOUND)) is Solved


def test_a_slot_offered_twice():
    twice = answer(at(9), others=[[at(9)]])
    assert "twice" in rejection(morning(end="2027-01-04T10:00Z") | {"options": 2}, twice, FOUND)


def test_timetables():
    data, one = morning(None, {}) | {"options": 2}, [at(9), at(10, name="next")]
    assert verdict(data, answer(*one), FOUND).claim == (
        "This timetable keeps every constraint: call on Mon 2027-01-04 09:00-10:00 UTC with ana; "
        "next on Mon 2027-01-04 10:00-11:00 UTC with ana."
    )
    both = answer(*one, others=[[at(11), one[1]]])
    assert verdict(data, both, FOUND).claim.startswith("Each of these timetables keeps")
    assert "twice" in rejection(data, answer(*one, others=[one]), FOUND)
    assert "multiple of the step" in rejection(
        data, answer(at(9), at(10, name="next", minute="30")), FOUND
    )


def test_a_series_names_the_weeks_that_a_clock_change_moves():
    people = {"ana": {"zone": "Europe/Berlin"}, "ben": {}, "cy": {"zone": "UTC"}}
    repeat = {"every": "week", "times": 3, "zone": "UTC"}
    data = problem(people, "2027-03-23T09:00Z", "2027-04-06T10:00Z", repeat=repeat)
    found = verdict(
        data, answer(*(at(9, *people, day=d) for d in ("03-23", "03-30", "04-06"))), FOUND
    )
    note = (
        "A clock change moves call from 10:00 to 11:00 for ana in the weeks of "
        "2027-03-29 and 2027-04-05."
    )
    assert found.details == {"clock_changes": [note]}
    assert found.claim.endswith(
        f"and 2 more times up to Tue 2027-04-06 09:00 UTC with ana, ben and cy. {note}"
    )
    assert found.text.endswith(", 3 times")


NINE, TEN = "Mon 2027-01-04 09:00-10:00 UTC", "Mon 2027-01-04 10:00-11:00 UTC"
WINDOW = "is outside the window (Mon 2027-01-04 09:00-12:00 UTC)"
THREE = dict.fromkeys(["ana", "ben", "cy"], OFFICE)
DAILY = {"end": "2027-02-09T00:00Z", "repeat": {"every": "day", "times": 2}}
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
            [f"{TEN} breaks the 5m buffer of ana"],
        ),
        (morning({"ana": OFFICE | {"buffer": "1h"}}, {}), [at(9), at(11, name="next")], []),
        (morning(None, {}), [at(10), NEXT], [f"ana has another of these meetings during {TEN}"]),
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
    assert not broken or found.claim.endswith(f", does not work: {'; '.join(broken)}.")


def test_a_proposal_with_options():
    found = verdict(morning({"ana": OUT_AT_NINE}), answer(at(10), others=[[at(9)]]), PROPOSED)
    assert found.claim.endswith(f"has an option that does not work: ana is busy for 1h of {NINE}.")
    assert "The proposal, an empty timetable," in verdict(morning(), answer(), PROPOSED).claim
    assert "with nobody," in verdict(morning(), answer(at(9) | {"attendees": []}), PROPOSED).claim


def test_hours_in_an_unknown_zone_pass_only_if_they_pass_in_all():
    def judged(hours):
        return verdict(morning({"ana": {"hours": hours}}), answer(at(9)), PROPOSED)

    assert judged("00:00-24:00").claim.endswith(ANY_ZONE)
    assert [type(judged(each)) for each in ("00:00-24:00", "09:00-17:00", "09:00-09:30")] == [
        Solved,
        Rejected,
        Refuted,
    ]
    in_tokyo = morning({"ana": {"zone": "Asia/Tokyo", "hours": "18:00-19:00"}})
    assert type(verdict(in_tokyo, answer(at(9)), PROPOSED)) is Solved


def test_a_cap_keeps_its_owner_s_days():
    ana = {"zone": "Asia/Tokyo", "daily_cap": 1, "busy": "2027-01-03T20:00Z/21:00"}
    assert type(verdict(morning({"ana": ana}), answer(at(9)), PROPOSED)) is Refuted


def test_busy_time_in_doubt_is_not_counted_twice():
    ana = {"busy": ["2027-01-01/2027-01-08", "2027-01-04T09:00Z/10:00"]}
    claim = verdict(morning({"ana": ana}), answer(at(9)), PROPOSED).claim
    assert claim.endswith(f"ana is busy for at least 1h of {NINE}.{ANY_ZONE}")


def test_a_cap_counts_time_in_doubt_once_and_only_when_cautious():
    twofold = "2027-11-07T00:00/01:30"
    ana = {"zone": "America/New_York", "busy": [twofold, "2027-11-07T00:00/00:30"]}
    entry = at(20, day="11-07")

    def judged(cap):
        data = problem({"ana": ana | {"daily_cap": cap}}, entry["start"], entry["end"])
        return verdict(data, answer(entry), PROPOSED)

    assert judged("3h30m").claim.endswith(f"every reading of the busy time {twofold} of ana.")
    assert [type(judged(cap)) for cap in ("3h30m", "3h29m", "1h29m")] == [Solved, Rejected, Refuted]


EVENING = {"zone": "UTC", "hours": "12:30-20:00"}


def test_a_conflict_of_one_meeting():
    data = morning({"ana": OFFICE | {"busy": "2027-01-04T09:30/12:00"}, "ben": OFFICE})
    proof = conflict("busy ana", witnesses=[witness("busy ana", placed(9))])
    change = "free 30m of the busy time of ana"
    assert verdict(data, None, proof) == NoSolution(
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
    assert "no answer" in rejection(data, answer(at(9)), proof)
    assert "not certified" in rejection(data, None, proof | {"change": [placed(9)]})
    for constraints in (["busy ana"] * 2, ["busy ana", "busy ben"], ["busy ana", "meeting call"]):
        assert "once each" in rejection(data, None, conflict(*constraints))
    stranger = morning({"ana": BUSY, "ben": OFFICE}, **GUEST)
    assert "once each" in rejection(stranger, None, conflict("busy ana", "hours ben"))
    assert "once each" in rejection(data, None, conflict("busy ana", "cap ana"))


def test_a_change_is_given_in_each_constraint_s_own_unit():
    ana = OFFICE | {"daily_cap": 5, "busy": "2027-01-04T10:00/10:30"}
    data = morning({"ana": ana}, {"after": {"meeting": "call", "max_gap": "15m"}})
    proof = conflict("meeting call", "meeting next", "order call next", "busy ana")
    for hour, text in [
        (10, "free 30m of the busy time of ana"),
        (11, "ease the gap between call and next by 45m"),
    ]:
        found = verdict(data, None, proof | {"change": [placed(9), placed(hour, "next")]})
        assert found.details["change"]["text"] == text
    in_disorder = witness("busy ana", placed(11), placed(9, "next"))
    assert "fails" in rejection(data, None, proof | {"witnesses": [in_disorder]})


@pytest.mark.parametrize(
    ("witnesses", "reason"),
    [
        ([witness("hours ana", placed(9))], "another constraint"),
        ([witness("busy ana", placed(9))] * 2, "another constraint"),
        ([witness("busy ana")], "fails"),
        ([witness("busy ana", placed(8))], "not a start on offer"),
        ([witness("busy ana", placed(10))], "not a start on offer"),
        ([witness("busy ana", placed(11))], "not a start on offer"),
        ([witness("busy ana", placed(9, "next"))], "no meeting is named"),
        ([witness("busy ana", placed(9, chosen=["ana"]))], "one for each group"),
        ([witness("busy ana", placed(9), reading={"the moon": "full"})], "possible choices"),
    ],
)
def test_a_witness_that_shows_nothing(witnesses, reason):
    data = morning({"ana": BUSY}, duration="2h") | {"step": "3h"}
    assert reason in rejection(data, None, conflict("busy ana", witnesses=witnesses))


def test_a_meeting_that_does_not_fit():
    late = conflict("busy ana", witnesses=[witness("busy ana", placed(11))])
    assert "not a start on offer" in rejection(morning({"ana": BUSY}, duration="2h"), None, late)
    found = verdict(morning(duration="3h1m"), None, conflict())
    assert found.claim.endswith(
        f"{SCOPE}. It does not fit at any of those starts; widen the window."
    )
    assert found.details == {"conflict": [], "minimal": True}
    assert verdict(morning() | {"step": "24h"}, None, conflict()).claim.count("from") == 1


def test_minimal_under_some_reading():
    ben = OFFICE | {"busy": "2027-01-04T09:00/11:00"}
    data = morning({"ana": {"hours": "Sun 21:00-22:00"}, "ben": ben})
    assert "not shown to be minimal" in verdict(data, None, conflict("hours ana", "busy ben")).claim
    far = witness("busy ben", placed(9), reading={"the zone of ana": "UTC-12:00"})
    proof = conflict("hours ana", "busy ben", witnesses=[far, witness("hours ana", placed(11))])
    assert "the rest can be kept under some reading." in verdict(data, None, proof).claim
    far.pop("reading")
    assert "fails" in rejection(data, None, proof)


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


def test_a_conflict_of_several_meetings():
    data = morning(
        {"ana": OFFICE | {"buffer": "90m"}}, {"after": {"meeting": "call", "min_gap": "70m"}}
    )
    witnesses = [
        witness("meeting call", placed(9, "next")),
        witness("meeting next", placed(9)),
        witness("order call next", placed(10), placed(9, "next")),
    ]
    proof = conflict("meeting call", "meeting next", "order call next", witnesses=witnesses)
    claim = verdict(data, None, proof).claim
    assert claim == (
        f"No timetable exists {SCOPE}. These collide: the meeting call, the meeting next and the "
        "order of call and next. That set is minimal: drop any one, and the rest can be kept."
    )
    assert verdict(data, None, proof | {"change": [placed(9)]}).claim == (
        f"{claim} Changing one constraint, the fewest possible, opens a timetable: leave out next."
    )
    assert verdict(data, None, proof | {"change": [placed(9), placed(11, "next")]}).claim == (
        f"{claim} This change opens a timetable: ease the gap between call and next by 10m and "
        "give up 30m of the buffer of ana."
    )
    assert "no mere easing" in rejection(
        data, None, proof | {"change": [placed(9), placed(9, "next")]}
    )


def readings(one, other, subject="the zone of ana", choices=("UTC", "UTC+01:00"), **more):
    worlds = [
        {"reading": {subject: choice} if subject else {}, "answer": offered, "certificate": proof}
        for choice, (offered, proof) in zip(choices, (one, other), strict=True)
    ]
    return {"kind": "readings", "worlds": worlds} | more


def test_two_readings():
    data = morning({"ana": FLOATING})
    proof = readings((answer(at(10)), FOUND), (answer(at(9)), FOUND))
    first = f"The first slot that keeps every constraint, {SCOPE}, is call on"
    assert verdict(data, None, proof) == Gap(
        "The answer depends on the zone of ana. If the zone of ana is UTC: "
        f"{first} {TEN} with ana. "
        f"If the zone of ana is UTC+01:00: {first} {NINE} with ana.",
        settle=["Ask ana which time zone they are in, and give it as `zone`."],
    )
    assert "no answer" in rejection(data, answer(at(9)), proof)
    assert "no place here" in rejection(data, None, proof | {"unsafe": [None]})
    assert "only a proposal" in rejection(data, None, proof | {"local": "2027-01-04T09:00"})
    assert "is earlier" in rejection(
        morning({"ana": FLOATING}, end="2027-01-05T00:00Z"), answer(at(22)), FOUND
    )
    assert "depends on the reading" in rejection(data, answer(at(9)), PROPOSED)


@pytest.mark.parametrize(
    ("proof", "reason"),
    [
        (readings((answer(at(9)), PROPOSED), (answer(at(9)), PROPOSED)), None),
        (readings((answer(at(11)), PROPOSED), (answer(at(11)), PROPOSED)), "same answer"),
        (readings((answer(at(9)), PROPOSED), (answer(at(10)), PROPOSED)), "one proposal in both"),
        (readings((answer(at(9)), PROPOSED), (answer(at(9)), FOUND)), "or in neither"),
        (readings(*[(answer(at(9)), PROPOSED)] * 2, choices=("UTC", "Mars")), "possible choices"),
        (readings(*[(answer(at(9)), PROPOSED)] * 2, subject=None), "possible choices"),
    ],
)
def test_two_readings_of_a_proposal(proof, reason):
    found = verdict(morning({"ana": FLOATING}), None, proof)
    assert reason in found.reason if reason else type(found) is Gap


def test_a_witness_keeps_the_reading_of_its_world():
    data = morning({"ana": FLOATING}, end="2027-01-04T10:00Z")

    def proof(zone):
        shown = witness("busy ana", placed(9), reading={"the zone of ana": zone})
        return readings((None, conflict("busy ana", witnesses=[shown])), (answer(at(9)), FOUND))

    assert type(verdict(data, None, proof("UTC"))) is Gap
    assert "changes the reading" in rejection(data, None, proof("UTC+01:00"))


def test_two_timetables_are_a_gap_only_if_none_is_safe():
    one, other = ((answer(at(h), at(h + 1, name="next")), FOUND) for h in (10, 9))
    proof = readings(one, other, unsafe=[None])
    claim = verdict(morning({"ana": FLOATING}, {}), None, proof).claim
    assert claim.endswith("No timetable avoids all the time that is in doubt.")
    roomy = morning({"ana": FLOATING}, {}, end="2027-01-05T00:00Z")
    assert "not ruled out" in rejection(roomy, None, proof)
    assert "leaves cases out" in rejection(
        morning({"ana": FLOATING}, {}), None, readings(one, other)
    )
    alike = readings(
        one, (answer(at(11), at(10, name="next")), FOUND), choices=("UTC", "UTC"), unsafe=[None]
    )
    assert "same answer" in rejection(morning({"ana": FLOATING}, {}), None, alike)
    none = (None, conflict("meeting call", "meeting next", "busy ana"))
    tight = morning({"ana": FLOATING}, {}, end="2027-01-04T11:00Z")
    assert type(verdict(tight, None, readings(none, other))) is Gap


def test_a_time_with_two_meanings():
    local, (early, late) = "2027-11-07T01:00", (at(hour, day="11-07") for hour in (5, 6))

    def night(*busy, end="09:00"):
        ana = {"busy": [f"2027-11-07T{each}" for each in busy]}
        data = problem({"ana": ana}, "2027-11-07T05:00Z", f"2027-11-07T{end}Z")
        return data | {"zone": "America/New_York"}

    def gap(*entries):
        return readings(*((answer(each), PROPOSED) for each in entries), subject=None, local=local)

    both, either = answer(early, others=[[late]]), PROPOSED | {"local": local}
    assert f"{local} in America/New_York, read either way" in verdict(night(), both, either).claim
    assert type(verdict(night("05:00Z/07:00"), both, either)) is Refuted
    assert "depends on the reading" in rejection(night("05:00Z/06:00"), both, either)
    assert "two meanings" in rejection(night(), answer(late, others=[[early]]), either)
    assert "two meanings" in rejection(night(), answer(late), either | {"local": f"{local}-05"})
    assert "cannot read" in rejection(night(), both, either | {"local": "soon"})
    for data in (night("05:00Z/06:00"), night(end="06:30")):
        found = verdict(data, None, gap(early, late))
        assert f"If {local} means Sun 2027-11-07 06:00 UTC: The proposal" in found.claim
        assert found.settle == [f"Ask which {local} is meant, and give its offset."]
    assert "not what fails" in rejection(night(), None, gap(early | {"attendees": []}, late))
    after = night()
    after["window"]["from"] = "2027-11-07T06:00Z"
    assert type(verdict(after, None, gap(early, late))) is Gap


def test_only_the_doubts_that_bear_are_named():
    twofold = "2027-11-07T01:30/03:00"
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
    choices = diaries(validate(Schedule, data))["ana"].doubts.popitem()[1].choices
    assert len(choices) == 2
    assert ("no time at all" in choices) == (end != "04:00")
