"""Read facts and questions. docs/probability.md lists the spellings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from reason_tree_verifiers.probability.comparisons import HOW, comparisons
from reason_tree_verifiers.probability.events import Event, Quantity, Row
from reason_tree_verifiers.probability.facts import Fact, Independence, Puzzle
from reason_tree_verifiers.probability.numbers import TooLarge

MAX_EVENTS = 12
MAX_NESTING = 32

_NAME = r"\w+(?:-\w+)*"
_KEYWORDS = {
    **dict.fromkeys(["and", "&", "&&", "∧", "∩"], "and"),
    **dict.fromkeys(["or", "∨", "∪"], "or"),  # noqa: RUF001
    **dict.fromkeys(["not", "!", "~", "¬"], "not"),
    **dict.fromkeys(["given", "|"], "|"),
}
_FUNCTION = re.compile(r"\b(pr?|independent) ?\(", re.IGNORECASE)


def parse(facts: Sequence[str], question: str) -> Puzzle:
    """Raises `ValueError`, quoting the line at fault."""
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
        raise type(error)(f"in {line!r}: {error}") from None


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
        raise TooLarge(f"that makes {len(names)} events, and the limit is {MAX_EVENTS}")
    # As an event of its own, `not_ill` would have nothing to do with `ill`.
    known = f"(?:{'|'.join(map(re.escape, names))})"
    for folded, name in names.items():
        if re.fullmatch(
            f"(no[nt]?[-_]|{known}(-|[-_](and|or|given)[-_](not[-_])?)){known}", folded
        ):
            raise ValueError(
                f"{name!r} would be an event of its own, though it is made of others; write it "
                "with spaces, as in `a and not b`, or give it another name"
            )


def _split(line: str) -> tuple[str, str, str, str]:
    """What comes before, the function's name, what is between its brackets, and what follows."""
    line = " ".join(line.split())
    if not (function := _FUNCTION.search(line)):
        raise ValueError(HOW)
    before, rest = line[: function.start()], line[function.end() :]
    depths = list(accumulate((mark == "(") - (mark == ")") for mark in rest))
    if -1 not in depths:
        raise ValueError("a bracket is not closed; inside YAML's [ ], put a fact in quotes")
    end = depths.index(-1)
    inside, after = rest[:end], rest[end + 1 :]
    if _FUNCTION.search(after):
        raise ValueError(
            "a fact compares one probability with numbers, not with another; in a list of "
            "facts, begin each line with a dash"
        )
    return before.strip().lower(), function[1].lower(), inside, after.strip().lower()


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
    bounds = tuple(Row(quantity, *each) for each in comparisons(before, after))
    return Fact(text, given, bounds)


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
            raise TooLarge(f"nested deeper than the limit of {MAX_NESTING}")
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
