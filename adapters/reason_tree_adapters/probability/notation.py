"""Probability as textbooks, forums and LaTeX write it, respelt for the fact parser."""

import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate, pairwise

from reason_tree_verifiers.shared.fact_parser.spellings import NAME

Warn = Callable[[str], None]

_SYMBOLS = {
    r"\\(left|right|[bB]igg?[lr]?|displaystyle|q?quad)\b|\\[,;:!]|(?<! )\\ ": " ",
    r"\$|^ *\\[(\[]|\\[)\]] *$": " ",
    r"[\u200b-\u200f\u2060\u2061\ufeff\xad]|\\(?=[%_&{}]|Pr\b)": "",
    r"\\(mid|vert)\b|[\u2223\u2502\u01c0¦]": "|",
    r"\\(cap|land|wedge)\b|[⋂⋀]": " ∩ ",
    r"\\(cup|lor|vee)\b|[\u22c3\u22c1]": " or ",
    r"\\(neg|lnot|sim)\b|[\u223c\u02dc]": " not ",
    r"\\(setminus|backslash)\b|\u2216": " \\\\ ",
    r"\\(times|cdot)\b|[×·⋅]": "*",
    r"\\(perp\b(\s*\\perp\b)?|indep\b)|⊥+|[⟂⫫]": "⊥",
    r"\\le(q|qslant)?\b|[⩽≦]": "<=",
    r"\\ge(q|qslant)?\b|[⩾≧]": ">=",
    r"\\in\b": " in ",
    r"\\complement\b": "∁",
    r"\\prime\b|[\u2032\u2019\u02b9\u02bc\u00b4]": "'",
    r"\\(?:text|math|operatorname)[a-z]* ?\{([^{}]*)\}": r"\1",
    r"_\{ *(\w+) *\}": r"_\1",
    r"\{,\}": ",",
    r"\\[dt]?frac ?\{ *([\d, ]+)\} ?\{ *([\d, ]+)\}": r" \1/\2",
    r"\^\{ *([cC∁'+-]|-\d+) *\}": r"^\1",
    r"(?:\^[cC](?![^\W_])|\^['∁]|[ᶜ\ua7f2\u0368]|(?<=[\w)])∁)(_\w+|[₀-₉]*)": r"\1'",
    r"\^(?=[-+](?!\d))": "",
    r"[−⁻₋\u2010\u2011]": "-",
    "[⁺₊]": "+",
    r"[¯‾\u0305]": "\u0304",
}
"""Applied in this order. Each way to mark a complement after an event becomes a prime."""
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_FUNCTION = re.compile(r"(?<![^\W\d])(p|pr|prob|probability|independent) ?[(\[{]", re.IGNORECASE)
_OVERLINE = re.compile(r"\\(?:bar|overline)\b ?(?:\{ *(\w+) *\}(_\w+)?|(\w+)|\{([^{}]*)\})")
_INDEPENDENT = re.compile(
    rf"((?:{NAME}, )*{NAME}),? and ({NAME}) are (?:mutually |conditionally )?independent"
    r"( given .+)?",
    re.IGNORECASE,
)
_INFIX = {
    **dict.fromkeys(["and", "&", "&&", "∧", "∩", "*", "n", "but", "intersect"], "and"),
    **dict.fromkeys(["or", "\u2228", "\u222a", "+", "u", "v", "union"], "or"),
    **dict.fromkeys(["|", "given", "/"], "|"),
    **dict.fromkeys(["\\", "-"], "\\"),
    ",": ",",
}
_AFTER_AN_EVENT = {"", ")", *_INFIX} - {"n", "u", "v", "+", "-", "but", "intersect", "union"}


def respell(line: str, warn: Warn) -> str:
    """What is not understood is left as it is, for the parser to refuse."""
    line = _plain_characters(line)
    while _OVERLINE.search(line):
        line = _OVERLINE.sub(_negated, line)
    if stated := _INDEPENDENT.fullmatch(line):
        line = f"independent({stated[1]}, {stated[2]}{stated[3] or ''})"
    elif line.count("⊥") == 1 and "," not in line.partition("|")[0]:
        line = f"independent({line.replace('⊥', ',')})"
    if not (function := _FUNCTION.search(line)):
        return line
    before, rest = line[: function.start()], line[function.end() :]
    depths = list(accumulate((mark in "([{") - (mark in ")]}") for mark in rest))
    if -1 not in depths:
        return line
    inside, after = rest[: depths.index(-1)], rest[depths.index(-1) + 1 :]
    name = "P" if function[1][0] in "Pp" else "independent"
    return f"{_numbers(before)} {name}({_events(inside, warn)}){_numbers(after)}"


def respell_number(text: str) -> str:
    return _numbers(_plain_characters(text))


