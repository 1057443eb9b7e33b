"""Read facts and questions. docs/probability.md lists the spellings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from reason_tree_verifiers.probability.events import Event, Quantity, Relation, Row
from reason_tree_verifiers.probability.facts import Fact, Independence, Puzzle
from reason_tree_verifiers.probability.numbers import read_number, read_probability

MAX_EVENTS = 12
MAX_NESTING = 32

_NAME = r"\w+(?:-\w+)*"
_KEYWORDS = {
    **dict.fromkeys(["and", "&", "&&", "∧", "∩"], "and"),
    **dict.fromkeys(["or", "∨", "∪"], "or"),  # noqa: RUF001
    **dict.fromkeys(["not", "!", "~", "¬"], "not"),
    **dict.fromkeys(["given", "|"], "|"),
}
_RELATIONS: dict[str, Relation] = {
    **dict.fromkeys(["=", "==", "is"], "="),
    **dict.fromkeys([">=", "≥", "at least"], ">="),
    **dict.fromkeys(["<=", "≤", "at most"], "<="),
    ">": ">",
    "<": "<",
}
_MIRRORED: dict[Relation, Relation] = {"=": "=", ">=": "<=", "<=": ">=", ">": "<", "<": ">"}
_RELATION = "|".join(sorted(_RELATIONS, key=len, reverse=True))
_RANGES = [
    r"(?:in|∈|=) ?\[(.+?)(?:, |;)(.+)\]",
    r"(?:in|∈|=) ?\[([^,]+),([^,]+)\]",
    r"(?:= ?)?between (.+) and (.+)",
    r"(?:in|from|=)(.+?)(?:\.\.| to |–|(?<=[\d% ])-)(.+)",
]
_HOW = "write a fact such as P(a | b) = 90%, P(a) <= 0.2, P(a) in [0.1, 0.2] or independent(a, b)"


def parse(facts: Sequence[str], question: str) -> Puzzle:
    """Raises `ValueError`, quoting the line at fault."""
    line = question
    try:
        names: dict[str, str] = {}
        for line in [*facts, question]:
            _add_names(names, line)
        events = Event.named(list(names.values()))
        parsed = []
        for line in facts:
            parsed.append(_fact(line, events))
        line = question
        return Puzzle(events, parsed, _question(question, events))
    except ValueError as error:
        raise ValueError(f"in {line!r}: {error}") from None


def names_in(line: str) -> list[str]:
    tokens = _tokens(_split(line)[2])
    return [token for token in tokens if token not in _KEYWORDS and re.fullmatch(_NAME, token)]


def _add_names(names: dict[str, str], line: str) -> None:
    if not (found := names_in(line)):
        raise ValueError("name an event between the brackets")
    for name in found:
        if (first := names.setdefault(name.casefold(), name)) != name:
            raise ValueError(
                f"{name!r} and {first!r} differ only in letter case; spell one event one way, "
                "and give two events two names"
            )
    if len(names) > MAX_EVENTS:
        raise ValueError(f"that makes {len(names)} events, and the limit is {MAX_EVENTS}")


def _split(line: str) -> tuple[str, str, str, str]:
    """What comes before, the function's name, what is between its brackets, and what follows."""
    pattern = r"(.*?)\b(pr?|independent) ?\((.*)\)(.*)"
    if not (parts := re.fullmatch(pattern, " ".join(line.split()), re.IGNORECASE)):
        raise ValueError(_HOW)
    before, function, inside, after = parts.groups()
    if re.search(r"\)\s*[-=<>≤≥+*/]", inside):
        raise ValueError("a fact compares one probability with numbers, not with another")
    return before.strip().lower(), function.lower(), inside, after.strip().lower()


def _tokens(text: str) -> list[str]:
    tokens = re.findall(rf"{_NAME}|&&|\S", text)
    return [_KEYWORDS.get(token.lower(), token) for token in tokens]


def _question(line: str, events: Mapping[str, Event]) -> Quantity:
    before, function, inside, after = _split(line)
    if before or function == "independent" or after.strip("=? "):
        raise ValueError("the question is one probability with no value, such as P(a | b)")
    listed, given = _Reader(inside, events).read()
    return Quantity(_all_of(listed), given)


