"""What a problem file may say in brief: meetings in a CSV, and duties that change hands."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from reason_tree.contract import InputError, warn
from reason_tree_adapters.inputs import times
from reason_tree_adapters.schedule.sheets.rows import Setting, written
from reason_tree_verifiers.shared.calendars.meetings import Meeting
from reason_tree_verifiers.shared.times.clock import DAY, duration_text, local, zone
from reason_tree_verifiers.shared.times.notation import Duration, instant, parse_time
from reason_tree_verifiers.shared.wording import some


def meeting_files(data: dict[str, Any]) -> list[dict[str, Any] | None]:
    """For each entry of `meetings`, its keys if it names a file."""
    entries = data.get("meetings")
    return [_as_file(each) for each in (entries if isinstance(entries, list) else [entries])]


def _as_file(entry: Any) -> dict[str, Any] | None:
    if isinstance(entry, str | Path):
        return {"file": entry}
    return entry if isinstance(entry, dict) and "file" in entry else None


def with_listed_meetings(data: dict[str, Any], root: Path, check: Any) -> dict[str, Any]:
    """The rows of each file in its place. `check(keys, where)` validates one of them."""
    from reason_tree_adapters.schedule.sheets.meetings import listed_meetings, unlisted

    people, rooms = (data.get(part) or {} for part in ("people", "rooms"))
    if not (isinstance(people, dict) and isinstance(rooms, dict)):
        raise InputError("people and rooms each take lines of `name: {...}`")
    setting, meetings = _setting(data, people, rooms), []
    entries = data["meetings"] if isinstance(data["meetings"], list) else [data["meetings"]]
    for entry, file in zip(entries, meeting_files(data), strict=True):
        if file is None:
            meetings.append(entry)
            continue
        rows = dict(listed_meetings(file, root, setting))
        new_people, new_rooms = unlisted([*rows.values()], {*map(str, [*people, *rooms])})
        new_rooms = [] if setting.rooms else new_rooms  # Among listed rooms, another is a typo.
        if new_people and setting.people:
            shown = some(new_people, 10)
            warn(f"{file['file']} names people whom the problem does not, with no limits: {shown}.")
        own = {"zone": setting.zone} if setting.zone else {}
        people, rooms = (
            people | dict.fromkeys(new_people, own),
            rooms | dict.fromkeys(new_rooms, own),
        )
        meetings += _checked(rows, str(file["file"]), check)
    return data | {"people": people, "rooms": rooms, "meetings": meetings}


def _checked(rows: dict[int, dict[str, Any]], where: str, check: Any) -> list[Any]:
    """A name that several rows share gets each one's start or, failing that, its line."""
    lines: dict[str, list[int]] = {}
    for line, keys in rows.items():
        lines.setdefault(keys["name"], []).append(line)
    for name, shared in ((name, each) for name, each in lines.items() if each[1:]):
        days = [str(rows[line].get("start", ""))[:10] for line in shared]
        by_day = all(days) and len({*days}) == len(days)
        for line, day in zip(shared, days, strict=True):
            rows[line]["name"] = f"{name} {day}" if by_day else f"{name} (line {line})"
    return [check(keys, f"{where}, line {line}") for line, keys in rows.items()]


def _setting(data: dict[str, Any], people: dict[Any, Any], rooms: dict[Any, Any]) -> Setting:
    """As much as can be read yet. What cannot is refused later, in its own place."""
    name = window = None
    zones = {str(each.get("zone")) if isinstance(each, dict) else "" for each in people.values()}
    with suppress(ValueError, KeyError, TypeError):
        name = times.read_zone(str(data.get("zone") or (zones.pop() if len(zones) == 1 else "")))
    with suppress(ValueError, KeyError, TypeError):
        first, last = (times.read_time(str(data["window"][end])) for end in ("from", "to"))
        clock = zone(name) if name else None
        window = instant(first, clock), instant(last, clock, closing=True)
    return Setting(name, window, True, (), [*map(str, people)], [*map(str, rooms)])


def with_duration(keys: dict[str, Any]) -> dict[str, Any]:
    """From `start` until the clock next shows `end`, on a day when it does not change."""
    end = str(keys["end"])
    if keys.get("duration") or not keys.get("start") or len(end) > len("10:30:00 p.m."):
        raise ValueError("`end` is a time of day, such as 06:00, with a `start` and no `duration`")
    first = parse_time(times.read_time(str(keys["start"]))).replace(tzinfo=None)
    last = parse_time(times.read_time(f"{first:%Y-%m-%d} {end}")).replace(tzinfo=None)
    seconds = int((last - first).total_seconds()) % DAY or DAY
    return keys | {"duration": duration_text(seconds), "end": f"{last:%Y-%m-%dT%H:%M}"}


def by_the_clock(duty: Meeting, stated: Meeting, clock: str | None) -> Meeting:
    """A night is an hour shorter or longer when the clocks change. A series has one duration."""
    keeps = (stated.repeat and stated.repeat.zone) or clock
    if duty.repeat or not (duty.start and keeps):
        return duty
    start = instant(duty.start, zone(clock or keeps))
    end = local(start, keeps) + timedelta(seconds=duty.duration)
    return duty.model_copy(update={"duration": Duration(int(end.timestamp()) - start)})


def rotated(meeting: Meeting, clock: str | None) -> list[Meeting]:
    """A meeting for each occurrence, so that each is staffed anew."""
    where = f"meeting {meeting.name!r}"
    if not meeting.repeat or not meeting.start or meeting.currently:
        raise ValueError(f"{where}: to rotate, give its first `start`, and no `currently`")
    if not (keeps := meeting.repeat.zone or clock):
        raise ValueError(f"{where}: add a zone to repeat, to say whose clock it keeps")
    first = instant(meeting.start, zone(clock or keeps))
    if not (starts := meeting.repeat.starts(first, keeps)):
        raise ValueError(f"{where} cannot repeat as asked from {meeting.start}; start another day")
    return [
        meeting.model_copy(
            update={
                "name": f"{meeting.name[:189]} {local(start, keeps):%Y-%m-%d}",
                "start": written(start, clock),
                "repeat": None,
            }
        )
        for start in starts
    ]
