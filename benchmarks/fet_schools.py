"""FET's example schools as problems, and a CP-SAT model of them. Nothing here imports reason-tree.

Only clashes, breaks and the availability of teachers and students are kept.
"""

import xml.etree.ElementTree as ET
from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

MONDAY = datetime(2027, 1, 4)


class School(NamedTuple):
    days: int
    hours: int
    lessons: list[tuple[int, list[str]]]
    """Each one's length in hours, and who attends."""
    absent: dict[str, set[tuple[int, int]]]
    """For everyone who attends a lesson, the (day, hour) pairs at which they cannot."""


def read_school(path):
    root = ET.parse(path).getroot()
    days = [each.findtext("Name") for each in root.iterfind("Days_List/Day")]
    hours = [each.findtext("Name") for each in root.iterfind("Hours_List/Hour")]
    students = defaultdict(set)
    for year in root.iterfind("Students_List/Year"):
        _smallest_sets(year, students)

    def people(element):
        teachers = {("teacher", each.text) for each in element.iterfind("Teacher")}
        return teachers.union(*(students[each.text] for each in element.iterfind("Students")))

    def times(rule, tag):
        pairs = ((each.findtext("Day"), each.findtext("Hour")) for each in rule.iterfind(tag))
        return {(days.index(day), hours.index(hour)) for day, hour in pairs}

    lessons = [
        (int(each.findtext("Duration")), people(each))
        for each in root.iterfind("Activities_List/Activity")
        if each.findtext("Active") != "false" and people(each)
    ]
    absent, breaks = defaultdict(set), set()
    for rule in root.iterfind("Time_Constraints_List/*"):
        if rule.findtext("Active") != "false":
            breaks |= times(rule, "Break_Time")
            for who in people(rule):
                absent[who] |= times(rule, "Not_Available_Time")
    taken = defaultdict(list)
    for index, (_, present) in enumerate(lessons):
        for who in sorted(present):
            taken[who].append(index)
    # Sets of students who have the same lessons and absences count as one person.
    alike = {}
    name = {
        who: alike.setdefault((*own, frozenset(absent[who])), f"{who[0]}_{len(alike)}")
        for who, own in taken.items()
    }
    return School(
        len(days),
        len(hours),
        [(length, sorted({name[who] for who in present})) for length, present in lessons],
        {name[who]: absent[who] | breaks for who in taken},
    )


def _smallest_sets(element, students):
    parts = [_smallest_sets(each, students) for each in element if each.tag.endswith("roup")]
    name = element.findtext("Name")
    students[name] |= set().union(*parts) or {("class", name)}
    return students[name]


def problem(school):
    """The school as a problem file. Its days start at midnight, so that long ones fit."""

    def time(day, hour):
        return f"{MONDAY + timedelta(days=day, hours=hour):%Y-%m-%dT%H:%M}"

    return {
        "zone": "UTC",
        "step": "1h",
        "window": {"from": time(0, 0), "to": time(school.days, 0)},
        "people": {
            who: {
                "zone": "UTC",
                "hours": f"Mon-Sun 00:00-{school.hours:02}:00",
                "busy": [f"{time(day, hour)}/{time(day, hour + 1)}" for day, hour in sorted(away)],
            }
            for who, away in school.absent.items()
        },
        "meetings": [
            {"name": f"lesson_{index}", "duration": f"{length}h", "attendees": present}
            for index, (length, present) in enumerate(school.lessons)
        ],
    }


def from_problem(data):
    """The reverse of `problem`. Everyone has the same hours, and each busy time is one hour."""
    first, last = (datetime.fromisoformat(data["window"][end]) for end in ("from", "to"))
    (hours,) = {person["hours"] for person in data["people"].values()}
    opens, closes = int(hours[8:10]), int(hours[14:16])
    days = 5 if hours.startswith("Mon-Fri") else (last - first).days

    def cell(period):
        start = datetime.fromisoformat(period.partition("/")[0])
        return (start - first).days, start.hour - opens

    lessons = [(int(each["duration"][:-1]), each["attendees"]) for each in data["meetings"]]
    absent = {who: {*map(cell, each.get("busy", []))} for who, each in data["people"].items()}
    return School(days, closes - opens, lessons, absent)


def cp_sat(school):
    """One Boolean for each lesson and start, on one worker. Returns the solver's status."""
    from ortools.sat.python import cp_model

    model, users = cp_model.CpModel(), defaultdict(list)
    for length, present in school.lessons:
        away, ways = set().union(*(school.absent[who] for who in present)), []
        for day in range(school.days):
            for start in range(school.hours - length + 1):
                cells = [(day, hour) for hour in range(start, start + length)]
                if away.isdisjoint(cells):
                    ways.append(model.new_bool_var(""))
                    for who in present:
                        for cell in cells:
                            users[who, cell].append(ways[-1])
        model.add_exactly_one(ways)
    for rivals in users.values():
        model.add_at_most_one(rivals)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    return solver.status_name(solver.solve(model))
