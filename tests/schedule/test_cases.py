"""The checker of case splits, on problems small enough to list every timetable."""

from itertools import product
from random import Random

import pytest

from reason_tree.contract import NoSolution, Rejected, validate
from reason_tree_adapters.schedule.lenient import LenientSchedule
from reason_tree_adapters.schedule.masks import StartMasks
from reason_tree_adapters.schedule.timetables import ConfineStart, Timetables
from reason_tree_verifiers.schedule.bounds import CaseChecker
from reason_tree_verifiers.schedule.certificate import StartSplit
from reason_tree_verifiers.schedule.verify import _Constraints
from schedule.helpers import verdict
from stress.domains.schedule.brute import Brute

NAMES = ["ana", "ben", "cy"]
TWICE = {"every": "day", "times": 2, "zone": "UTC"}


def day(hours, *meetings, **people):
    """Meetings a, b, c and so on, of an hour and with ana unless they say otherwise."""
    usual = {"duration": "1h", "attendees": ["ana"]}
    return {
        "window": {
            "from": "2027-01-04T00:00Z",
            "to": f"2027-01-{4 + hours // 24:02}T{hours % 24:02}:00Z",
        },
        "step": "1h",
        "people": {name: {"zone": "UTC"} | people.get(name, {}) for name in NAMES},
        "meetings": [usual | {"name": n} | m for n, m in zip("abcde", meetings, strict=False)],
    }


def checked(data, *cases, without=()):
    kept = [each for each in validate(LenientSchedule, data).constraints if each not in without]
    conflict = {"kind": "conflict", "constraints": kept, "cases": cases, "witnesses": []}
    return verdict(data, None, conflict)


def tiny(rng):
    two_days = rng.random() < 0.4
    hours = "Mon,Tue 00:00-03:00" if two_days else None
    meetings = []
    for index in range(rng.randint(2, 3)):
        first, *rest = rng.sample(NAMES, 3)
        roles = [{"attendees": [first]}, {"attendees": rest}, {"attendees": [], "one_of": rest}]
        roles += [
            {"attendees": [first], "one_of": rest},
            {"attendees": [], "one_of": rest, "room": first},
        ]
        meeting = rng.choice(roles)
        meeting["duration"] = rng.choice(["30m", "1h", "1h", "2h"])
        if two_days and rng.random() < 0.4:
            meeting["repeat"] = TWICE
        if index and rng.random() < 0.3:
            gaps = {"min_gap": rng.choice(["0m", "1h"]), "max_gap": rng.choice([None, "1h"])}
            meeting["after"] = {"meeting": "a", **gaps}
        meetings.append(meeting)
    people = {
        name: {
            "hours": hours,
            "buffer": rng.choice(["0m", "0m", "30m", "1h"]),
            "daily_cap": rng.choice([None, None, 1, 2, "2h"]),
            "busy": [
                f"2027-01-04T0{h}:00Z/2027-01-04T0{h}:30Z" for h in range(5) if rng.random() < 0.1
            ],
        }
        for name in NAMES
    }
    return day(27 if two_days else rng.randint(3, 5), *meetings, **people)


@pytest.mark.slow
@pytest.mark.parametrize("batch", range(12))
def test_the_rules_strike_all_that_the_search_does_and_no_start_that_works(batch):
    rng = Random(batch)
    for data in (tiny(rng) for _ in range(20)):
        problem, brute = validate(LenientSchedule, data), Brute(data)
        every = product(*(list(brute.ways(name)) for name in brute.meetings))
        placed = [dict(zip(brute.meetings, ways, strict=True)) for ways in every]
        working = [{n: w[0][0].start * 60 for n, w in p.items()} for p in placed if brute.works(p)]
        read = problem.diaries()
        rules = CaseChecker(_Constraints(problem, read.agendas({}, cautious=False)))
        masks = StartMasks(problem, read, {}, cautious=False)
        search = Timetables(masks, masks.strict())
        state, left, changed = search.state(problem), rules.whole(), set(problem.named)
        for index, name in [*enumerate(problem.named), (None, None)]:
            if not rules.narrow(left, changed):
                assert not working, data
                break
            assert not state.failure, data
            for other, mask in zip(problem.named, state.plan.starts, strict=True):
                searched = {start for n, start in enumerate(problem.grid) if mask >> n & 1}
                assert {each[other] for each in working} <= {*left.starts[other]} <= searched, data
            if name:
                place = problem.grid.index(start := rng.choice(left.starts[name]))
                cuts = [cut for cut in (place, place + 1) if 0 < cut < len(problem.grid)]
                left, changed = [*rules.branches(left, StartSplit(split=name, cuts=cuts))][
                    place > 0
                ]
                state = search.transition(state, ConfineStart(index, place, place + 1))
                working = [each for each in working if each[name] == start]


