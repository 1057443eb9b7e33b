"""A result's pictures: who is busy when, a rota's days, and what makes up an objective."""

from typing import Any

from reason_tree.contract import Picture, Result, Text, TreeNode
from reason_tree_adapters.schedule.pictures import tables
from reason_tree_adapters.schedule.pictures.timeline import Timeline
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.times.clock import span_text
from reason_tree_verifiers.shared.times.timetable import Occurrence, Timetable

_latest: list[tuple[Result, Timeline]] = []
"""A page draws each node of one result in turn, and a large problem is slow to read again."""


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    timeline = _timeline_of(result)
    problem = timeline.problem
    if node is not None:
        return [timeline.of_branch(node.state)]
    if result.answer:
        offered = [_entries(each) for each in (result.answer, *result.answer["alternatives"])]
        if result.outcome == "refuted":
            return [*tables.elsewhere(problem, offered), *timeline.of_faults(offered)]
        shown = [*tables.elsewhere(problem, offered), *tables.aims(problem, offered[0])]
        if rota := tables.rota(problem, offered[0]):
            return [rota, *shown]
        return [*shown, timeline.of_answers(offered if problem.ranks_slots else offered[:1])]
    if result.label == "underdetermined":
        return _two_readings(result, timeline)
    if changed := _entries(result.details.get("change", {"meetings": []})):
        drawn = timeline.of_faults([changed], "What must give way")
        return [tables.after_the_change(problem, changed), *drawn]
    return [timeline.of_answers([])]


def _two_readings(result: Result, timeline: Timeline) -> list[Picture]:
    problem, offered = timeline.problem, list[list[Occurrence]]()
    for world in result.certificate["worlds"]:
        if world["answer"] and _entries(world["answer"]) not in offered:
            offered.append(_entries(world["answer"]))
    # The search itself keeps clear of all time in doubt, so its slot may be neither reading's.
    states = [node.state for node in result.tree if node.fate == "survived" and node.state]
    if not (problem.ranks_slots and states):
        return [timeline.of_answers(offered)]
    safe = Occurrence(**states[-1] | {"attendees": problem.meetings[0].attendees})
    subjects = result.certificate["worlds"][0]["reading"]
    when = "in any zone" if all(s.startswith("the zone") for s in subjects) else "either way"
    note = f"The search found that {span_text(*safe.span, problem.clock)} works {when}."
    sure = safe.model_copy(update={"name": f"{safe.name}, which works {when}"})
    others = [each for each in offered if each[0].span != safe.span]
    return [Text(note), timeline.of_answers([*others, [sure]])]


def _entries(timetable: dict[str, Any]) -> list[Occurrence]:
    return Timetable(meetings=timetable["meetings"]).meetings


def _timeline_of(result: Result) -> Timeline:
    for earlier, timeline in _latest:
        if earlier is result:
            return timeline
    saved = result.problem
    with_files = {
        n for part in ("people", "rooms") for n, p in saved[part].items() if p["calendars"]
    }
    for part in ("people", "rooms"):  # A saved result can be shown where its calendars are not.
        saved = saved | {part: {name: p | {"calendars": []} for name, p in saved[part].items()}}
    timeline = Timeline(Schedule.model_validate(saved), result.details, with_files)
    _latest[:] = [(result, timeline)]
    return timeline