def _plain_characters(text: str) -> str:
    text = re.sub(r"10[⁻]([⁰¹²³⁴-⁹]+)", lambda m: f"10^-{m[1].translate(_SUPERSCRIPTS)}", text)
    for pattern, plain in _SYMBOLS.items():
        text = re.sub(pattern, plain, text)
    # NFKC would turn x² into x2, and 1½ into 11/2.
    text = re.sub("[¼-¾⅐-⅞]", r" \g<0>", text)
    parts = re.split(r"([ªº²³¹ʰ-ʸᴬ-ᵡᶛ-ᶿ⁰-ⁿ])", text)
    parts[::2] = (unicodedata.normalize("NFKC", part) for part in parts[::2])
    text = " ".join("".join(parts).replace("\u2044", "/").split())
    return re.sub(r"(?<=[\w%)\]])[.,;]$", "", text)


def _negated(overline: re.Match[str]) -> str:
    name, subscript, bare, expression = overline.groups()
    return f" not {name or bare}{subscript or ''} " if name or bare else f" not ({expression}) "


def _numbers(text: str) -> str:
    text = re.sub(r"(?i)per cent|pct", "%", text)
    text = re.sub(r"(?<=\d) ?‰", "e-3", text)
    text = re.sub(r"(?<=\d) ?[*x] ?10\^-(?=\d)", "e-", text)
    text = re.sub(r"(?<![\d.,/])10\^-(?=\d)", "1e-", text)
    text = re.sub(r"(?<=\d) per (?=\d)", " in ", text)
    if mixed := re.search(r"(?<![\d.,/])(\d{1,2}) (\d)/([1-9]) ?%", text):
        text = text.replace(mixed[0], f"{int(mixed[1]) + Fraction(f'{mixed[2]}/{mixed[3]}')}%")
    odds = r"([= ]*|is )(\d{1,20})( ?: ?| to )([1-9]\d{0,20})(?: (against|in favou?r|on))?"
    if found := re.fullmatch(odds, text.strip()):
        first, second, side = int(found[2]), int(found[4]), found[5]
        if side:
            return f"{found[1]} {second if side == 'against' else first}/{first + second}"
        if ":" in found[3]:
            raise ValueError(
                f"{first}:{second} may be a ratio, or odds for or against; write a fraction such "
                f"as {first}/{first + second}, or add `in favour` or `against`"
            )
    return text


def _events(text: str, warn: Warn) -> str:
    """An expression with only `not`, `and` and `or`. A symbol's meaning depends on its place."""
    text = re.sub(r"[\w\u0300-\u036f]+", _without_overbar, text)
    tokens = re.findall(rf"{NAME}|&&|'\w+|\S", text.translate(str.maketrans("[]{}", "()()")))
    words: list[str] = []
    brackets: list[int] = []
    start = None  # Where the event just read begins in `words`; `None` while one is expected.
    signs = set()
    for token, following in pairwise([*tokens, ""]):
        last = following.lower() in _AFTER_AN_EVENT
        if token == "(":
            brackets.append(len(words))
        if token in ("+", "-") and last:
            if start is None:
                start = len(words)
                words.append("positive")
            else:
                if (name := " ".join(words[start:])).isdecimal():
                    raise ValueError(f"give {name}{token} a name, such as over_{name}")
                warn(f"{name}+ is read as `{name}`, and {name}- as `not {name}`.")
            words[start:start] = ["not"] * (token == "-")
            signs.add("after an event")
        elif start is None:
            if token in ("-", "∁") or (token.lower() in ("no", "non") and not last):
                token = "not"
            elif re.fullmatch(NAME, token) and token.lower() != "not":
                start = len(words)
            words.append(token)
        elif token == "'":
            if following == "'":
                raise ValueError("a prime is read as `not`; give a further event its own name")
            words.insert(start, "not")
        elif token == ")":
            start = brackets.pop()
            words.append(token)
        else:
            start = None
            words.append(_INFIX.get(token.lower(), token))
            if token in ("+", "/"):
                warn(f"A {token} between events is read as `{words[-1].replace('|', 'given')}`.")
            if token in ("+", "-"):
                signs.add("between events")
    if len(signs) > 1:
        raise ValueError("a + or - may be a test's result or an operator; write `and`, `or`, `not`")
    return _without_differences(" ".join(words))


def _without_overbar(word: re.Match[str]) -> str:
    """A bar over a whole name negates it. A macron in a word, as in Māori, does not."""
    parts = unicodedata.normalize("NFD", word[0])
    bars, name = parts.count("\u0304"), unicodedata.normalize("NFC", parts.replace("\u0304", ""))
    letters = sum(map(str.isalpha, name.partition("_")[0] if bars == 1 else name))
    if bars and letters > 1 and name.isupper():
        raise ValueError(f"the bar in {word[0]} can be read two ways; write `not` and brackets")
    return f" not {name} " if bars >= max(letters, 1) else word[0]


def _without_differences(text: str) -> str:
    """Books do not agree on how tightly a set difference binds, so it needs brackets."""
    rest = f"({text})"
    while "\\" in rest and (innermost := re.search(r"\(([^()]*)\)", rest)):
        for part in re.split("[|,]", innermost[1]):
            if "\\" in part and {"and", "or"} & set(part.split()):
                raise ValueError("put a difference such as (a - b) in brackets of its own")
        rest = rest.replace(innermost[0], "event")
    return text.replace("\\", "and not")
