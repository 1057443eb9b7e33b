"""The command line's own options, and the problem that they make, with or without a file."""

import os
import re
from collections.abc import Collection
from io import StringIO
from pathlib import Path
from typing import Any

from pydantic import Field

from reason_tree.contract import InputError, read_problem, validate, write_whole
from reason_tree_adapters.schedule.addresses import has_address, is_address, without_addresses
from reason_tree_adapters.schedule.bookings import BookingOptions, as_problem
from reason_tree_adapters.schedule.lenient import LenientRecord, LenientSchedule
from reason_tree_adapters.schedule.sheets.files import is_listing, read_listing
from reason_tree_adapters.schedule.sheets.rows import Setting
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.calendars.people import Blocks
from reason_tree_verifiers.shared.times.clock import zone
from reason_tree_verifiers.shared.times.notation import instant, parse_duration
from reason_tree_verifiers.shared.wording import listed

USUAL_HOURS = "Mon-Fri 09:00-17:00"
_QUICK = ("person", "duration", "hours", "buffer", "title")
_ALONE = ("zone", "from", "to", "duration")
_OUTPUTS = ("ics", "timetable", "save_problem")


class Options(LenientRecord, BookingOptions):
    person: list[str] = Field(
        default=[],
        description="NAME,ZONE,FILE[,EMAIL]: an attendee and their .ics file or its https or "
        "webcal address, in place of INPUT. "
        "Repeat it for each. The email tells which invitations they declined.",
    )
    duration: str | None = Field(
        None,
        description="With --person, or for a timetable's rows with no end: such as 45m or 1h30m.",
    )
    hours: str | None = Field(
        None, description=f"With --person: everyone's local hours. Default: {USUAL_HOURS}."
    )
    buffer: str | None = Field(None, description="With --person: free time on either side.")
    title: str | None = Field(None, description="With --person: the meeting's name.")
    start: str | None = Field(None, alias="from", description="The window's first date or time.")
    to: str | None = Field(None, description="The window's end. A date includes that day.")
    zone: str | None = Field(
        None, description="The IANA zone of a window or a proposed time that has no offset."
    )
    step: str | None = Field(None, description="Starts are multiples of this. Default: 15m.")
    options: int | None = Field(None, description="Give the best N slots, not just the first.")
    tentative: Blocks | None = Field(None, description="Tentative events. Default: busy.")
    declined: Blocks | None = Field(None, description="Declined events. Default: free.")
    no_solver: bool = Field(False, description="Leave CP-SAT out, even if it is installed.")
    ics: Path | None = Field(
        None, description="Write the invitation here.", json_schema_extra={"writes": True}
    )
    timetable: Path | None = Field(
        None, description="Write the timetable here, as CSV.", json_schema_extra={"writes": True}
    )
    save_problem: Path | None = Field(
        None, description="Write the problem here, as YAML.", json_schema_extra={"writes": True}
    )

    @property
    def assumed(self) -> str | None:
        if self.person and not self.hours:
            return f"Working hours default to {USUAL_HOURS}, local to each person; see --hours."
        return None


def read(source: str | None, options: Options) -> LenientSchedule:
    try:
        problem = _read(source, options)
    except InputError as error:  # An address that is put in the wrong place is still a secret.
        message = without_addresses(error.message)
        field = error.field and without_addresses(error.field)
        raise InputError(message, error.code, field, error.row) from None
    calendars = [file.location for each in problem.everyone.values() for file in each.calendars]
    refuse_overwriting(options, [*calendars, *map(Path, [*problem.read_from, source or ""])])
    if options.save_problem:
        _save(problem, options.save_problem)
    return problem


def _read(source: str | None, options: Options) -> LenientSchedule:
    given = options.model_dump(exclude_none=True, exclude_defaults=True)
    shared = {name: value for name, value in given.items() if name in Schedule.model_fields}
    window: dict[str, Any] = {name: given[name] for name in ("from", "to") if name in given}
    if is_address(source):
        raise InputError("only a person's calendar is fetched; download this, and name the file")
    if source and is_listing(source) and (os.path.exists(source) or not _is_inline(source)):
        return _timetable_alone(source, options, given)
    if alone := [name for name in ("merge_rows", "owner", "shared", "as_written") if name in given]:
        flag = alone[0].replace("_", "-")
        raise InputError(f"--{flag} is for a timetable that is checked on its own", "usage", flag)
    if source is None:
        return validate(LenientSchedule, _quick(given) | shared | {"window": window})
    if misplaced := [name for name in _QUICK if name in given]:
        message = f"--{misplaced[0]} takes the place of a problem file; give one or the other"
        raise InputError(message, "usage", misplaced[0])
    if len(window) != 1:
        return read_problem(
            LenientSchedule, source, **shared, **{"window": window} if window else {}
        )
    # The other end is the file's. Standard input can be read only once.
    whole = read_problem(LenientSchedule, source, **shared)
    stated = {name: getattr(whole, name) for name in Schedule.model_fields}
    problem = validate(LenientSchedule, stated | {"window": whole.window.model_dump() | window})
    problem.read_from.extend(whole.read_from)
    return problem


