"""What the pictures of a result show."""

from pathlib import Path

from reason_tree_adapters.schedule import domain
from reason_tree_verifiers.shared.times.clock import DAY, WEEK, stamp
from schedule.helpers import check, problem, solve

EXAMPLES = Path(__file__).parents[2] / "examples" / "schedule"
ANN = {"zone": "UTC", "busy": "2027-01-04T10:00/11:00"}


def titled(result, title, node=None):
    [picture] = [each for each in domain.picture(result, node) if each.title.startswith(title)]
    return picture


def spans(bars, who, kind):
    found = (span for span in dict(bars.rows)[who] if span.kind == kind)
    return [(stamp(span.start)[8:16], stamp(span.end)[8:16]) for span in found]


def test_a_proposal_leaves_the_busy_time_in_sight_and_marks_the_overlap():
    bars = titled(check(problem({"ann": ANN}), "2027-01-04T10:30Z"), "Where it clashes")
    assert [spans(bars, "ann", kind) for kind in ("solid", "marked", "clash")] == [
        [("04T10:00", "04T11:00")],
        [("04T10:30", "04T11:30")],
        [("04T10:30", "04T11:00")],
    ]


def test_time_that_was_not_read_is_not_drawn_free():
    data = problem({"ann": ANN}, end="2027-01-04T12:00Z")
    bars = titled(check(data, "2027-01-04T11:30Z"), "Who is busy")
    assert spans(bars, "ann", "unknown") == [("04T12:00", "04T12:30")]


def test_a_mistyped_year_does_not_stretch_a_chart_over_centuries():
    data = problem({"ann": ANN | {"hours": "09:00-17:00"}}, end="2027-01-05T00:00Z")
    result = solve(data)
    node = result.tree[1]
    damaged = node.model_copy(update={"state": node.state | {"start": "1027-01-04T09:00:00Z"}})
    bars = titled(result, "Who is busy", damaged)
    assert bars.end - bars.start <= DAY + WEEK
    assert spans(bars, "ann", "marked")


def test_a_node_marks_a_meeting_only_on_those_who_attend_it():
    result = solve(EXAMPLES / "interview-loop.yaml")
    node = next(each for each in result.tree if each.state and each.state["name"] == "screen")
    bars = titled(result, "Who is busy", node)
    assert [who for who, _ in bars.rows if spans(bars, who, "marked")] == ["candidate", "recruiter"]


def test_the_chart_keeps_the_problem_s_clock_and_only_other_zones_get_a_table():
    result = solve(EXAMPLES / "interview-loop.yaml")
    assert titled(result, "Who is busy").zone == "Europe/Berlin"
    assert not [row for row in titled(result, "In other zones").rows if "Berlin" in row[2]]


def test_with_an_unknown_zone_the_slot_that_works_in_any_is_named():
    note, bars = domain.picture(solve(EXAMPLES / "unknown-zone.yaml"), None)
    assert "Tue 2027-01-05 08:00-09:00 UTC works in any zone" in note.text
    assert spans(bars, "contractor", "unknown")[-1][1] == "05T00:00"


def test_a_large_timetable_shows_only_those_who_clash():
    rows = [f"t{n},2027-01-04 10:00,60,p{n},room {n % 29}" for n in range(30)]
    bars = titled(check(None, "\n".join(["name,start,minutes,who,room", *rows])), "Where")
    assert [who for who, _ in bars.rows] == ["room 0"]
    assert spans(bars, "room 0", "clash") == [("04T10:00", "04T11:00")]


def test_a_rota_is_a_table_of_days_and_each_person_s_load():
    repeat = {"every": "day", "times": 3, "rotate": True}
    duty = {
        "name": "night",
        "start": "2027-01-04T22:00Z",
        "one_of": ["ann", "bob"],
        "repeat": repeat,
    }
    data = problem({"ann": {}, "bob": {}}) | {
        "zone": "UTC",
        "meetings": [duty | {"duration": "8h"}],
    }
    result = solve(data | {"minimize": "load"})
    rota = titled(result, "The rota")
    assert rota.columns == ["Day", "night"]
    assert [row[1] for row in rota.rows] == [m["attendees"][0] for m in result.answer["meetings"]]
    assert [each[0].end for _, each in titled(result, "Load").rows] == [2, 1]


def test_the_parts_of_an_objective_add_up_to_its_value():
    ann = ANN | {"hours": "10:00-13:00", "preferred": "12:30-18:00"}
    data = problem({"ann": ann}, end="2027-01-05T00:00Z", currently="2027-01-04T10:00Z")
    result = solve(data | {"minimize": ["moves", "inconvenience"]})
    assert titled(result, "What moves").rows == [
        ["call", "Mon 2027-01-04 10:00", "Mon 2027-01-04 12:00"]
    ]
    assert [row[2] for row in titled(result, "Outside preferred").rows] == ["30"]
    assert result.objective.value == [1, 30]
