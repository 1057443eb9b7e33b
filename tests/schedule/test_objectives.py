"""Rotas and least costs whose right values can be worked out by hand, and forged floors."""

import json
import time
from pathlib import Path

import pytest

from reason_tree.contract import NoSolution, Solved
from reason_tree.trust.wording import headline
from reason_tree_adapters.schedule import optimum
from schedule.evidence import answer, at, conflict, rejection
from schedule.helpers import check, plan, solve, starts, verdict

EXAMPLES = Path(__file__).parents[2] / "examples" / "schedule"
STAFF = ["ann", "bob", "cy", "dee", "eve", "fay"]


def duties(ann, *times, duration="8h", zone="Europe/London"):
    """Ann's fixed duties, as the result of checking them."""
    meetings = [{"name": f"d{n}", "start": t, "duration": duration} for n, t in enumerate(times)]
    last = f"{times[-1][:8]}{int(times[-1][8:10]) + 1:02}"
    data = plan({"ann": ann}, *meetings, first=times[0][:10], last=last, zone=zone)
    return check(data, json.dumps([{"name": m["name"], "start": m["start"]} for m in meetings]))


def cost(result):
    return result.objective.value, result.objective.bound


FAIR = plan(
    {name: {} for name in STAFF},
    *(
        {
            "name": f"day {d}",
            "start": f"2027-01-{d:02}T09:00",
            "attendees": [],
            "one_of": [STAFF] * 2,
        }
        for d in range(4, 11)
    ),
    last="2027-01-10",
    minimize="load",
)
CROWDED = plan(
    {"ann": {"hours": "Mon 09:00-15:00", "preferred": "Mon 09:00-13:00"}},
    *({"name": n, "currently": f"2027-01-04T{h:02}:00"} for n, h in [("a", 9), ("b", 11)]),
    {"name": "c", "currently": "2027-01-04T13:00"},
    {"name": "new", "duration": "2h"},
    step="1h",
    minimize="moves",
)


def test_fourteen_duties_among_six_people_need_a_load_of_three():
    result = solve(FAIR)
    crews = [set(each["attendees"]) for each in result.answer["meetings"]]
    assert {*map(len, crews)} == {2}
    assert max(sum(who in crew for crew in crews) for who in STAFF) == 3
    assert headline(result) == "solved (verified): a load of 3 meetings, optimal"
    assert result.claim.endswith("in a pool has is 3 meetings; no timetable has less.")
    for line, crew in zip(result.answer_text.splitlines(), crews, strict=True):
        assert {*line.partition(", with ")[2].split(" and ")} == crew


def test_load_counts_only_people_in_a_pool_and_not_where_they_are_guests():
    pooled = {"one_of": ["bob", "cy"], "room": "hall"}
    meetings = [{"name": "a"} | pooled, {"name": "b"} | pooled, {"name": "c", "optional": "bob"}]
    data = plan({who: {} for who in STAFF[:3]}, *meetings, rooms={"hall": {}}, minimize="load")
    assert cost(solve(data)) == (1, 1)


def test_one_move_frees_two_hours():
    assert solve(CROWDED).objective.model_dump() == {"value": 1, "bound": 1, "optimal": True}


def test_a_call_between_berlin_and_san_francisco_costs_an_hour():
    day = {"hours": "Mon-Fri 06:00-23:00"}
    people = {
        "ann": day | {"zone": "Europe/Berlin", "preferred": "Mon-Fri 09:00-18:00"},
        "bob": day | {"zone": "America/Los_Angeles", "preferred": "Mon-Fri 09:00-17:00"},
    }
    call = {"attendees": ["ann", "bob"], "duration": "2h"}
    result = solve(plan(people, call, step="30m", minimize="inconvenience"))
    assert starts(result)[0][11:] in ("15:00", "15:30", "16:00", "16:30", "17:00")
    assert headline(result).endswith("120 minutes of inconvenience, optimal")


@pytest.mark.parametrize(
    ("aims", "least"), [("moves, then inconvenience", [0, 60]), ("inconvenience, moves", [0, 1])]
)
def test_a_later_aim_only_breaks_ties(aims, least):
    data = CROWDED | {"meetings": CROWDED["meetings"][:3], "minimize": aims}
    assert cost(solve(data)) == (least, least)


