"""The other spellings that saved problems hold, each rewritten in the strict one.

Release 0.1 saved times, hours and daily caps as they were typed, so this grammar is frozen. It
refuses what has two meanings. New spellings belong in `reason_tree_adapters.inputs.times`.
"""

import re
from datetime import datetime, timedelta

from reason_tree_verifiers.shared.times.clock import DAY, HOUR, MINUTE, duration_text

DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_GROUPS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
_DURATION = re.compile(
    r"(?!p\d+m)(?:pt?)?(?:(\d+) ?d(?:ays?)?[t ]?)?(?:(\d+(?:\.\d+)?) ?h(?:ours?|rs?)? ?)?"
    r"(?:(\d+) ?(?:m|mins?|minutes?))?"
)
"""P1M is a month, in ISO 8601."""
_TIME = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d|\d{8})(?:[T ](?P<hour>\d\d?)(?P<rest>(?::?\d\d){0,2})(?:\.0+)?"
    r" ?(?P<offset>Z|[-+]\d\d(?::?[0-5]\d)?)?)?"
)
"""Narrower than `fromisoformat`, to which 2027-W10 is one day, and 2027-03-08+01:00 is 1 am."""
_CLOCK = r"(\d{1,2})(?:[:.](\d\d))? ?(am|pm)?"
_RANGE = re.compile(rf"{_CLOCK}-{_CLOCK}")


def strict_duration(text: str) -> str:
    match = _DURATION.fullmatch(" ".join(text.lower().split()))
    if text == "0":
        return "0m"
    if not match or not any(match.groups()) or len(match[0]) > 30:
        raise ValueError(f"cannot read {text!r} as a duration; give a unit, as in 45m or 1h30m")
    days, hours, minutes = (float(part or 0) for part in match.groups())
    seconds = round(days * DAY + hours * HOUR + minutes * MINUTE)
    if seconds % MINUTE or seconds > 1000 * DAY:
        raise ValueError(f"{text} must be a whole number of minutes, and at most 1000 days")
    return duration_text(seconds)


def strict_time(text: str) -> str:
    match = _TIME.fullmatch(" ".join(text.upper().split()).replace("UTC", "Z"))
    try:
        if not match:
            raise ValueError
        date, hour, rest, offset = match.groups("")
        midnight = hour == "24" and not rest.strip(":0")
        time = datetime.fromisoformat(f"{date}T{'' if midnight else hour:0>2}{rest}{offset}")
    except ValueError:
        raise ValueError(
            f"cannot read {text!r} as a time; write it as 2027-03-08T14:00, or 2027-03-08T14:00Z"
        ) from None
    if not 1971 <= time.year <= 2399:
        raise ValueError(f"{text} must be in the years 1971 to 2399")
    # Few places are over eight hours behind UTC, and many meetings end after 08:00.
    like_a_range = re.fullmatch(r":\d\d-\d\d:\d\d", rest + offset)
    if like_a_range and offset[1:] > max(f"{time:%H:%M}", "08:00"):
        raise ValueError(
            f"{text} looks like a range; give the start alone, or START/END for a busy time. "
            f"If {offset} is an offset, write the seconds before it"
        )
    if not hour:
        return time.date().isoformat()
    # With its seconds, a time west of UTC cannot be taken for a range.
    precision = "seconds" if len(rest) > 3 or offset.startswith("-") else "minutes"
    return (time + timedelta(days=midnight)).isoformat("T", precision).replace("+00:00", "Z")


def strict_period(text: str) -> str:
    """In `START/17:00`, the end takes the day and the offset of the start."""
    start, slash, end = (part.strip() for part in text.partition("/"))
    start = strict_time(start)
    if re.match(r"\d\d?:\d\d", end):
        offset = "" if re.search(r"[-+zZ]", end) else f"{datetime.fromisoformat(start):%z}"
        end = f"{start[:10]}T{end}{offset}"
    return f"{start}/{strict_time(end)}" if slash else start


def strict_hours(text: str) -> str:
    plain = re.sub(r" ?(?:[-–—]|\bto\b) ?", "-", " ".join(text.lower().split()))
    strict, position, unclear = "", 0, None
    try:
        for match in _RANGE.finditer(plain):
            days = _days(plain[position : match.start()])
            start, end = _seconds(*match.groups()[:3]), _seconds(*match.groups()[3:])
            if start == DAY:
                raise ValueError
            if _may_mean_pm(match, start, end):
                unclear = match[0].strip()
            strict += f"; {days} " if days else ", "
            strict += "-".join(
                f"{each // HOUR:02}:{each // MINUTE % 60:02}" for each in (start, end)
            )
            position = match.end()
        if not strict or plain[position:].strip(" ,;"):
            raise ValueError
    except ValueError:
        raise ValueError(
            f"cannot read the hours {text!r}; write them as "
            "'Mon-Thu 09:00-12:00, 13:00-17:00; Fri 09:00-13:00'"
        ) from None
    if unclear:
        raise ValueError(
            f"the hours {unclear} may mean the day or the night; use the 24-hour clock with two "
            "digits, as in 09:00-17:00, or put am or pm at both ends"
        )
    return strict[2:]


def _may_mean_pm(match: re.Match[str], start: int, end: int) -> bool:
    """Whether a range reads better on the 12-hour clock, with a `pm` that was left out."""
    first, _, first_half, last, last_minutes, last_half = match.groups("")
    if last_half:  # 1-5pm
        return not first_half and first[0] != "0" and start + 12 * HOUR < end
    if first_half:  # 1pm-5
        return last[0] != "0" and end <= start and end < 13 * HOUR
    if start < end:  # 1:00-5:00
        return len(first) == 1 and HOUR <= start < 6 * HOUR and end < 13 * HOUR
    loosely = len(first) == 1 or not last_minutes or (len(last) == 1 and start - end <= 6 * HOUR)
    return loosely and end >= HOUR and start < 13 * HOUR  # 9:00-5:00


def _days(text: str) -> str:
    words = (_DAY_GROUPS.get(word, word) for word in re.findall(r"[^ ,;:]+", text))
    return ",".join("-".join(map(_weekday, word.split("-", 1))) for word in words)


def _weekday(word: str) -> str:
    (day,) = (name for name in DAY_NAMES if name.startswith(word))
    return day[:3].title()


def _seconds(hour: str, minute: str | None, half: str | None) -> int:
    hours, minutes = int(hour), int(minute or 0)
    if minutes > 59 or hours * 60 + minutes > 24 * 60 or (half and not 1 <= hours <= 12):
        raise ValueError
    return (hours % 12 + 12 * (half == "pm") if half else hours) * HOUR + minutes * MINUTE
