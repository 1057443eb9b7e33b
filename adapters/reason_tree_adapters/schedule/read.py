"""The command line's own options, and the problem that they make, with or without a file."""

import os
from collections.abc import Iterable
from io import StringIO
from pathlib import Path
from typing import Any

from pydantic import Field

from reason_tree.contract import InputError, read_problem, validate, write_whole
from reason_tree_adapters.schedule.lenient import LenientRecord, LenientSchedule
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.calendars.people import Blocks
from reason_tree_verifiers.shared.wording import listed

USUAL_HOURS = "Mon-Fri 09:00-17:00"
_QUICK = ("person", "duration", "hours", "buffer", "title")


class Options(LenientRecord):
    person: list[str] = Field(
        default=[],
        description="NAME,ZONE,FILE[,EMAIL]: an attendee and their .ics file, in place of INPUT. "
        "Repeat it for each. The email tells which invitations they declined.",
    )
    duration: str | None = Field(None, description="With --person: such as 45m or 1h30m.")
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
    ics: Path | None = Field(
        None, description="Write the invitation here.", json_schema_extra={"writes": True}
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
    given = options.model_dump(exclude_none=True, exclude_defaults=True)
    shared = {name: value for name, value in given.items() if name in Schedule.model_fields}
    window: dict[str, Any] = {name: given[name] for name in ("from", "to") if name in given}
    if source is None:
        problem = validate(LenientSchedule, _quick(given) | shared | {"window": window})
    elif misplaced := [name for name in _QUICK if name in given]:
        message = f"--{misplaced[0]} takes the place of a problem file; give one or the other"
        raise InputError(message, "usage", misplaced[0])
    elif len(window) == 1:  # The other end is the file's. Standard input can be read only once.
        problem = read_problem(LenientSchedule, source, **shared)
        stated = {name: getattr(problem, name) for name in Schedule.model_fields}
        problem = validate(
            LenientSchedule, stated | {"window": problem.window.model_dump() | window}
        )
    else:
        problem = read_problem(
            LenientSchedule, source, **shared, **{"window": window} if window else {}
        )
    inputs = [file.location for each in problem.everyone.values() for file in each.calendars]
    for path in filter(None, (options.ics, options.save_problem)):
        _refuse_overwriting(path, [*inputs, *([Path(source)] if source else [])])
    if options.save_problem:
        _save(problem, options.save_problem)
    return problem


def _quick(given: dict[str, Any]) -> dict[str, Any]:
    needed = ("person", "duration", "from", "to")
    if missing := [f"--{name}" for name in needed if name not in given]:
        raise InputError(f"give a problem file, or else {listed(missing)}", "usage")
    people: dict[str, dict[str, Any]] = {}
    for text in given["person"]:
        name, zone, *rest = [part.strip() for part in text.split(",")] + [""] * ("," not in text)
        address = rest[1:] and "@" in rest[-1] and not rest[-1].lower().endswith(".ics")
        email = rest.pop() if address else None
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


def _refuse_overwriting(path: Path, inputs: Iterable[Path]) -> None:
    if os.path.exists(path) and any(os.path.exists(e) and path.samefile(e) for e in inputs):
        raise InputError(f"{path} is one of the inputs; write to another file", "usage")


def _save(problem: Schedule, path: Path) -> None:
    from ruamel.yaml import YAML

    data = problem.model_dump(exclude_defaults=True)
    for who, person in problem.everyone.items():
        if person.calendars:
            folder = path.parent.resolve()
            paths = [os.path.relpath(file.location.resolve(), folder) for file in person.calendars]
            part = data["people" if who in problem.people else "rooms"]
            part[who]["calendars"] = [Path(each).as_posix() for each in paths]
    text = StringIO()
    YAML(pure=True).dump(data, text)
    write_whole(path, text.getvalue())
