"""The verifier alone, given answers and certificates that no honest search would make."""

import copy
import random

import pytest

from reason_tree.contract import NoSolution, Refuted, Rejected, Solved, validate
from reason_tree_adapters.schedule.lenient import LenientSchedule
from reason_tree_verifiers.schedule.verify import verifier
from schedule.helpers import problem, solve, verdict
from stress.domains.schedule.brute import Brute
from stress.domains.schedule.problems import random_problem

OFFICE = {"zone": "UTC", "hours": "Mon-Fri 09:00-17:00"}
ONE = problem({"ana": OFFICE, "ben": OFFICE}, attendees=["ana"], optional=["ben"])


def at(start, end, attendees=("ana", "ben"), name="call"):
    times = {"start": f"2027-01-04T{start}:00Z", "end": f"2027-01-04T{end}:00Z"}
    return {"meetings": [{"name": name, "attendees": list(attendees), **times}]}


@pytest.mark.parametrize(
    ("timetable", "as_found", "as_proposed"),
    [
        (at("09:00", "10:00"), Solved, Solved),
        (at("09:15", "10:15"), Rejected, Solved),
        (at("09:00", "10:00", ["ana"]), Rejected, Solved),
        (at("08:45", "09:45"), Rejected, Refuted),
        (at("09:00", "09:30"), Rejected, Refuted),
        (at("10:00", "09:00"), Rejected, Refuted),
        (at("09:00", "10:00", ["ben"]), Rejected, Refuted),
        (at("09:00", "10:00", ["ana", "ben", "cy"]), Rejected, Refuted),
        (at("09:00", "10:00", name="other"), Rejected, Refuted),
        ({"meetings": at("09:00", "10:00")["meetings"] * 2}, Rejected, Refuted),
        ({"meetings": []}, Rejected, Refuted),
    ],
)
def test_every_field_of_an_answer_is_checked(timetable, as_found, as_proposed):
    answer = timetable | {"alternatives": []}
    assert type(verdict(ONE, answer, {"kind": "found"})) is as_found
    assert type(verdict(ONE, answer, {"kind": "proposed"})) is as_proposed


@pytest.mark.parametrize(
    ("alternatives", "expected"),
    [
        ([at("10:00", "11:00")], Solved),
        ([], Rejected),
        ([at("09:00", "10:00")], Rejected),
        ([at("09:15", "10:15")], Rejected),
        ([at("10:15", "11:15")], Rejected),
    ],
)
def test_best_is_a_claim_too(alternatives, expected):
    answer = at("09:00", "10:00") | {"alternatives": alternatives}
    assert type(verdict(ONE | {"options": 2}, answer, {"kind": "found"})) is expected


def test_minimal_is_a_claim_too():
    ben = {"zone": "UTC", "hours": "18:00-20:00"}
    data = problem({"ana": OFFICE, "ben": ben, "cy": OFFICE})
    padded = copy.deepcopy(solve(data).certificate)
    assert "is minimal" in verdict(data, None, padded).claim
    padded["constraints"] = [["hours", name] for name in data["people"]]
    assert type(verdict(data, None, padded)) is Rejected
    assert "not shown to be minimal" in verdict(data, None, padded | {"witnesses": []}).claim


def test_two_right_answers_are_no_gap():
    people = {"ana": OFFICE, "ben": OFFICE, "cy": {"busy": ["2027-01-07T09:00/10:00"]}}
    data = problem(people, attendees=["cy"], one_of=["ana", "ben"])
    worlds = [
        {
            "reading": {"the zone of cy": zone},
            "answer": at("09:00", "10:00", ["cy", who]) | {"alternatives": []},
            "certificate": {"kind": "found"},
        }
        for zone, who in (("UTC", "ana"), ("UTC+01:00", "ben"))
    ]
    refusal = verdict(data, None, {"kind": "readings", "worlds": worlds})
    assert refusal.code == "no_gap"


def test_two_placed_meetings_that_count_on_each_other():
    people = {name: {} for name in ("ana", "ben", "cy", "dee")}
    data = problem(people, end="2027-01-04T02:00Z", attendees=["ana"], one_of=["ben", "cy", "dee"])
    data["meetings"].append(
        {"name": "other", "duration": "1h", "attendees": ["ben"], "one_of": ["ana", "cy", "dee"]}
    )
    data["step"] = "1h"
    data["meetings"][1]["after"] = "call"
    constraints = validate(LenientSchedule, data).constraints
    forged = {"kind": "conflict", "constraints": constraints, "cases": [None], "witnesses": []}
    assert verdict(data, None, forged).code == "open_case"


def random_split(rng, data, depth):
    names = [meeting["name"] for meeting in data["meetings"]]
    people = list(data["people"])
    if depth and rng.random() < 0.8:
        if rng.random() < 0.3:
            among = rng.sample(people, rng.randrange(3))
            node, count = {"pick": rng.choice(names), "group": 0, "among": among}, len(among)
        else:
            cuts = sorted(rng.sample(range(1, 6), rng.randint(1, 2)))
            node, count = {"split": rng.choice(names), "cuts": cuts}, len(cuts) + 1
        return [node, *(c for _ in range(count) for c in random_split(rng, data, depth - 1))]
    crowd = {
        "crowd": rng.choices(names, k=rng.randrange(5)),
        "unit": rng.randint(1, 4),
        "pool": rng.sample(people, rng.randrange(3)),
    }
    return [rng.choice([None, crowd, crowd, crowd, {"capped": rng.choice(people)}])]


@pytest.mark.slow
def test_no_case_split_rules_out_a_problem_that_has_a_timetable():
    tried = 0
    for seed in range(80):
        rng = random.Random(seed)
        data = random_problem(rng, rng.randint(2, 3))
        if Brute(data).feasible():
            parsed = validate(LenientSchedule, data)
            conflict = {"kind": "conflict", "constraints": parsed.constraints, "witnesses": []}
            for depth in (0, 0, 0, 0, 0, 0, 1, 1, 1, 2):
                forged = conflict | {"cases": random_split(rng, data, depth)}
                assert not isinstance(verifier.verify(parsed, None, forged), NoSolution), seed
                tried += 1
    assert tried > 100
