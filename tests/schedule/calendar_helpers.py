"""Pieces of calendars, and what the reader makes of them."""

from reason_tree.contract import validate
from reason_tree_adapters.schedule.lenient import LenientSchedule
from reason_tree_verifiers.shared.times.clock import stamp
from reason_tree_verifiers.shared.times.intervals import Intervals

NINE_TO_TEN = ["DTSTART:20270104T090000Z", "DTEND:20270104T100000Z"]
BERLIN = ["DTSTART;TZID=Europe/Berlin:20270104T100000", "DTEND;TZID=Europe/Berlin:20270104T110000"]
WEEK = ["01-04T00:00/01-09T00:00"]
EAST = "DTSTART:19700101T000000 TZOFFSETFROM:+0300 TZOFFSETTO:+0300"
MONDAY = ["01-04T09:00/01-04T10:00"]


def diary(data, **options):
    return validate(LenientSchedule, data | options).diaries()["owner"]


def shown(spans, data):
    inside = Intervals(spans).within(*validate(LenientSchedule, data).span)
    return [f"{stamp(start)[5:16]}/{stamp(end)[5:16]}" for start, end in inside]


def busy(data, **options):
    read = diary(data, **options)
    assert not read.doubts
    return shown(read.events, data)


def in_doubt(data):
    """The one doubt's question, and the time that it may take."""
    (doubt,) = diary(data).doubts.values()
    return doubt.question, shown(set().union(*doubt.choices.values()), data)


def zone(name, *periods):
    lines = [f"BEGIN:STANDARD {period} END:STANDARD".split() for period in periods]
    return ["BEGIN:VTIMEZONE", f"TZID:{name}", *sum(lines, []), "END:VTIMEZONE"]  # noqa: RUF017
