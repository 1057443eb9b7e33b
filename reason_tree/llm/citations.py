"""Find what a text cites that its evidence lacks: a date, a time, a move, a number, an equation."""

import ast
import operator
import re
import unicodedata
from collections.abc import Hashable, Iterator
from contextlib import suppress
from datetime import date
from fractions import Fraction

MONTHS = "January February March April May June July August September October November December"
DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_COUNT = {word: count for count, word in enumerate(WORDS.split())} | {
    word: 20 + 10 * index for index, word in enumerate(TENS.split())
}
_SIGNS = str.maketrans("×÷−–⁄’", "*/--/'")
_SPOKEN = {"plus": "+", "minus": "-", "times": "*", "multiplied by": "*", "divided by": "/"}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def _names(words: str) -> str:
    """A pattern for each word, whole or cut to three letters."""
    return "|".join(f"{word[:3]}(?:{word[3:]})?" for word in words.split())


_CITATION = re.compile(
    rf"""
      (?P<iso>\d{{4}}-\d\d-\d\d)T?
    | \b(?P<day>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?(?P<month>{_names(MONTHS)})\b
    | \b(?P<month_first>{_names(MONTHS)})\ (?P<day_last>\d\d?)(?:st|nd|rd|th)?\b(?!:)
    | \b(?P<weekday>{_names(DAYS)})\b
    | (?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::\d\d)?Z?|(?=\ ?[aApP]\.?[mM]\b))
      (?:\ ?(?P<half>[aApP])\.?[mM]\b)?
    | \b(?P<move>(?:[A-Za-z_]+\d\w*(?:=[A-Z])?|O-O(?:-O)?)[+\#]?)
    | (?P<number>(?:(?<![\w)])-)?(?:\d+(?:,\d{{3}})*(?:\.\d+)?|(?<![\w.])\.\d+))
      (?:(?P<percent>\ ?(?:%|per\ ?cent))|/(?P<under>\d+))?
    """,
    re.VERBOSE | re.ASCII,
)
_TERM = r"\(*-?\d+(?:\.\d+)?\)*"
_SIDE = rf"{_TERM}(?: ?[-+*/] ?{_TERM})"
_EQUATION = re.compile(
    rf"(?<![\w.])({_SIDE}+) ?(?:=|equals|is equal to|is|gives|makes|yields) ?({_SIDE}*)(?!%)"
)


def plain(text: str) -> str:
    """One spelling for signs and digits that have several."""
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    return re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)


def unsupported(text: str, evidence: str) -> str | None:
    """The first thing that `text` cites and `evidence` does not bear out."""
    text, evidence = _in_digits(text), _in_digits(evidence)
    known = {fact for found in _CITATION.finditer(evidence) for fact in _implied(found)}
    unspaced = re.sub(" ?/ ?", "/", evidence)
    known |= {_meaning(found) for found in _CITATION.finditer(unspaced) if found["under"]}
    for found in _CITATION.finditer(text):
        meaning = _meaning(found)
        if re.search(
            r"\b(?:on|to|from|at|square) $", text[max(found.start() - 8, 0) : found.start()]
        ):
            meaning = ("place", meaning) if ("place", meaning) in known else meaning
        if meaning not in known and not _rounds(found, known):
            return found[0]
    quoted = {_unspaced(found) for found in _EQUATION.finditer(evidence)}
    for found in _EQUATION.finditer(text):
        if _unspaced(found) not in quoted and not _holds(found[1], found[2]):
            return found[0]
    return None


def _in_digits(text: str) -> str:
    """Numbers and operators that are spelt out. A lone "one" is as often a pronoun."""

    def count(found: re.Match[str]) -> str:
        return str(sum(_COUNT[word] for word in re.split("[- ]", found[0].lower())))

    tens, words = TENS.replace(" ", "|"), WORDS.replace(" one", "").replace(" ", "|")
    spelt = rf"\b(?:(?:{tens})(?:[- ](?:one|{words}))?|{words}|(?<=\bin )one(?! of| way))\b"
    text = re.sub(spelt, count, plain(text), flags=re.IGNORECASE | re.ASCII)
    spoken = rf"(?<=[\d)]) ({'|'.join(_SPOKEN)}|x) (?=[\d(])"
    text = re.sub(spoken, lambda found: f" {_SPOKEN.get(found[1], '*')} ", text)
    return re.sub(r"\d{200,}", lambda found: found[0][:200], text)


def _meaning(found: re.Match[str]) -> Hashable:
    if found["iso"] or found["move"]:
        return found["iso"] or found["move"]
    if month := found["month"] or found["month_first"]:
        return month[:3], int(found["day"] or found["day_last"])
    if found["weekday"]:
        return found["weekday"][:3]
    if found["hour"]:
        hour = int(found["hour"])
        if found["half"]:
            hour = hour % 12 + 12 * (found["half"] in "pP")
        return hour, int(found["minute"] or 0)
    number = Fraction(found["number"].replace(",", ""))
    if found["percent"]:
        return number / 100
    return number / int(found["under"]) if int(found["under"] or 0) else number


def _implied(found: re.Match[str]) -> Iterator[Hashable]:
    """A fact in the evidence, and the parts of it that may be cited alone."""
    yield _meaning(found)
    if found["iso"]:
        with suppress(ValueError):
            day = date.fromisoformat(found["iso"])
            yield MONTHS.split()[day.month - 1][:3], day.day
            yield DAYS.split()[day.weekday()][:3]
            yield Fraction(day.year)
    elif move := found["move"]:
        yield move.rstrip("+#")
        yield from (("place", place) for place in re.findall(r"[a-z]\d", move))
    elif found["number"]:
        yield from map(Fraction, re.findall(r"\d+(?:\.\d+)?", found[0].replace(",", "")))
        # Commas also part the items of a list.
        yield from map(Fraction, re.findall(r"\d+(?=,)|(?<=,)\d+", found[0]))


def _rounds(found: re.Match[str], known: set[Hashable]) -> bool:
    """Whether a decimal or a percentage is a known number, rounded to the digits it shows."""
    if not found["number"] or found["under"]:
        return False
    digits = len(found["number"].partition(".")[2]) + 2 * bool(found["percent"])
    cited = _meaning(found)
    return digits > 0 and any(
        isinstance(fact, Fraction) and round(fact, digits) == cited for fact in known
    )


def _unspaced(equation: re.Match[str]) -> str:
    return f"{equation[1]}={equation[2]}".replace(" ", "")


def _holds(left: str, right: str) -> bool:
    try:
        return _value(left) == _value(right)
    except (SyntaxError, ValueError, ZeroDivisionError, RecursionError, MemoryError):
        return False


def _value(expression: str) -> Fraction:
    # Brackets of the sentence around it, and a fraction written tight among spaced operators.
    surplus = expression.count("(") - expression.count(")")
    expression = expression[surplus:] if surplus >= 0 else expression[:surplus]
    if " " in expression:
        expression = re.sub(r"\d+/\d+", r"(\g<0>)", expression)
    return _evaluate(ast.parse(expression, mode="eval").body)


def _evaluate(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(value=int(number) | float(number)):
            return Fraction(str(number))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_evaluate(operand)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return Fraction(_OPERATORS[type(sign)](_evaluate(left), _evaluate(right)))
    raise ValueError("not arithmetic")