@pytest.mark.parametrize(
    ("aims", "words"),
    [
        (
            "inconvenience, moves",
            "The time outside preferred hours is 0 minutes. It moves 1 meeting; no timetable that "
            "ties so far from Mon 2027-01-04 00:00 to Tue 2027-01-05 00:00 UTC, with starts every "
            "1h, has less.",
        ),
        (
            "moves, inconvenience",
            "It moves 0 meetings. The time outside preferred hours is 60 minutes; no timetable "
            "that ties so far from Mon 2027-01-04 00:00 to Tue 2027-01-05 00:00 UTC, with starts "
            "every 1h, has less.",
        ),
    ],
)
def test_the_claim_says_which_timetables_a_cost_is_least_among(aims, words):
    first, *others = CROWDED["meetings"][:3]
    fixed = first | {"start": first["currently"]}
    assert solve(CROWDED | {"meetings": [fixed, *others], "minimize": aims}).claim.endswith(words)


def test_a_later_aim_is_claimed_only_once_the_earlier_is_proved():
    data = CROWDED | {"minimize": "moves, inconvenience"}
    result = solve(data)
    assert "no timetable that ties so far, on the same steps, has less" in result.claim
    unproved = verdict(data, result.answer, {"kind": "found"}).claim
    assert unproved.endswith("not proved best. The time outside preferred hours is 60 minutes.")


def test_check_prices_a_dearer_timetable_and_gives_the_bound():
    rows = [at(14, "ann", name="a"), at(13, "ann", name="b"), at(9, "ann", name="c")]
    rows += [{"name": "new", "start": "2027-01-04T10:00Z"}]
    result = check(CROWDED, json.dumps(rows))
    assert cost(result) == (3, 1)
    assert result.claim.endswith("has less than 1, but this is not proved best.")


@pytest.mark.slow
def test_the_timetable_in_hand_is_verified_when_the_time_runs_out(monkeypatch):
    async def too_slowly(*arguments):
        time.sleep(2)
        return await close(*arguments)

    close = optimum._Bracket.close
    monkeypatch.setattr(optimum._Bracket, "close", too_slowly)
    result = solve(CROWDED, timeout=2)
    assert (result.label, result.outcome) == ("verified", "solved")
    assert result.objective.bound <= 1 <= result.objective.value


def test_a_time_with_two_meanings_has_no_one_cost():
    ann = {"zone": "UTC", "preferred": "00:00-01:00"}
    keys = {"first": "2027-10-31", "last": "2027-10-31", "zone": "Europe/London"}
    data = plan({"ann": ann}, {"name": "call"}, minimize="inconvenience", **keys)
    result = check(data, "2027-10-31T01:00")
    assert (result.outcome, result.objective) == ("solved", None)
    assert "01:00 (UTC+01:00)-01:00 (UTC+00:00) Europe/London" in result.claim


@pytest.mark.parametrize(
    ("ann", "times", "works"),
    [
        ({"rest": "11h"}, ["2027-03-20 14:00", "2027-03-21 09:00"], True),
        ({"rest": "11h"}, ["2027-03-27 14:00", "2027-03-28 09:00"], False),
        ({"rest": "11h"}, ["2027-10-23 14:00", "2027-10-24 08:00"], False),
        ({"rest": "11h"}, ["2028-10-28 14:00", "2028-10-29 08:00"], True),
        ({"rest": "11h", "busy": "2027-03-21"}, ["2027-03-20 14:00"], True),
        ({"weekly_cap": 1}, ["2027-06-06 23:45", "2027-06-07 12:00"], True),
        ({"weekly_cap": 1}, ["2027-06-07 00:00", "2027-06-13 23:45"], False),
        ({"weekly_cap": "8h"}, ["2027-06-06 12:00", "2027-06-07 00:00"], True),
        ({"weekly_cap": "8h", "busy": "2027-06-07 00:00/01:00"}, ["2027-06-13 12:00"], False),
        ({"weekly_cap": "8h", "busy": "2027-06-06 23:00/24:00"}, ["2027-06-13 12:00"], True),
        ({"weekly_cap": "8h", "busy": "2027-06-07/2027-06-11"}, ["2027-06-13 12:00"], True),
        ({"weekly_cap": "8h", "busy": "2027-03-28"}, ["2027-03-22 12:00"], True),
        ({"weekly_cap": "8h", "busy": "2027-06-13 23:00/24:00"}, ["2027-06-07 00:00"], False),
        ({"weekly_cap": "8h", "busy": "2027-10-31 23:30/24:00"}, ["2027-10-25 00:00"], False),
        ({"weekly_cap": 1, "busy": "2027-06-06 23:00/24:00"}, ["2027-06-07 12:00"], True),
        ({"weekly_cap": 1, "busy": "2027-06-14 00:00/01:00"}, ["2027-06-13 12:00"], True),
        ({"daily_cap": 1, "busy": "2027-06-08 09:00/10:00"}, ["2027-06-07 12:00"], True),
        (
            {"daily_cap": 1, "busy": "2027-06-06 00:00/2027-06-07 01:00"},
            ["2027-06-07 12:00"],
            False,
        ),
        ({"buffer": "30m", "busy": "2027-06-06 23:00/23:45"}, ["2027-06-07 00:00"], False),
    ],
)
def test_rest_is_elapsed_time_and_a_week_is_local_and_leave_is_no_work(ann, times, works):
    assert duties(ann, *times).outcome == ("solved" if works else "refuted")