def _fact(line: str, events: Mapping[str, Event]) -> Fact:
    before, function, inside, after = _split(line)
    listed, given = _Reader(inside, events).read()
    text = " ".join(line.split())
    if function == "independent":
        if before or after or not 2 <= len(listed) <= MAX_EVENTS:
            raise ValueError(f"list 2 to {MAX_EVENTS} events, as in independent(a, b | c)")
        return Fact(text, given, independence=Independence(tuple(listed), given))
    quantity = Quantity(_all_of(listed), given)
    return Fact(text, given, tuple(Row(quantity, *bound) for bound in _bounds(before, after)))


def _bounds(before: str, after: str) -> list[tuple[Relation, Fraction]]:
    bounds: list[tuple[Relation, Fraction]] = []
    if left := re.fullmatch(rf"(.+?)({_RELATION})", before):
        bounds.append((_MIRRORED[_RELATIONS[left[2]]], read_probability(left[1])))
    elif before or not after:
        raise ValueError(_HOW)
    after = re.sub(r"^is (?=[a-z])", "", after)
    if span := next(filter(None, (re.fullmatch(form, after) for form in _RANGES)), None):
        low, high = _range(span[1], span[2])
        bounds += [(">=", low), ("<=", high)]
    elif right := re.fullmatch(rf"({_RELATION})(.+)", after):
        bounds.append((_RELATIONS[right[1]], read_probability(right[2])))
    elif after:
        raise ValueError(_HOW)
    return bounds


def _range(first: str, second: str) -> tuple[Fraction, Fraction]:
    if "%" in second and re.fullmatch(r"[\d., ]+", first):
        if 0 < read_number(first) < 1:
            raise ValueError(
                f"{first.strip()} may or may not be a percentage; write % on both ends"
            )
        first += "%"
    low, high = read_probability(first), read_probability(second)
    if low > high:
        raise ValueError("the range runs backwards; put its lower end first")
    return low, high


def _all_of(events: Iterable[Event]) -> Event:
    result, *rest = events
    for event in rest:
        result &= event
    return result


class _Reader:
    """`not` binds tightest, then `and`, `or`, the comma and `|`."""

    def __init__(self, text: str, events: Mapping[str, Event]) -> None:
        self.tokens, self.events = ["", *reversed(_tokens(text))], events

    def read(self) -> tuple[list[Event], Event]:
        listed = self._list()
        given = _all_of(self._list()) if self._take("|") else listed[0].anything
        if token := self.tokens[-1]:
            raise ValueError(
                f"did not expect {token!r}; join events with `and`, `or` and `not`, put one | "
                "before the condition, and write a name as one word, such as tests_positive"
            )
        return listed, given

    def _take(self, token: str) -> bool:
        if found := self.tokens[-1] == token:
            self.tokens.pop()
        return found

    def _list(self) -> list[Event]:
        listed = [self._either(0)]
        while self._take(","):
            listed.append(self._either(0))
        return listed

    def _either(self, depth: int) -> Event:
        event = self._both(depth)
        while self._take("or"):
            event |= self._both(depth)
        return event

    def _both(self, depth: int) -> Event:
        event = self._single(depth)
        while self._take("and"):
            event &= self._single(depth)
        return event

    def _single(self, depth: int) -> Event:
        if depth > MAX_NESTING:
            raise ValueError(f"nested deeper than the limit of {MAX_NESTING}")
        if self._take("not"):
            return ~self._single(depth + 1)
        if self._take("("):
            event = self._either(depth + 1)
            if not self._take(")"):
                raise ValueError(f"expected `and`, `or` or ')', not {self._next()}")
            return event
        if self.tokens[-1] not in self.events:
            raise ValueError(f"expected the name of an event, not {self._next()}")
        return self.events[self.tokens.pop()]

    def _next(self) -> str:
        return repr(self.tokens[-1]) if self.tokens[-1] else "the end"