def crowd(names, unit=1, pool=()):
    return {"crowd": list(names), "unit": unit, "pool": pool}


def pick(*among, group=0):
    return {"pick": "a", "group": group, "among": among}


def split(*cuts, name="a"):
    return {"split": name, "cuts": cuts}


EITHER = {"attendees": [], "one_of": ["ben", "cy"]}
BOTH = {"attendees": ["ana", "ben"]}
SPACED = {"buffer": "1h"}
LONG = {"duration": "2h"}
LUNCH = {"busy": "2027-01-04T03:00/04:00"}
AWAY = {"busy": "2027-01-04"}
LATER = {"busy": "2027-01-04T01:00/02:00"}
CAPPED = {"capped": "ana"}

SPLITS = {
    "three in two hours": (day(2, {}, {}, {}), [crowd("abc")], True),
    "three in three": (day(3, {}, {}, {}), [crowd("abc")], False),
    "no argument": (day(2, {}, {}, {}), [None], False),
    "half hours use whole steps": (day(2, *[{"duration": "30m"}] * 3), [crowd("abc")], True),
    "a meeting counted twice": (day(2, {}, {}), [crowd("aab")], False),
    "an unknown meeting": (day(2, {}, {}, {}), [crowd("abcz")], False),
    "an unknown pool": (day(2, {}, {}, {}), [crowd("abc", pool=["ana", "z"])], False),
    "one shares nobody": (day(2, {}, {}, {"attendees": ["cy"]}), [crowd("abc")], False),
    "buffers count": (day(4, {}, {}, {}, ana=SPACED), [crowd("abc")], True),
    "but not after the last": (day(5, {}, {}, {}, ana=SPACED), [crowd("abc")], False),
    "the longest that all share": (day(4, BOTH, BOTH, BOTH, ben=SPACED), [crowd("abc")], True),
    "not one that two share": (day(4, BOTH, {}, BOTH, ben=SPACED), [crowd("abc")], False),
    "whole units": (day(7, LONG, LONG, LONG, ana=LUNCH), [crowd("abc", 2)], True),
    "the wrong unit": (day(7, LONG, LONG, LONG, ana=LUNCH), [crowd("abc")], False),
    "five for two people": (day(2, *[EITHER] * 5), [crowd("abcde", pool=["ben", "cy"])], True),
    "four for two": (day(2, *[EITHER] * 4), [crowd("abcd", pool=["ben", "cy"])], False),
    "a pool too small": (day(2, *[EITHER] * 4), [crowd("abcd", pool=["ben"])], False),
    "an idle member adds no time": (day(2, *[EITHER] * 5), [crowd("abcde", pool=NAMES)], True),
    "one needs nobody of the pool": (
        day(2, *[EITHER] * 4, {}),
        [crowd("abcde", pool=["ben", "cy"])],
        False,
    ),
    "a busy member adds less": (
        day(2, *[EITHER] * 4, cy={"busy": "2027-01-04T00:00/01:00"}),
        [crowd("abcd", pool=["ben", "cy"])],
        True,
    ),
    "a pool has its shortest buffer": (
        day(3, *[EITHER] * 5, cy=SPACED),
        [crowd("abcde", pool=["ben", "cy"])],
        False,
    ),
    "a pool of one": (
        day(2, {}, BOTH, {"one_of": ["ben", "cy"]}),
        [crowd("abc", pool=["ana"])],
        True,
    ),
    "three in two days": (day(48, {}, {}, {}, ana={"daily_cap": 1}), [CAPPED], True),
    "two in two": (day(48, {}, {}, {"attendees": ["cy"]}, ana={"daily_cap": 1}), [CAPPED], False),
    "no cap": (day(48, {}, {}, {}), [CAPPED], False),
    "a cap's odd minutes": (day(48, {}, {}, {}, ana={"daily_cap": "90m"}), [CAPPED], True),
    "a split": (day(2, {}, {}, {}), [split(1), None, None], True),
    "a case left out": (day(2, {}, {}, {}), [split(1), None], False),
    "a case too many": (day(2, {}, {}, {}), [split(1), None, None, None], False),
    "no cases": (day(2, {}, {}, {}), [], False),
    "a cut at the edge": (day(2, {}, {}, {}), [split(0, 1), None, None, None], False),
    "a split of nothing": (day(2, {}, {}, {}), [split(1, name="z"), None, None], False),
    "a pick": (day(1, EITHER, EITHER, EITHER), [pick("ben", "cy"), None, None], True),
    "one not tried": (day(1, EITHER, EITHER, EITHER), [pick("ben"), None], False),
    "a stranger tried": (day(1, EITHER, EITHER, EITHER), [pick(*NAMES), None, None, None], False),
    "no such group": (day(1, EITHER, EITHER, EITHER), [pick("ben", group=1), None], False),
    "a pick where nothing is left": (day(1, EITHER, {}, ana=AWAY), [pick("ben"), None], True),
    "a stranger beside all the rest": (
        day(1, EITHER, EITHER, EITHER),
        [pick("ben", "cy", "z"), None, None, None],
        False,
    ),
    "each group must have someone": (
        day(
            2,
            {"attendees": [], "one_of": [["ben", "cy"], ["ana"]]},
            ana={"busy": "2027-01-04T00:00/01:00"},
            ben=LATER,
            cy=LATER,
        ),
        [None],
        True,
    ),
    "a pick in one group leaves the other open": (
        day(1, {"attendees": [], "one_of": [["ben", "cy"], ["ana"]]}, {"attendees": ["ben"]}),
        [pick("ana", group=1), None],
        False,
    ),
    "a pool's member has time for each kind of need": (
        day(2, {"one_of": ["ben", "cy"]}, {"one_of": ["ben", "cy"]}),
        [crowd("ab", pool=["ana"])],
        False,
    ),
    "the longer of two buffers": (day(2, BOTH, BOTH, ben=SPACED), [None], True),
    "a series that may move": (
        day(26, {"repeat": TWICE}, {}, ana={"busy": "2027-01-04T02:00/2027-01-05T00:00"}),
        [None],
        False,
    ),
    "a series' second day is taken": (
        day(25, {"repeat": TWICE}, BOTH, ben=AWAY),
        [None],
        True,
    ),
    "a series meets a capped day wherever it starts": (
        day(
            72,
            {"repeat": TWICE},
            BOTH,
            ana={"daily_cap": 1},
            ben={"busy": ["2027-01-04", "2027-01-06"]},
        ),
        [None],
        True,
    ),
    "a group's members are placed late": (
        day(
            2,
            EITHER | LONG,
            {"attendees": ["ben"], "after": "d"},
            {"attendees": ["cy"], "after": "d"},
            {},
        ),
        [None],
        True,
    ),
    "who joins a meeting brings their clashes": (
        day(
            4,
            {"attendees": ["ben"], "duration": "3h"},
            {"room": "ben"},
            *[{"attendees": ["ana", "cy"]}] * 2,
            cy={"busy": "2027-01-04T01:00/03:00"},
        ),
        [crowd("bcd")],
        True,
    ),
    "a weekly series that just fits": (
        day(169, {"repeat": TWICE | {"every": "week"}}),
        [None],
        False,
    ),
    "a monthly one that cannot start": (
        day(1, {"repeat": TWICE | {"every": "month"}})
        | {"window": {"from": "2027-01-29", "to": "2027-02-28"}},
        [None],
        True,
    ),
    "a pick keeps the other groups": (
        day(
            1,
            {"attendees": [], "one_of": [["ben", "cy"], ["ana"]]},
            {"one_of": ["ben", "cy"], "attendees": []},
            EITHER,
        ),
        [pick("ana", group=1), pick("ben", "cy"), None, None],
        True,
    ),
}