def test_the_claim_keeps_the_problems_clock_and_lists_clashes_in_order_of_time():
    people = {"ann": {}, "bob": {}}
    meetings = [
        {"name": n, "attendees": w} for n, w in zip("abcd", ["ann", "bob"] * 2, strict=True)
    ]
    data = plan(people, *meetings, zone="Asia/Tokyo")
    times = ["15:00", "09:00", "15:30", "09:30"]
    rows = [{"name": n, "start": f"2027-01-04 {t}"} for n, t in zip("abcd", times, strict=True)]
    assert check(data, json.dumps(rows)).claim.splitlines() == [
        "b overlaps d for bob, 09:30 to 10:00 on Mon 2027-01-04",
        "a overlaps c for ann, 15:30 to 16:00 on Mon 2027-01-04",
        "The proposal, 4 meetings in Mon 2027-01-04 09:00-16:30 Asia/Tokyo, does not work.",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("rota", 12), ("conference", 60), ("replanning", 1)])
def test_each_example_is_proved_best_in_a_short_claim(name, least):
    result = solve(EXAMPLES / f"{name}.yaml")
    assert cost(result) == (least, least)
    assert len(result.claim) < 300
    assert "UTC" not in result.claim


# Ann takes both duties, though Bob could take one: no floor of 2 may pass.
TWO = plan(
    {"ann": {"weekly_cap": "150m"}, "bob": {"weekly_cap": "90m"}},
    *(
        {"name": n, "start": at(h)["start"], "attendees": [], "one_of": ["ann", "bob"]}
        for n, h in [("a", 9), ("b", 10)]
    ),
    minimize="load",
)
UNFAIR = answer(at(9, "ann", name="a"), at(10, "ann", name="b"))
NINE, TEN = 1799053200, 1799056800


def floors(*each):
    return {"kind": "found", "floors": [{"least": n, "cases": cases} for n, cases in each]}


def prices(*caps, time=None, aims=None):
    keys = ("who", "kind", "price", "first", "unit")
    caps = [dict(zip(keys, each, strict=False)) for each in caps]
    return {"time": time or {}, "caps": caps, "aims": aims or {}}


def pick(*among):
    return {"pick": "a", "group": 0, "among": among}


LOADS = [("ann", "load", 1), ("bob", "load", 1)]


def test_an_honest_floor_gives_its_bound_and_no_more():
    found = verdict(TWO, UNFAIR, floors((1, [prices(*LOADS)])))
    assert type(found) is Solved
    assert found.objective.model_dump() == {"value": 2, "bound": 1, "optimal": False}
    assert verdict(TWO, UNFAIR, floors()).objective.bound == 0


@pytest.mark.parametrize(
    ("cases", "code"),
    [
        ([], "cases_left_out"),
        ([None], "open_case"),
        ([prices()], "open_case"),
        ([prices(*LOADS)], "open_case"),
        ([prices(*LOADS, aims={"load": 1})], "open_case"),
        ([prices(*LOADS, aims={"moves": 1})], "open_case"),
        ([prices(*LOADS, ("ghost", "load", 1))], "open_case"),
        ([prices(*((*each, "2027-01-04") for each in LOADS))], "open_case"),
        ([prices(*((*each, None, 2) for each in LOADS))], "open_case"),
        ([prices(*((w, "weekly_cap", 1) for w in ("ann", "bob")))], "open_case"),
        ([prices(*((w, "weekly_cap", 1, "2027-01-04", 5000) for w in STAFF[:2]))], "open_case"),
        ([prices(time={w: {TEN: 1} for w in ("ann", "bob")})], "open_case"),
        ([prices(time={w: {NINE: 1, TEN: 1} for w in ("ann", "bob")})], "open_case"),
        ([{"crowd": ["a", "b"], "unit": 1, "pool": ["ann"]}], "open_case"),
        ([pick()], "bad_split"),
        ([pick("ann"), None], "bad_split"),
        ([pick("ann", "bob"), None, None], "open_case"),
    ],
)
def test_no_forged_floor_makes_an_unfair_rota_optimal(cases, code):
    assert rejection(TWO, UNFAIR, floors((2, cases))) == code


