"""Random small problems, and a minute-by-minute brute force that shares no code with the product.

Time is counted in minutes since 1970.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.resources import files
from itertools import combinations
from zoneinfo import ZoneInfo

DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
CHANGES = [
    ("America/New_York", "2027-03-14"),
    ("America/New_York", "2027-11-07"),
    ("Europe/Berlin", "2027-03-28"),
    ("Europe/London", "2027-10-31"),
    ("America/St_Johns", "2027-03-14"),
    ("America/Santiago", "2027-04-04"),
    ("America/Santiago", "2027-09-05"),
    ("Australia/Adelaide", "2027-04-04"),
    ("Australia/Lord_Howe", "2027-10-03"),
    ("Australia/Lord_Howe", "2027-04-04"),
    ("Pacific/Chatham", "2027-09-26"),
    ("Pacific/Chatham", "2027-04-04"),
]
ZONES = sorted(
    {zone for zone, _ in CHANGES} | {"Asia/Kathmandu", "Asia/Kolkata", "Australia/Eucla"}
)


@cache
def clock(zone):
    with files("tzdata").joinpath(f"zoneinfo/{zone}").open("rb") as stream:
        return ZoneInfo.from_file(stream)


@cache
def local(minute, zone):
    return datetime.fromtimestamp(minute * 60, clock(zone))


def stamp(minute):
    return f"{datetime.fromtimestamp(minute * 60, UTC):%Y-%m-%dT%H:%M:%SZ}"


def minute_of(text):
    return int(datetime.fromisoformat(text).timestamp()) // 60


def random_case(rng, meetings=1):
    """A window around a clock change. Several meetings get a short one, to keep this quick."""
    zone, day = rng.choice(CHANGES)
    change = int(datetime.fromisoformat(day).replace(tzinfo=clock(zone)).timestamp()) // 60
    repeats = rng.random() < 0.3
    if meetings == 1:
        start, length = change - rng.randrange(60, 2000), rng.randrange(300, 3000)
    else:
        start, length = change - rng.randrange(0, 240), rng.randrange(180, 420)
    end = start + length + 1440 * repeats

    def hours():
        ranges = []
        for _ in range(rng.randint(1, 2 if meetings == 1 else 4)):
            opens = rng.randrange(0, 1440, rng.choice([5, 30, 60]))
            days = sorted(rng.sample(range(7), rng.randint(4, 7)))
            ranges.append((days, opens, (opens + rng.randrange(60, 1080, 15)) % 1440))
        return ranges

    people = {}
    for name in ["ana", "ben", "cy", "dee"][: rng.randint(2, 4)]:
        begins = [rng.randrange(start - 60, end) for _ in range(rng.randint(0, 6 // meetings))]
        people[name] = {
            "zone": zone if name == "ana" else rng.choice(ZONES),
            "hours": hours() if rng.random() < 0.8 else None,
            "preferred": hours() if rng.random() < 0.4 else None,
            "busy": sorted({(b, b + rng.randrange(5, 300 // meetings)) for b in begins}),
            "buffer": rng.choice([0, 0, 0, 10, 30]),
            "cap": rng.choice([None] * 6 + [("count", 2), ("count", 3), ("minutes", 150)]),
        }
    wanted = []
    for index in range(meetings):
        names = rng.sample(list(people), len(people))
        required = rng.randint(1, len(names))
        rest = names[required:]
        group = rest if len(rest) > 1 and rng.random() < 0.7 else []
        gap = rng.choice([0, 0, 20])
        after = (rng.randrange(index), gap, rng.choice([None, gap + 40])) if index else None
        wanted.append(
            {
                "name": f"m{index}",
                "duration": rng.choice([25, 30, 45, 60, 90]),
                "attendees": names[:required],
                "one_of": group,
                "optional": [] if group else rest,
                "repeat": (2, zone) if repeats and index == 0 else None,
                "after": after if rng.random() < 0.4 else None,
            }
        )
    step = rng.choice([1, 5, 15, 30] if meetings == 1 else [30, 60] if repeats else [20, 30])
    return {"window": (start, end), "step": step, "people": people, "meetings": wanted}


def as_problem(case):
    def hours(ranges):
        return ranges and [
            ",".join(DAYS[day] for day in days) + f" {a // 60:02}:{a % 60:02}-{b // 60}:{b % 60:02}"
            for days, a, b in ranges
        ]

    people = {
        name: {
            "zone": each["zone"],
            "hours": hours(each["hours"]),
            "preferred": hours(each["preferred"]),
            "busy": [f"{stamp(start)}/{stamp(end)}" for start, end in each["busy"]],
            "buffer": f"{each['buffer']}m",
            "daily_cap": each["cap"]
            and (each["cap"][1] if each["cap"][0] == "count" else f"{each['cap'][1]}m"),
        }
        for name, each in case["people"].items()
    }
    meetings = []
    for each in case["meetings"]:
        meeting = {key: each[key] for key in ("name", "attendees", "one_of", "optional")}
        meeting["duration"] = f"{each['duration']}m"
        if each["repeat"]:
            times, zone = each["repeat"]
            meeting["repeat"] = {"every": "day", "times": times, "zone": zone}
        if each["after"]:
            earlier, least, most = each["after"]
            gaps = {"min_gap": f"{least}m", "max_gap": most and f"{most}m"}
            meeting["after"] = {"meeting": f"m{earlier}", **gaps}
        meetings.append(meeting)
    window = dict(zip(("from", "to"), map(stamp, case["window"]), strict=True))
    return {"window": window, "step": f"{case['step']}m", "people": people, "meetings": meetings}


class BruteForce:
    """`kept` is a set of constraints as a conflict lists them, or `None` for all."""

    def __init__(self, case, kept=None):
        self.case, self.kept = case, kept
        self.busy = {
            name: {minute for start, end in each["busy"] for minute in range(start, end)}
            for name, each in case["people"].items()
        }
        self.within = cache(self._within)
        self.used = cache(self._used)

    def applies(self, *constraint):
        return self.kept is None or constraint in self.kept

    def _within(self, name, key, minute):
        person = self.case["people"][name]
        now = local(minute, person["zone"])
        time, day = now.hour * 60 + now.minute, now.weekday()
        return not person[key] or any(
            (day in days and opens <= time < closes)
            if opens < closes
            else (day in days and time >= opens) or ((day - 1) % 7 in days and time < closes)
            for days, opens, closes in person[key]
        )

    def _used(self, name, day):
        person = self.case["people"][name]
        minutes = {m for m in self.busy[name] if local(m, person["zone"]).date() == day}
        if person["cap"][0] == "minutes":
            return len(minutes)
        return sum(not minutes.isdisjoint(range(*each)) for each in person["busy"])

    def can_attend(self, name, meetings):
        """`meetings` are ranges of minutes."""
        person = self.case["people"][name]
        buffer = person["buffer"] if self.applies("buffer", name) else 0
        for each in meetings:
            if self.applies("hours", name) and not all(self.within(name, "hours", m) for m in each):
                return False
            padded = range(each.start - buffer, each.stop + buffer)
            if self.applies("busy", name) and not self.busy[name].isdisjoint(padded):
                return False
        for one, other in combinations(meetings, 2):
            if not set(one).isdisjoint(range(other.start - buffer, other.stop + buffer)):
                return False
        if person["cap"] and self.applies("cap", name):
            unit, limit = person["cap"]
            added = Counter()
            for each in meetings:
                added[local(each.start, person["zone"]).date()] += (
                    1 if unit == "count" else len(each)
                )
            return all(self.used(name, day) + more <= limit for day, more in added.items())
        return True

    def occurrences(self, meeting, start):
        starts = [start]
        if meeting["repeat"]:
            times, zone = meeting["repeat"]
            first = local(start, zone).replace(fold=0)
            starts += [int((first + timedelta(n)).timestamp()) // 60 for n in range(1, times)]
        return [range(each, each + meeting["duration"]) for each in starts]

    def ways(self, meeting):
        """Each start and set of people with which this meeting works, taken alone."""
        first, last = self.case["window"]
        for start in range(first, last):
            if start % self.case["step"] == 0:
                spans = self.occurrences(meeting, start)
                for extra in meeting["one_of"] or [None]:
                    people = meeting["attendees"] + [extra] * bool(extra)
                    if spans[-1].stop <= last and all(self.can_attend(n, spans) for n in people):
                        yield spans, people

    def first_start(self):
        return next((spans[0].start for spans, _ in self.ways(self.case["meetings"][0])), None)

    def works(self, placed):
        """`placed` maps some meetings' names to their spans and people."""
        for meeting in self.case["meetings"]:
            if meeting["after"] and meeting["name"] in placed:
                earlier, least, most = meeting["after"]
                if f"m{earlier}" in placed and self.applies(
                    "order", f"m{earlier}", meeting["name"]
                ):
                    gap = placed[meeting["name"]][0][0].start - placed[f"m{earlier}"][0][0].stop
                    if gap < least or (most is not None and gap > most):
                        return False
        return all(
            self.can_attend(
                name, [s for spans, who in placed.values() if name in who for s in spans]
            )
            for name in self.case["people"]
        )

    def feasible(self):
        meetings = self.case["meetings"]
        if len(meetings) == 1:
            return self.first_start() is not None
        ways = {m["name"]: [*self.ways(m)] for m in meetings if self.applies("meeting", m["name"])}

        def extend(placed, names):
            return not names or any(
                self.works(more := placed | {names[0]: way}) and extend(more, names[1:])
                for way in ways[names[0]]
            )

        return extend({}, sorted(ways, key=lambda name: len(ways[name])))

    def best(self, count):
        """The starts that `--options` should give."""
        (meeting,) = self.case["meetings"]
        ranks = {}
        for spans, people in self.ways(meeting):
            joining = [name for name in meeting["optional"] if self.can_attend(name, spans)]
            displeased = sum(
                not all(self.within(name, "preferred", m) for span in spans for m in span)
                for name in people + joining
            )
            rank = len(meeting["optional"]) - len(joining), displeased, spans[0].start
            ranks[rank[2]] = min(rank, ranks.get(rank[2], rank))
        taken = []
        while ranks and len(taken) < count:
            apart = [s for s in ranks if all(abs(s - t) >= meeting["duration"] for t in taken)]
            taken.append(min(apart or ranks, key=ranks.get))
            del ranks[taken[-1]]
        return taken
