"""Parse facts and questions in plain notation, where each word is an event, exactly as spelt."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from operator import and_

from reason_tree_verifiers.shared import linear_constraints as linear
from reason_tree_verifiers.shared.fact_parser import spellings
from reason_tree_verifiers.shared.fact_parser.spellings import NAME, NUMBER, PastLimit, value_of
from reason_tree_verifiers.shared.linear_constraints import Event, Fact, Puzzle, Quantity

MAX_EVENTS = 12
MAX_NESTING = 32

_PLAIN = re.compile(
    rf"(?:(?P<left>{NUMBER}) (?P<before>[<>=]+) )?(?P<function>P|independent)\((?P<inside>.*?)\)"
    rf"(?: (?P<after>[<>=]+) (?P<right>{NUMBER})"
    rf"| in (?P<opens>[\[(])(?P<low>{NUMBER}), (?P<high>{NUMBER})(?P<closes>[\])]))?"
)
_BOUNDS: dict[tuple[str, str], dict[str, linear.Relation]] = {
    ("before", "left"): {"=": "=", ">=": "<=", "<=": ">=", ">": "<", "<": ">"},
    ("after", "right"): {"=": "=", ">=": ">=", "<=": "<=", ">": ">", "<": "<"},
    ("opens", "low"): {"[": ">=", "(": ">"},
    ("closes", "high"): {"]": "<=", ")": "<"},
}
"""For each sign and number in a line, how the probability stands to that number."""


def parse(facts: Sequence[str], question: str) -> Puzzle:
    """Raises `ValueError`, quoting the line at fault."""
    try:
        names: dict[str, None] = {}
        for line in [*facts, question]:
            names |= dict.fromkeys(names_in(line))
            if len(names) > MAX_EVENTS:
                raise PastLimit(f"that makes {len(names)} events, and the limit is {MAX_EVENTS}")
        events, parsed = Event.named(list(names)), []
        for line in facts:
            parsed.append(_fact(line, events))
        return Puzzle(events, parsed, _question(line := question, events))
    except ValueError as error:
        raise type(error)(f"in {line!r}: {error}") from None


def names_in(line: str) -> list[str]:
    words = dict.fromkeys(re.findall(NAME, _parts(line)["inside"]))
    return [word for word in words if word not in ("and", "or", "not")]


def read_rounded(text: str) -> tuple[Fraction, Fraction]:
    """A number, and how far a value that rounds to it may lie: 15.4% stands for 2/13.

    Only a decimal of three or more significant digits counts as rounded. 15% is exact.
    """
    number, slack = spellings.plain_number(text), Fraction(0)
    if "." in number:
        _, significant, exponent = Decimal(number.removesuffix("%")).as_tuple()
        if len(significant) >= 3:
            slack = Fraction(10) ** int(exponent) / (200 if "%" in number else 2)
    return value_of(number), slack


def _parts(line: str) -> re.Match[str]:
    if not (parts := _PLAIN.fullmatch(spellings.plain_line(line))):
        raise ValueError(spellings.HOW)
    return parts


def _question(line: str, events: Mapping[str, Event]) -> Quantity:
    parts = _parts(line)
    if parts[0] != f"P({parts['inside']})":
        raise ValueError("the question is one probability with no value, such as P(a | b)")
    listed, given = _EventParser(parts["inside"], events).read()
    return Quantity(reduce(and_, listed), given)


def _fact(line: str, events: Mapping[str, Event]) -> Fact:
    parts, text = _parts(line), " ".join(line.split())
    listed, given = _EventParser(parts["inside"], events).read()
    quantity = Quantity(reduce(and_, listed), given)
    bounds = tuple(
        linear.Row(quantity, relations[parts[sign]], _probability(parts[number]))
        for (sign, number), relations in _BOUNDS.items()
        if parts[sign]
    )
    if parts["function"] == "independent":
        if bounds or not 2 <= len(listed) <= MAX_EVENTS:
            raise ValueError(f"list 2 to {MAX_EVENTS} events, as in independent(a, b | c)")
        return Fact(text, given, independence=linear.Independence(tuple(listed), given))
    if not bounds:
        raise ValueError(spellings.HOW)
    return Fact(text, given, bounds)


def _probability(number: str) -> Fraction:
    if (value := value_of(number)) > 1:
        raise ValueError(f"{number} is more than 1; a percentage needs its % sign")
    return value


class _EventParser:
    """`not` binds tightest, then `and`, `or`, the comma and `|`."""

    def __init__(self, text: str, events: Mapping[str, Event]) -> None:
        self.tokens, self.events = ["", *reversed(re.findall(rf"{NAME}|\S", text))], events

    def read(self) -> tuple[list[Event], Event]:
        listed = self._list()
        given = reduce(and_, self._list()) if self._take("|") else listed[0].anything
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
            raise PastLimit(f"nested deeper than the limit of {MAX_NESTING}")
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
