"""The people or rooms that a cell names."""

import re
from collections.abc import Collection, Iterable
from itertools import chain
from unicodedata import normalize

from reason_tree_adapters.schedule.sheets.cells import tidy

_NOBODY = re.compile(
    r"[\W_]*|[(\[<]?(t\.?b\.?[acd]\.?|to be (announced|assigned|confirmed|decided|determined)|"
    r"#?n/a|n\.a\.|(?-i:NA|na|nan|NaN)|n\. ?n\.|none|null|nil|nobody|no one|unknown|unassigned|"
    r"unfilled|vacant|open|off|various|multiple|staff|all|everyone|guest( speaker)?|"
    r"supply|agency|locum|cover|vacancy|unallocated|open shift|bye|panel|"
    r"various \w+|tb[acd] \(.*|"
    r"no (room|speaker|teacher|location)|all (rooms|staff|speakers)|"
    r"(room|speaker|teacher|location|venue)s? tb[acd]|tb[acd] ?\d+)[)\]>?]?",
    re.IGNORECASE,
)
_NOWHERE = re.compile(
    r"(online|virtual|remote)( ?[-(:/].*| via .*| meeting| only)?|web|wfh|home|"
    r"zoom( meeting)?|(microsoft |ms )?teams( meeting)?|"
    r"google meet|(réunion |reunión de )?microsoft teams(-\w+)?|skype(-.*| meeting)?|"
    r"webex|phone|off-?site|.*\w://.*",
    re.IGNORECASE,
)
_OUTSIDE_BRACKETS = r"(?![^(]{0,100}\))"
_SURE = r"\n|;|\|"
_JOINS = rf"(?<!\bMr)(?<!\bMr\.)(?:,? (?:and|&|und) |(?<=\w) ?\+ ?(?=\w)){_OUTSIDE_BRACKETS}"
_SLASH = rf"(?<=[^\W\d]{{2}}) ?/ ?(?=[^\W\d]{{2}}){_OUTSIDE_BRACKETS}"
_SUFFIX = r"(?i:jr|sr|ii|iii|ph\.?d|m\.?d|inc|ltd)\b\.?|(?:[A-Z]\. ?){1,3}"
_COMMA = rf",(?! ?(?:{_SUFFIX})(?:,|$)){_OUTSIDE_BRACKETS} ?"
_ANY_SEPARATOR = re.compile(r"(\s*(?:[\n;|,+/&]|\band\b|\bund\b)\s*)")
_LONGEST_NAME = 8
"""In pieces between separators."""
_ENOUGH = 3
"""Cells of one form that show how a file writes its names."""
_ENOUGH_PAIRS = 12
"""Fewer cells like `Lee, Ann` may be pairs of people in which nobody happens to change places."""


def key(name: str) -> str:
    """The same for the ways in which people type one name: `Dr. Li` and `dr li`, `R-1` and `r1`."""
    if "@" in name:
        return name.strip().casefold()
    text = re.sub(r"(?<=[^\W\d])\.|\.$", " ", normalize("NFKC", tidy(name)).casefold())
    return re.sub(r"(?<=[^\W\d]) ?[ -] ?(?=\d)|(?<=\d) (?=[^\W\d])", "", " ".join(text.split()))


def is_placeholder(name: str, *, room: bool = False) -> bool:
    return bool(_NOBODY.fullmatch(name) or (room and _NOWHERE.fullmatch(name)))


class Spellings:
    """The problem's names, as a file may write them."""

    def __init__(self, names: Collection[str], emails: dict[str, str] | None = None) -> None:
        self._exact, self._loose = set(names), dict(emails or {})
        alike: dict[str, list[str]] = {}
        for name in names:
            alike.setdefault(key(name), []).append(name)
        self._loose |= {text: each[0] for text, each in alike.items() if len(each) == 1}

    def find(self, text: str) -> str | None:
        return text if text in self._exact else self._loose.get(key(text))

    def within(self, cell: str) -> list[str] | None:
        """The cell as a list of these names, the longest first, if it is one."""
        pieces, found, start = _ANY_SEPARATOR.split(cell), [], 0
        while start < len(pieces):
            ends = range(min(len(pieces), start + 2 * _LONGEST_NAME - 1), start, -2)
            names = ((self.find("".join(pieces[start:end])), end) for end in ends)
            name, end = next((each for each in names if each[0]), (None, start + 1))
            if name is None and pieces[start]:
                return None
            found += [name] if name else []
            start = end + 1
        return found


