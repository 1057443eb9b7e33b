"""Whether a label, an answer and each part of a claim are true, by brute force."""

import json
import re
from functools import lru_cache
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

from stress import Said, TooHard
from stress.domains.schedule.brute import Brute, Constraint, Placed
from stress.domains.schedule.reading import doubts, everyone, local, many, minute_of, minutes

_TIME = r"\w{3} (\d{4}-\d\d-\d\d \d\d:\d\d(?: \(UTC\S{6}\))?)"
_SLOT = re.compile(
    rf"(\S+) on {_TIME}(?:-| to )[^;.]*? ([A-Z][\w/]+)(?: and \d+ more times up to [^;.]*?)? "
    r"with (\w+(?:, \w+)*(?: and \w+)?)"
)
_MANY = re.compile(rf"(\d+) meetings in {_TIME}")
_CLASH = re.compile(r"(\w+) overlaps (\w+) (.*), \d\d:\d\d to ")
_COST = re.compile(
    r"(?:hours is|pool has is|It moves) ([\d,]+) \w+(; no [^.]* has less(?: than (\d+))?)?"
)
_CONSTRAINTS = {
    "meeting": r"(?:the meeting|leave out) (\w+)",
    "hours": r"the working hours of (\w+)",
    "busy": r"the busy times? of (\w+)",
    "buffer": r"buffer of (\w+)",
    "cap": r"the daily cap of (\w+)",
    "weekly_cap": r"the weekly cap of (\w+)",
    "rest": r"rest of (\w+)",
    "meeting_hours": r"the hours set for (\w+)",
    "size": r"(?:the size of|hold) (\w+)",
    "order": r"(?:the order of|the gap between) (\w+) and (\w+)",
}


def oracle(said: Said) -> bool:
    files = [f for person in everyone(said.problem).values() for f in many(person.get("calendars"))]
    if any(sha256((said.root / f["path"]).read_bytes()).hexdigest() != f["sha256"] for f in files):
        return False
    if re.search("the unreadable entry|the zone ['\"]|read either way| means ", said.claim):
        raise TooHard
    ends = said.objective and [many(said.objective[end]) for end in ("value", "bound")]
    if ends and ends != _costs(said.claim):
        return False
    return _true(json.dumps([said.problem, said.answer]), said.outcome, said.claim, said.root)


@lru_cache(maxsize=100)
def _true(data: str, outcome: str, claim: str, root: Path) -> bool:
    problem, answer = json.loads(data)
    missing = doubts(problem, root)
    if len(missing) > 1:
        raise TooHard
    readings = [dict(zip(missing, each, strict=True)) for each in product(*missing.values())]
    worlds = [Brute(problem, root, reading) for reading in readings]
    if outcome == "unknown":
        return answer is None and _is_a_gap(problem, root, worlds, claim)
    if outcome == "no_solution":
        return answer is None and _is_a_conflict(worlds, claim)
    offered = [_placed(each) for each in (answer, *answer["alternatives"])]
    if outcome == "refuted":
        return all(_is_refuted(world, offered, claim) for world in worlds)
    right = all(_is_solved(world, offered, claim, problem.get("options")) for world in worlds)
    if summed_up := _MANY.search(claim):
        starts = _starts(offered)[0].values()
        first = _minute(worlds[0], summed_up[2])
        return right and (int(summed_up[1]), first) == (len(starts), min(starts))
    return right and _starts(_named(worlds[0], claim)) == _starts(offered)


def _minute(world: Brute, time: str) -> int:
    """A claim keeps the problem's clock, and gives the offset of a time that comes twice."""
    return minute_of(re.sub(r" \(UTC(.*)\)", r"\1", time), world.spoken_zone or 0)


def _placed(timetable: Any) -> Placed:
    placed: Placed = {}
    for entry in sorted(timetable["meetings"], key=lambda entry: entry["start"]):
        spans, people = placed.get(entry["name"], ((), entry["attendees"]))
        same = sorted(people) == sorted(entry["attendees"])
        span = range(minute_of(entry["start"]), minute_of(entry["end"]))
        placed[entry["name"]] = (*spans, span), people if same else [*people, *entry["attendees"]]
    return placed


def _named(world: Brute, claim: str) -> list[Placed]:
    """The timetables that a claim spells out."""
    found: list[Placed] = [{}]
    for name, start, zone, people in _SLOT.findall(claim):
        assert zone == (world.spoken_zone or "UTC")
        found += [{}] * (name in found[-1])
        spans = world.occurrences(name, _minute(world, start))
        found[-1][name] = spans, re.split(", | and ", people)
    return found


def _starts(offered: list[Placed]) -> list[dict[str, int]]:
    return [{name: spans[0].start for name, (spans, _) in each.items()} for each in offered]


def _in_scope(world: Brute, claim: str) -> bool:
    found = re.search(rf"from {_TIME} to {_TIME} \S+, with starts every (\w+)", claim)
    stated = found and (_minute(world, found[1]), _minute(world, found[2]), minutes(found[3]))
    return stated == (world.first, world.last, world.step)


