"""The verifier on a first slot, the best slots and timetables."""

import pytest
from pydantic import ValidationError

from reason_tree.contract import Solved
from schedule.evidence import (
    FOUND,
    GROUP,
    GUEST,
    LATE,
    NINE,
    OFFICE,
    OUT_AT_NINE,
    SCOPE,
    TEN,
    answer,
    at,
    morning,
    rejection,
)
from schedule.helpers import problem, verdict


def test_the_claim_for_the_first_slot():
    assert verdict(morning(), answer(at(9)), FOUND) == Solved(
        f"The first slot that keeps every constraint, {SCOPE}, is call on {NINE} with ana.",
        text=f"call: {NINE}",
    )


def test_the_claim_names_a_first_start_after_the_window_opens():
    found = verdict(morning() | {"step": "2h"}, answer(at(10)), FOUND)
    assert "every 2h from Mon 2027-01-04 10:00 UTC," in found.claim


TWO = morning(None, {}) | {"options": 2}
IN_TURN = [at(9), at(10, name="next")]
THREE_SLOTS = answer(at(9), others=[[at(10)], [at(11)]])


@pytest.mark.parametrize(
    ("data", "given", "code"),
    [
        (morning(), answer(at(10)), "not_best"),
        (morning({"ana": OUT_AT_NINE}), answer(at(9)), "broken"),
        (morning() | {"step": "2h"}, answer(at(9)), "off_grid"),
        (morning(), answer(at(9), others=[[at(10)]]), "too_many"),
        (morning() | {"options": 2}, answer(at(9)), "too_few"),
        (morning() | {"options": 2}, answer(at(9), others=[[at(9)]]), "repeated"),
        (morning({"ana": OFFICE, "ben": OFFICE}, **GUEST), answer(at(9)), "wrong_guests"),
        (morning(), None, "no_answer"),
        (TWO, answer(*IN_TURN, others=[IN_TURN]), "repeated"),
        (TWO, answer(at(9), at(10, name="next", minute="30")), "off_grid"),
    ],
)
def test_an_answer_that_is_turned_down(data, given, code):
    assert rejection(data, given, FOUND) == code


def test_a_start_must_be_a_real_time():
    with pytest.raises(ValidationError):
        verdict(morning(), answer(at(9, day="13-01")), FOUND)


def test_the_claim_for_the_best_slots():
    best = verdict(morning() | {"options": 3}, THREE_SLOTS, FOUND)
    assert best.claim.startswith(f"The best slots that keep every constraint, {SCOPE}, are: (1) ")
    assert best.text.splitlines()[2] == "(3) call: Mon 2027-01-04 11:00-12:00 UTC"


def test_fewer_slots_than_were_asked_for_are_the_only_ones():
    assert verdict(morning() | {"options": 4}, THREE_SLOTS, FOUND).claim.startswith("The only")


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
    assert rejection(data, wrong, FOUND) == "not_best"


def test_a_slot_displeases_if_any_occurrence_does():
    ana = OFFICE | {"preferred": "Mon 09:00-12:00; Tue 11:00-12:00"}
    data = morning({"ana": ana}, end="2027-01-05T12:00Z", repeat={"every": "day", "times": 2})
    assert rejection(data | {"options": 1}, answer(at(9), at(9, day="01-05")), FOUND) == "not_best"


def test_a_rival_ranks_by_the_happiest_of_its_group():
    data = morning({"ana": OFFICE, "ben": LATE, "cy": OFFICE}, **GROUP) | {"options": 1}
    assert rejection(data, answer(at(11, "ana", "ben")), FOUND) == "not_best"


def test_a_guest_who_cannot_come_is_not_displeased():
    people = {"ana": OFFICE, "ben": OUT_AT_NINE, "cy": OFFICE | {"busy": "2027-01-04T10:00/12:00"}}
    people["cy"]["preferred"] = "16:00-17:00"
    data = morning(people, attendees=["ana"], optional=["ben", "cy"]) | {"options": 1}
    assert type(verdict(data, answer(at(10, "ana", "ben")), FOUND)) is Solved


def test_the_claim_for_a_timetable():
    assert verdict(TWO, answer(*IN_TURN), FOUND).claim == (
        f"This timetable keeps every constraint: call on {NINE} with ana; next on {TEN} with ana."
    )


def test_the_claim_for_several_timetables():
    both = answer(*IN_TURN, others=[[at(11), IN_TURN[1]]])
    assert verdict(TWO, both, FOUND).claim.startswith("Each of these timetables keeps")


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