def _is_inline(source: str) -> bool:
    """A problem's own text may end in `meetings: talks.csv`."""
    return "\n" not in source.strip() and ": " in source


def _timetable_alone(source: str, options: Options, given: dict[str, Any]) -> LenientSchedule:
    if unused := given.keys() - {*BookingOptions.model_fields, *_OUTPUTS, *_ALONE}:
        message = f"--{min(unused)} needs a problem; a timetable alone is checked only for clashes"
        raise InputError(message, "usage", min(unused))
    if (options.start is None) != (options.to is None):
        raise InputError("give both --from and --to, or neither", "usage", "from")
    window, clock = None, zone(options.zone or "UTC")
    if options.start and options.to:
        try:
            window = instant(options.start, clock), instant(options.to, clock, closing=True)
        except ValueError as error:
            raise InputError(str(error), "usage", "from") from None
    setting = Setting(options.zone, window, as_written=options.as_written)
    listing = read_listing(source, options, setting)
    if window and not options.zone and listing.zone not in (None, "UTC"):
        own = options.model_copy(update={"zone": listing.zone})  # The dates are on its clock.
        return _timetable_alone(source, own, given)
    duration = parse_duration(options.duration) if options.duration else None
    data = as_problem(listing, options, options.zone, window, duration)
    problem = validate(LenientSchedule, data, where=listing.where)
    problem.read_from.append(source)
    return problem


def _quick(given: dict[str, Any]) -> dict[str, Any]:
    needed = ("person", "duration", "from", "to")
    if missing := [f"--{name}" for name in needed if name not in given]:
        raise InputError(f"give a problem file, or else {listed(missing)}", "usage")
    people: dict[str, dict[str, Any]] = {}
    for text in given["person"]:
        name, zone, *rest = [part.strip() for part in text.split(",")] + [""] * ("," not in text)
        if has_address(f"{name} {zone}"):
            message = "--person: write NAME,ZONE,ADDRESS, with two commas before the address"
            raise InputError(message, "usage", "person")
        is_email = rest[1:] and re.fullmatch(r"(?i)[^/]*@[^/]*(?<!\.ics)", rest[-1])
        email = rest.pop() if is_email else None
        file = ",".join(rest).rstrip(",")
        if not name or "," not in text:
            raise InputError(f"--person {text}: write NAME,ZONE,FILE[,EMAIL]", "usage", "person")
        person = people.setdefault(name, {"zone": zone or None, "calendars": []})
        if person["zone"] != (zone or None) or (email and person.get("email", email) != email):
            message = f"--person {name} is given twice, with different zones or emails"
            raise InputError(message, "usage", "person")
        person["calendars"] += [file] if file else []
        person |= {"hours": given.get("hours", USUAL_HOURS), "buffer": given.get("buffer", 0)}
        person |= {"email": email} if email else {}
    meeting = {"name": given.get("title", "meeting"), "duration": given["duration"]}
    return {"people": people, "meetings": [meeting | {"attendees": list(people)}]}


def refuse_overwriting(options: Options, inputs: Collection[Path]) -> None:
    outputs = [path for name in _OUTPUTS if (path := getattr(options, name))]
    if len({*map(os.path.realpath, outputs)}) < len(outputs):
        raise InputError("two outputs name one file; give each its own", "usage")
    for path in outputs:
        if os.path.exists(path) and any(os.path.exists(e) and path.samefile(e) for e in inputs):
            raise InputError(f"{path} is one of the inputs; write to another file", "usage")


def _save(problem: Schedule, path: Path) -> None:
    from ruamel.yaml import YAML

    data = problem.model_dump(exclude_defaults=True, exclude={"source"})
    for who, person in problem.everyone.items():
        if person.calendars:
            folder = path.parent.resolve()
            paths = [os.path.relpath(file.location.resolve(), folder) for file in person.calendars]
            part = data["people" if who in problem.people else "rooms"]
            part[who]["calendars"] = [Path(each).as_posix() for each in paths]
    text = StringIO()
    YAML(pure=True).dump(data, text)
    write_whole(path, text.getvalue())