@pytest.mark.parametrize("name", SPLITS)
def test_what_a_case_split_shows(name):
    data, cases, proves = SPLITS[name]
    assert type(checked(data, *cases)) is (NoSolution if proves else Rejected)


@pytest.mark.parametrize(
    "cases",
    [[split(1), split(1), None, None], [pick("ben", "cy"), None], [split(0, 1), None, None]],
)
def test_a_split_with_too_few_cases_is_turned_down_before_any_is_built(cases):
    assert checked(day(2, EITHER, {}), *cases).code == "cases_left_out"


@pytest.mark.parametrize(
    ("data", "dropped"),
    [
        (day(2, {}, {}, ana=SPACED), ("buffer", "ana")),
        (day(2, {}, {}, ana={"daily_cap": 1}), ("cap", "ana")),
        (day(1, {}, {"attendees": ["ben"], "after": "a"}), ("order", "a", "b")),
        (day(1, {}, {"attendees": ["ben"], "after": "a"}), ("meeting", "a")),
        (day(1, {}, ana=AWAY | SPACED), ("busy", "ana")),
        (day(3, {"duration": "3h"}, ana=LUNCH | SPACED), ("busy", "ana")),
        (day(3, {"duration": "3h"}, ana=LUNCH | SPACED), ("buffer", "ana")),
    ],
)
def test_only_the_constraints_listed_apply(data, dropped):
    assert type(checked(data, None)) is NoSolution
    assert type(checked(data, None, without=[dropped])) is Rejected
