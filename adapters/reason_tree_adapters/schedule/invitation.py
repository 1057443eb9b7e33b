"""`--ics`: the answer as a calendar file."""

import uuid
from datetime import UTC, datetime, timedelta

from icalendar import Calendar, Event, Timezone

from reason_tree_adapters.schedule.sheets.icalendar_rows import PERSON
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.times import clock
from reason_tree_verifiers.shared.times.timetable import Occurrence, Timetable
from reason_tree_verifiers.shared.wording import listed

_FREQUENCIES = {"day": "DAILY", "weekday": "WEEKLY", "week": "WEEKLY", "month": "MONTHLY"}


def invitation(problem: Schedule, timetable: Timetable) -> bytes:
    calendar = Calendar()
    calendar.add("version", "2.0")
    calendar.add("prodid", "-//reason-tree//schedule//EN")
    events = [_event(problem, entries) for entries in timetable.series().values()]
    first, last = (datetime.fromtimestamp(each, UTC).date() for each in problem.span)
    for name in sorted({event["dtstart"].params.get("TZID") for event in events} - {None, "UTC"}):
        margin = timedelta(days=400)
        calendar.add_component(
            Timezone.from_tzinfo(clock.zone(name), name, first - margin, last + margin)
        )
    for event in events:
        calendar.add_component(event)
    data: bytes = calendar.to_ical()
    return data


def _event(problem: Schedule, entries: list[Occurrence]) -> Event:
    first, spans = entries[0], [entry.span for entry in entries]
    meeting = problem.named[first.name]
    event = Event()
    event.add("uid", str(uuid.uuid5(uuid.NAMESPACE_OID, first.model_dump_json())))
    event.add("dtstamp", datetime.now(UTC))
    event.add("summary", meeting.name)
    zone = clock.zone(problem.series_zone(meeting) or "UTC")

    def steady(start: int, end: int) -> bool:
        ends = (start - 2 * clock.HOUR, end + 2 * clock.HOUR)
        return len({datetime.fromtimestamp(each, zone).utcoffset() for each in ends}) == 1

    # Programs disagree about a rule's occurrence on a clock change, so then we list the times.
    by_rule = spans[1:] and all(steady(*span) for span in spans)
    for name, instant in zip(("dtstart", "dtend"), spans[0], strict=True):
        event.add(name, datetime.fromtimestamp(instant, zone if by_rule else UTC))
    if by_rule and meeting.repeat:
        interval, unit = meeting.repeat.period
        rule = {"FREQ": _FREQUENCIES[unit], "INTERVAL": interval, "COUNT": len(spans)}
        days = {"BYDAY": ["MO", "TU", "WE", "TH", "FR"]} if unit == "weekday" else {}
        event.add("rrule", rule | days)
    elif spans[1:]:
        event.add("rdate", [datetime.fromtimestamp(start, UTC) for start, _ in spans[1:]])
    if rooms := [who for who in first.attendees if who in problem.rooms]:
        event.add("location", "; ".join(rooms))
    if people := [who for who in first.attendees if who in problem.people]:
        event.add("description", f"With {listed(people)}.")
    for who in people:
        event.add(PERSON, who)
    for who in first.attendees:
        if email := problem.everyone[who].email:
            parameters = {
                "CN": " ".join(who.split()),
                "CUTYPE": "ROOM" if who in rooms else "INDIVIDUAL",
                "ROLE": "OPT-PARTICIPANT" if who in meeting.optional else "REQ-PARTICIPANT",
                "RSVP": "TRUE",
            }
            event.add("attendee", f"mailto:{email}", parameters=parameters)
    return event
