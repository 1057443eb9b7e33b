"""Two spellings that may be of one person or room, so that a clash could hide between them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from unicodedata import normalize

from reason_tree_adapters.schedule.sheets.doubts import overlaps
from reason_tree_adapters.schedule.sheets.rows import Listing, Row, at_line

_FILLERS = ("the", "room", "rm", "no", "nr", "raum", "salle", "sala")
_REMARK = re.compile(r" ?[(\[<].*| [-\u2013\u2014] .*")
_TITLES = re.compile(r"(?i)^([\w -]+: ?)?((dr|prof|professor)\b\.? ?)*")

Words = tuple[str, ...]


def ask_about_lookalikes(listing: Listing, rows: list[Row]) -> None:
    """Unless some clash is certain, since they could then only add to it."""
    if next(overlaps(rows, lambda row: [(it, "") for it in row.people + row.rooms]), None):
        return
    shorter: dict[str, list[str]] = defaultdict(list)
    people, rooms = ({n for row in rows for n in getattr(row, it)} for it in ("people", "rooms"))
    for short, long in sorted({*_restyled(people), *_restyled(rooms), *_abridged(people)}):
        shorter[long].append(short)

    def claims(row: Row) -> list[tuple[str, str]]:
        return [(form, name) for name in row.people + row.rooms for form in [name, *shorter[name]]]

    for line, one, other in overlaps(rows, claims):
        if one in shorter[other] or other in shorter[one]:
            fault = f"{one!r} is booked at the same time as {other!r}, and may be the same"
            fix = "If so, spell them alike, with ; between several. If not, give --as-written"
            raise at_line(listing.where, line, f"{fault}. {fix}")


def _words(name: str) -> Words:
    """Without accents, punctuation or leading zeros."""
    plain = re.sub("[\u0300-\u036f'\u2019]", "", normalize("NFKD", name.casefold()))
    words = re.findall(r"[^\W\d_]+(?:-[^\W\d_]+)*|\d+", plain)
    return tuple(it.lstrip("0") or "0" for it in words)


def _restyled(names: Collection[str]) -> Iterator[tuple[str, str]]:
    """`Room 07` and `7`, `José` and `Jose`, or `Bell` and `Bell (cover)`."""

    def core(name: str) -> Words:
        words = _words(name.replace("-", " "))
        return tuple(it for it in words if it not in _FILLERS) or words

    by_core: dict[Words, list[str]] = defaultdict(list)
    for name in names:
        by_core[core(name)].append(name)
    for name in names:
        for form in {*map(core, [name, _REMARK.sub("", name), *_combined(name)])} - {()}:
            yield from ((other, name) for other in by_core[form] if other != name)


def _combined(name: str) -> list[str]:
    """The parts of `Room 1 & 2`, `7A/B` or `Courts 1-3`."""
    if span := re.fullmatch(r"(.*\w)s (\d\d?) ?(?:[-\u2013]|to) ?(\d\d?)", name):
        return [f"{span[1]} {n}" for n in range(int(span[2]), int(span[3]) + 1)]
    first, *rest = re.split(r" ?(?:[/&,+]|\band\b) ?", name)
    stem = re.fullmatch(r"(.*?)s? ?(\d+|[A-Z])", first)
    if stem and rest and all(re.fullmatch(r"\d+|[A-Z]", it) for it in rest):
        return [f"{stem[1]} {it}" for it in [stem[2], *rest]]
    return []


def _abridged(people: Collection[str]) -> Iterator[tuple[str, str]]:
    """`Lee, Ann`, `A. Lee` or `Ann`, and `Ann Lee`. With a number in it, order matters."""
    bare = {name: _words(_TITLES.sub("", _REMARK.sub("", name))) for name in people}
    words = {
        name: own if own[1:] else _words(name)  # `Mr Lee` and `Dr Lee` differ.
        for name, own in bare.items()
        if not re.search(r"\d", name)
    }
    with_word: dict[str, list[str]] = defaultdict(list)
    for name, own in words.items():
        for word in own:
            with_word[word].append(name)
    for name, own in words.items():
        others = min((with_word[word] for word in own if word[1:]), key=len, default=[])
        yield from ((name, it) for it in others if it != name and _is_within(own, words[it]))


def _is_within(short: Words, long: Words) -> bool:
    left = list(long)
    for word in sorted(short, key=len, reverse=True):
        match = next((it for it in left if word == it or word == _initial(it)), None)
        if match is None:
            return False
        left.remove(match)
    return True


def _initial(word: str) -> str:
    return "" if word in ("mr", "mrs", "ms", "miss", "dr") else word[0]
