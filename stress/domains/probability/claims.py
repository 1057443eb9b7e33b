"""Is each thing that a claim about a probability says true?"""

import re
from fractions import Fraction

from stress import Said
from stress.domains.probability.worlds import Space, number

_QUANTITY = r"(?P<quantity>P\(.*?\))"
_END = r"(about \S+%|\d+%|[\d/]+(?: \(\S+%\))?)(, approached but never reached)?"
_RANGE = rf"it ranges from {_END},? to {_END}"
_WORLDS = r"world that fits the facts(?: and lets `[^`]*` occur)?"
_CLAIMS = {
    "solved": rf"{_QUANTITY} is {_END} in every {_WORLDS}"
    r"(?:, which (?P<how>is|rounds to) (?P<n>\S+))?",
    "unknown": rf"The facts do not fix {_QUANTITY}: {_RANGE}"
    r"(?:, so (?P<how>a value that rounds to |)(?P<n>\S+) is one possibility among many)?",
    "refuted": rf"{_QUANTITY} is not (?P<n>\S+) in any {_WORLDS}: (?:it is {_END}|{_RANGE})",
}


def oracle(said: Said) -> bool:
    facts = said.problem.get("facts") or []
    facts = [facts] if isinstance(facts, str) else [fact for fact in facts if fact]
    space = Space([*facts, said.problem["question"]])
    event, given = space.quantity(said.problem["question"])
    if said.outcome == "no_solution":
        return said.answer is None and _collides(space, facts, said)
    worlds = space.fitting(facts, space.occurs(given))
    claim = re.fullmatch(_CLAIMS[said.outcome] + r"\.", said.claim)
    if not (worlds and claim and space.quantity(claim["quantity"]) == (event, given)):
        return False
    low, high = worlds.span(event, given)

    def some_world(start: Fraction, end: Fraction) -> bool:
        ends = space.cut(event, given, ">=", start), space.cut(event, given, "<=", end)
        return bool(worlds.where(*ends))

    told = re.split(": | is ", said.claim)[-1 if said.outcome == "refuted" else 1]
    ends = sorted({low, high})
    for value, (text, never) in zip(ends, re.findall(_END, told)[: len(ends)], strict=True):
        if not _writes(text, value) or bool(never) == some_world(value, value):
            return False
    answer = Fraction(said.answer["low"]), Fraction(said.answer["high"])
    if claim["n"]:
        value, slack = number(claim["n"]), _slack(claim["n"])
        if said.outcome == "refuted":
            return answer == (value, value) and not some_world(value - slack, value + slack)
        slack *= "rounds" in claim["how"]
        if not some_world(value - slack, value + slack):
            return False
    return answer == (low, high) and (low == high) == (said.outcome == "solved")


def _slack(text: str) -> Fraction:
    """Half of the last place, for a decimal of three significant digits or more."""
    digits = re.fullmatch(r"(\d*)[.,](\d*)(%?)", text)
    if not digits or len((digits[1] + digits[2]).lstrip("0")) < 3:
        return Fraction(0)
    return Fraction(1, 2 * 10 ** (len(digits[2]) + 2 * len(digits[3])))


def _writes(text: str, value: Fraction) -> bool:
    """As `2/13 (15.4%)`, `100%` or `about 15.3846%`."""
    exact, _, rounded = text.partition(" ")
    if exact != "about" and number(exact) != value:
        return False
    return not rounded or abs(number(rounded.strip("()")) - value) <= value / 200


def _collides(space: Space, facts: list[str], said: Said) -> bool:
    claim = re.fullmatch(
        rf"(?:{_QUANTITY} has no value: its condition `(?P<given>[^`]*)` cannot occur(?:, given )?"
        r"|No world fits (?:this fact|these facts together): )(?P<facts>.*?)\."
        r"(?: The condition .* cannot occur .*?\.)?(?P<minimal> The set is minimal: .*)?",
        said.claim,
    )
    if not claim:
        return False
    listed = claim["facts"].split("; ") if claim["facts"] else []
    asked = []
    if claim["quantity"]:
        question = space.quantity(said.problem["question"])
        if question != space.quantity(claim["quantity"]):
            return False
        if question[1] != space.event(claim["given"]) or not space.possible(listed):
            return False
        asked.append(space.occurs(question[1]))
    if not set(listed) <= {fact.strip() for fact in facts} or space.possible(listed, *asked):
        return False
    spared = (listed[:index] + listed[index + 1 :] for index in range(len(listed)))
    return not claim["minimal"] or all(space.possible(rest, *asked) for rest in spared)