def test_a_floor_needs_an_aim_a_start_on_the_grid_and_the_floors_before_it():
    assert rejection(TWO, UNFAIR, floors((0, []), (0, []))) == "bad_floor"
    both = TWO | {"minimize": ["load", "moves"]}
    assert rejection(both, UNFAIR, floors((0, []), (1, [None]))) == "bad_floor"
    late = plan({"ann": {"preferred": "09:10-10:10"}}, {"name": "call"}, minimize="inconvenience")
    proof = solve(late).certificate | {"kind": "proposed"}
    assert proof["floors"][0]["least"] == 5
    assert rejection(late, answer(at(9, "ann", minute="10")), proof) == "off_grid"


def test_a_floor_does_not_hold_for_a_timetable_that_is_partly_off_the_grid():
    data = plan({"ann": {}}, {"name": "a"}, {"name": "b"}, minimize="moves")
    offered = answer(at(9, "ann", name="a"), at(11, "ann", name="b", minute="10"))
    assert rejection(data, offered, floors((0, [])) | {"kind": "proposed"}) == "off_grid"


@pytest.mark.parametrize(
    ("rest", "hours", "proved"),
    [("1h", [10, 12], True), (None, [10, 12], False), ("1h", [10], False)],
)
def test_a_meeting_buys_the_instants_that_it_and_its_gap_cover(rest, hours, proved):
    """With a rest, each of three meetings in the morning needs the instant of ten or of noon."""
    ann = {"hours": "09:00-17:00", "preferred": "09:00-13:00", "rest": rest}
    data = plan({"ann": ann}, *({"name": n} for n in "abc"), step="1h", minimize="inconvenience")
    bound = prices(time={"ann": {NINE + 3600 * (hour - 9): 1 for hour in hours}})
    offered = answer(*(at(hour, "ann", name=n) for n, hour in zip("abc", (9, 11, 13), strict=True)))
    assert isinstance(verdict(data, offered, floors((60, [bound]))), Solved) == proved


def test_a_daily_and_a_weekly_cap_are_counted_apart_on_a_monday():
    ann = {"daily_cap": 2, "weekly_cap": "2h", "hours": "09:00-11:00"}
    data = plan({"ann": ann}, {"name": "a"}, {"name": "b"}, step="1h")
    both = conflict("meeting a", "meeting b", "cap ann", "weekly_cap ann", "hours ann")
    assert rejection(data, None, both) == "open_case"


def test_a_cost_that_one_crew_has_is_not_kept_for_the_next():
    people = {"ann": {"preferred": "12:00-13:00"}, "bob": {}, "cy": {"preferred": "12:00-13:00"}}
    duty = {"start": at(9)["start"], "attendees": []}
    meetings = [
        duty | {"name": "a", "one_of": ["ann", "bob"]},
        duty | {"name": "b", "one_of": ["cy"]},
    ]
    data = plan(people, *meetings, minimize="inconvenience")
    offered = answer(at(9, "ann", name="a"), at(9, "cy", name="b"))
    assert rejection(data, offered, floors((120, [pick("ann", "bob"), None, None]))) == "open_case"


def test_a_floor_on_load_does_not_hold_someone_outside_the_pools_to_it():
    data = plan({who: {} for who in STAFF[:3]}, minimize="load")
    data["meetings"] = [
        each | {"attendees": ["cy"], "one_of": ["ann", "bob"]} for each in TWO["meetings"]
    ]
    offered = answer(at(9, "cy", "ann", name="a"), at(10, "cy", "ann", name="b"))
    assert rejection(data, offered, floors((2, [None]))) == "open_case"


@pytest.mark.parametrize(("mondays", "proved"), [(["04", "11"], True), (["04"], False)])
def test_each_week_of_a_cap_has_a_price_of_its_own(mondays, proved):
    """Three hours do not fit in two weeks of one hour each, though any of them fits in either."""
    meetings = ({"name": name} for name in "abc")
    data = plan({"ann": {"weekly_cap": "1h"}}, *meetings, last="2027-01-11", step="1h")
    bound = prices(*(("ann", "weekly_cap", 1, f"2027-01-{day}") for day in mondays))
    proof = conflict("meeting a", "meeting b", "meeting c", "weekly_cap ann", cases=[bound])
    assert isinstance(verdict(data, None, proof), NoSolution) == proved
