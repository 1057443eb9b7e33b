"""20 calendars over a quarter, beside the time that icalendar and recurring-ical-events take.

    python benchmarks/calendar_speed.py [EVENTS_EACH]

Each side is a fresh process, measured in CPU time. Ours is the whole command, verifier included.
Theirs is the parsing and expanding alone, without start-up.
"""

import json
import random
import resource
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

ZONES = ["Europe/Berlin", "Europe/London", "America/New_York", "Europe/Helsinki"]
PEER = """
import sys, time, datetime, icalendar, recurring_ical_events
before = time.process_time()
for path in sys.argv[1:]:
    calendar = icalendar.Calendar.from_ical(open(path, "rb").read())
    recurring_ical_events.of(calendar).between((2027, 1, 4), (2027, 4, 5))
print(time.process_time() - before)
"""


def calendar(rng, zone, events):
    """Every event is inside the quarter, and a tenth of them are weekly series."""
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//example.com//benchmark//EN"]
    for number in range(events):
        start = datetime(2027, 1, 4, 8) + timedelta(rng.randrange(91), 900 * rng.randrange(40))
        end = start + timedelta(minutes=rng.choice([15, 30, 60]))
        lines += [
            "BEGIN:VEVENT",
            f"UID:{number}@example.com",
            "DTSTAMP:20270101T000000Z",
            f"DTSTART;TZID={zone}:{start:%Y%m%dT%H%M%S}",
            f"DTEND;TZID={zone}:{end:%Y%m%dT%H%M%S}",
            *["RRULE:FREQ=WEEKLY"] * (number % 10 == 0),
            f"SUMMARY:Event {number}",
            "END:VEVENT",
        ]
    return "\r\n".join([*lines, "END:VCALENDAR", ""])


def cpu_seconds(*arguments):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    return spent() - before, done.stdout


def measure(events, *, peer):
    rng = random.Random(events)
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"p{index}.ics") for index in range(20)]
        people = []
        for index, path in enumerate(paths):
            zone = ZONES[index % len(ZONES)]
            path.write_text(calendar(rng, zone, events), newline="")
            people += ["--person", f"{path.stem},{zone},{path}"]
        window = ["--from", "2027-01-04", "--to", "2027-04-04", "--zone", "UTC"]
        command = ["-m", "reason_tree", "solve", "schedule", "--duration", "45m", "--json"]
        ours, output = cpu_seconds(*command, *people, *window)
        result = json.loads(output)
        print(f"{events} events each: {ours:.2f} s, {result['outcome']} ({result['label']})")
        if peer:
            theirs = float(cpu_seconds("-c", PEER, *paths)[1])
            print(f"the two libraries: {theirs:.2f} s; ours is {ours / theirs:.2f} times that")
    return ours


if __name__ == "__main__":
    events = int(sys.argv[1]) if sys.argv[1:] else 2000
    usual = measure(events, peer=True)
    print(f"ten times the events: {measure(10 * events, peer=False) / usual:.1f} times the time")
