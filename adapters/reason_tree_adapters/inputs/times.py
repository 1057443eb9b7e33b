"""Zones, durations, times and weekly hours as people type them, each put in its strict spelling.

What has two likely meanings is refused with a `ValueError` that says how to write each.
"""

from reason_tree.contract import did_you_mean
from reason_tree_verifiers.shared.times import clock, respelling
from reason_tree_verifiers.shared.times.notation import Duration


def read_zone(text: str) -> str:
    text = text.strip().replace(" ", "_")
    if name := clock.iana_name(text):
        return name
    if clock.ABBREVIATION.fullmatch(text):
        raise ValueError(
            f"{text!r} is ambiguous: places with different clocks share such abbreviations. "
            "Name a city's zone, such as America/Chicago or Asia/Shanghai."
        )
    # Never suggest Etc/GMT+1, which is an hour behind UTC.
    names = [name for name in clock.zone_names().values() if "GMT" not in name]
    cities = [name for name in names if name.casefold().endswith("/" + text.casefold())]
    hint = f" Did you mean {cities[0]!r}?" if cities else did_you_mean(text, names)
    raise ValueError(f"unknown zone {text!r}.{hint or ' Use an IANA name, such as Europe/Berlin.'}")


def read_duration(typed: object) -> str:
    text = clock.duration_text(typed) if isinstance(typed, Duration) else str(typed)
    return respelling.strict_duration(text)