class NameReader:
    """Splits cells into names. It keeps what it took for nobody, and where it was unsure."""

    def __init__(self, known: Spellings, separator: str | None, people: Iterable[str]) -> None:
        """`people` is every cell that names people, from which it learns what a comma means."""
        self.known, self.separator = known, separator and separator.replace(r"\n", "\n")
        self.placeholders: dict[str, None] = {}
        self.unsure: dict[str, list[str]] = {}
        """Names with a comma that may each be two people, and those two."""
        cells = {cell for cell in people if not known.within(cell)}
        self._commas_divide = _commas_divide(cells)
        pairs = sum(bool(re.fullmatch(r"[^ ,]+, ?[^,]+", cell)) for cell in cells)
        is_usual = pairs >= max(_ENOUGH_PAIRS, 0.8 * len(cells))
        self._is_last_first = is_usual and not self._commas_divide
        self.tails = {} if separator or self._is_last_first else _tails(cells)
        """Names that only ever follow another, as an employer or a job does, each with its cell."""

    def people(self, cell: str, *, classes: bool = False) -> list[str]:
        return self._names(cell, "class" if classes else "people")

    def rooms(self, cell: str) -> list[str]:
        """A comma does not divide rooms, since `Main Building, Room 4` is one."""
        return self._names(cell, "room")

    def _names(self, cell: str, kind: str) -> list[str]:
        if self.separator:
            parts = cell.split(self.separator)
        elif (known := self.known.within(cell)) is not None:
            parts = known
        else:
            parts = [name for part in re.split(_SURE, cell) for name in self._split(part, kind)]
        names: dict[str, None] = {}
        for part in filter(None, (" ".join(each.split()) for each in parts)):
            if (name := self.known.find(part)) or not is_placeholder(part, room=kind == "room"):
                names[name or part] = None
            else:
                self.placeholders["a link" if "://" in part else part] = None  # It may be secret.
        return list(names)

    def _split(self, part: str, kind: str) -> list[str]:
        part = part.strip()
        if known := self.known.within(part):
            return known
        if is_placeholder(part, room=kind == "room"):
            return [part]
        if kind == "room":
            return part.split(" + ")
        names = []
        for each in re.split(_JOINS if kind == "class" else f"{_JOINS}|{_SLASH}", part):
            pieces = re.split(_COMMA, each)
            is_list = kind == "class" or any(map(is_placeholder, pieces)) or len(pieces) != 2
            if kind == "class" and _is_one_class(pieces):
                names.append(each)
            elif is_list or self._commas_divide:
                names += pieces
            else:
                self.unsure |= {} if self._is_last_first else {" ".join(each.split()): pieces}
                names.append(each)
        return names


def _tails(cells: Collection[str]) -> dict[str, str]:
    """Where several names that follow one also lead, the file's lists are of people."""
    lists = [
        (cell, [name.strip() for name in re.split(rf"{_COMMA}|\n|\||{_SLASH}", part)])
        for cell in sorted(cells)
        for part in re.split(rf";|{_JOINS}", cell)
    ]
    heads = {names[0] for _, names in lists}
    of_people = len(heads & {name for _, names in lists for name in names[1:]}) >= _ENOUGH
    return {
        name: cell
        for cell, (head, *tails) in lists
        for name in tails
        if name not in heads and (" " in head) + (" " in name) in ((1,) if of_people else (1, 2))
    }


def _is_one_class(pieces: list[str]) -> bool:
    """`Year 7, Set 1` is one class, where `7A, 7B` and `Year 7, Year 8` are two."""
    kinds = [re.match(r"([^\W\d]{3,}) \w{1,3}$", each) for each in pieces]
    return all(kinds) and len({each[1].casefold() for each in kinds if each}) == len(pieces)


def _commas_divide(cells: Collection[str]) -> bool:
    """Whether `Lee, Ann` is two people. It is if the file treats such halves as whole names."""
    parts = {part.strip() for cell in cells for part in re.split(f"{_SURE}|{_JOINS}", cell)}
    lists = [re.split(_COMMA, part) for part in parts]
    pairs = [each for each in lists if len(each) == 2]
    firsts, seconds = ({pair[side] for pair in pairs} for side in (0, 1))
    whole = (firsts & seconds).union(*(each for each in lists if len(each) != 2))
    if 3 * len((firsts | seconds) & whole) >= len(firsts | seconds):
        return True
    if any("," in cell and re.search(_SURE, cell) for cell in cells):
        return False
    halves = [*chain(*pairs)]
    full_names = sum(" " in first and " " in second for first, second in pairs)
    return 2 * full_names > len(pairs) or all(half.islower() or "@" in half for half in halves)