def _is_solved(world: Brute, offered: list[Placed], claim: str, options: int | None) -> bool:
    if not all(world.well_formed(each) and world.works(each) for each in offered):
        return False
    for name, was, now, who in re.findall(r"moves (\w+) from (\S+) to (\S+) for (\w+)", claim):
        shown = [f"{local(s.start, world.people[who].zone):%H:%M}" for s in offered[0][name][0]]
        if was != shown[0] or now not in shown or now == was:
            return False
    if world.aims and not offered[1:] and not _is_priced(world, offered[0], claim):
        return False
    starts = [start for each in _starts(offered) for start in each.values()]
    if claim.startswith("The proposal keeps"):
        return True
    if claim.startswith(("This timetable keeps", "Each of these timetables keeps")):
        return all(start in world.grid for start in starts)
    if claim.startswith("The first slot"):
        return _in_scope(world, claim) and starts == [world.first_start()]
    only = claim.startswith("The only slots")
    return _in_scope(world, claim) and starts == world.best((options or 0) + only)


def _is_priced(world: Brute, placed: Placed, claim: str) -> bool:
    """Each cost is the timetable's, and none on the grid is under the bounds that are claimed."""
    values, bounds = _costs(claim)
    return values == world.value(placed) and not world.cheaper_than(bounds)


def _costs(claim: str) -> list[list[int]]:
    stated = _COST.findall(claim)
    values = [int(value.replace(",", "")) for value, *_ in stated]
    bounds = [
        int(than or value) if has_less else 0
        for value, (_, has_less, than) in zip(values, stated, strict=True)
    ]
    return [values, bounds]


def _is_refuted(world: Brute, offered: list[Placed], claim: str) -> bool:
    if not all(map(world.well_formed, offered)):
        return True
    strained = {
        ("buffer" if kind == "spacing" else kind, who)
        for each in offered
        for who in world.people
        for kind in world.strains(who, world.theirs(who, each))
    }
    strained |= {("buffer", who) for kind, who in strained if kind == "busy"}
    named = _constraints(claim) | {("busy", who) for who in re.findall(r"(\w+) is busy", claim)}
    for line in _CLASH.finditer(claim):
        if not any(_clash(each, *line.groups()) for each in offered):
            return False
    for who, bound, amount in re.findall(r"(\w+) is busy for (at least )?(\w+)", claim):
        spans = [span for each in offered for span in world.theirs(who, each)]
        taken = [world.strains(who, (span,)).get("busy", 0) for span in spans]
        if minutes(amount) > max(taken) if bound else minutes(amount) not in taken:
            return False
    failing = [not world.works(each) for each in offered]
    return named <= strained and (any if "has an option" in claim else all)(failing)


def _clash(placed: Placed, one: str, other: str, people: str) -> bool:
    (spans, present), (theirs, also) = placed[one], placed[other]
    shared = {*re.findall(r"(?:for|in) (\w+)", people)} <= {*present} & {*also}
    return shared and any({*a} & {*b} for a in spans for b in theirs)


def _constraints(text: str) -> set[Constraint]:
    patterns = _CONSTRAINTS.items()
    return {(kind, *m.groups()) for kind, pattern in patterns for m in re.finditer(pattern, text)}


def _is_a_conflict(worlds: list[Brute], claim: str) -> bool:
    cause = re.search(r"(?:These collide|The cause is): (.*?)\.", claim)
    kept = _constraints(cause[1] if cause else "")
    if any(world.feasible() or world.feasible(kept) for world in worlds):
        return False
    some = any if "under some reading" in claim else all
    if "is minimal" in claim and not all(
        some(w.feasible(kept - {c}) for w in worlds) for c in kept
    ):
        return False
    if change := re.search(rf"The smallest change,.* for a slot on {_TIME}", claim):
        world = worlds[0]
        (name,) = world.meetings
        cost = world.cost(world.occurrences(name, _minute(world, change[1])))
        if any(world.cost(spans) < cost for spans in world.slots(name)):
            return False
    if change := re.search(r"(?:opens a timetable:|constraint, is to) (.*?)\.", claim):
        eased = _constraints(change[1])
        alone = len(eased) == 1 or "the fewest possible" not in claim
        if not alone or not all(world.feasible(_AllBut(eased)) for world in worlds):
            return False
    return _in_scope(worlds[0], claim)


class _AllBut(frozenset[Constraint]):
    def __contains__(self, constraint: object) -> bool:
        return not super().__contains__(constraint)


def _is_a_gap(problem: Any, root: Path, worlds: list[Brute], claim: str) -> bool:
    """Each reading's own claim is true, and no one answer serves for them all."""
    answers: list[object] = []
    for part in claim.split(" If ")[1:]:
        condition, _, said = part.partition(": ")
        subject, _, choice = condition.partition(" is ")
        world = Brute(problem, root, {subject: choice})
        if _MANY.search(said):
            raise TooHard
        offered = _named(world, said)
        if said.startswith("No "):
            true, answer = _is_a_conflict([world], said), "none"
        elif "\nThe proposal," in said:
            true, answer = _is_refuted(world, offered, said), "refuted"
        else:
            true = _is_solved(world, offered, said, problem.get("options"))
            answer = str(_starts(offered))
        if not true:
            return False
        answers.append(answer)
    finds_one = (len(worlds[0].meetings) > 1 or worlds[0].aims) and "The proposal" not in claim
    return len(set(answers)) == 2 and not (finds_one and worlds[0].feasible(also=worlds))
