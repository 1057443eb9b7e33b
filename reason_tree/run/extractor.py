"""Find the answer in what a model wrote. The text alone decides: no guess is picked by trying it.

What a diff, a quoted string or a comment holds is never taken for markup.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from reason_tree.contract import InputError

MAX_LENGTH = 1_000_000
"""A longer text is read as it is."""

_ANY_MARK = re.compile(r"[<`~]|\*\*|\\boxed|\\fbox|answer|solution", re.IGNORECASE)
_HUNK = re.compile(r"^@@.*(?:\n(?:[ +\\-].*|\r?$))*", re.MULTILINE)
_QUOTED = re.compile(
    r"""
      (?P<fence>^[ ]{0,3}(?P<bar>`{3,}+|~{3,}+)[^`\n]*\n
        (?P<code>(?s:.*?))(?:^[ ]{0,3}(?P=bar)[`~]*[ \t\r]*(?=$|</answer>)|\Z))
    | (?<!\w)'[^']*'(?!\w) | (?<!\w)"[^"\n]*"(?!\w)
    |"""
    + _HUNK.pattern,
    re.MULTILINE | re.VERBOSE,
)
_LITERAL = re.compile(
    _QUOTED.pattern + r"| (?<!\S)--.* | (?<!\S)/\*(?s:.*?)(?:\*/|\Z)", _QUOTED.flags
)
_QUERY = re.compile(
    r"(?:^|[>:`(])[ \t]{0,40}(?:select|insert into|delete from|update \w+ set|create \w+)\b",
    re.IGNORECASE | re.MULTILINE,
)
_FRESH_ANSWER = re.compile(
    r"<answer>|answer(?:\**:| is)|```|\\boxed|\A(?:\r?\n){2}(?:select|with)\b", re.IGNORECASE
)
_ANSWER_TAG = re.compile(r"<(/?)(?:final_)?answer>", re.IGNORECASE)
_THOUGHT = r"<(/?)(?:think|thinking|reasoning)>"
_OPENING_THOUGHT = re.compile(r"\s*<(think|thinking|reasoning)>(?s:.*?)(?:</\1>|\Z)", re.IGNORECASE)
_LABEL = re.compile(
    r"(?:^[#>*_ \t]{0,12}(?:the |my )?|\b(?:the|my) "
    r"|(?<=[.!?] )[*_]{0,2}(?=(?:final )?answer[*_]{0,2}:))"
    r"(?P<final>final )?(?:answer|(?P<weak>solution))"
    r"(?:[*_ ]{0,3}:|(?P<prose>[ ]is\b:?)|[*_ ]{0,3}$)(?:[*_]{2}(?=\s|$))?\s*",
    re.IGNORECASE | re.MULTILINE,
)
_REMARK = re.compile(r"\n\s*\n|\n(?!Or\b|Alternatively\b)[A-Z][a-z]*,? [a-z].*[.!:][ \r]*$", re.M)
_NO_SOLUTION = re.compile(
    r"(?:(?:there (?:is|are|exists?)|there's|(?:it|this(?: \w+)?|the \w+) has) )?"
    r"no (?:(?:valid|possible|feasible|such|forced) )?(?:solutions?|mate|expression)"
    r"(?: (?:exists?|(?:is )?possible))?"
    r"|(?:(?:it|this(?: \w+)?|the \w+) is |it's )?(?:impossible|unsolvable|infeasible|not possible)"
    r"|none"
)
_FORMULA = r"(?=[^\n]{0,200}\d)(?:(?![a-z]{3})[^\n]){1,200}"
_HEDGE = re.compile(
    r"[\s*`$}\\\]).,;(]{1,20}(?i:or|alternatively|(?:actually|wait),? (?:no|it is|it's))\b"
    r"(?:[ ,:]{1,3}(?:no|else|maybe|perhaps|rather|try|it is|it's)\b){0,4}"
    rf"[ ,:]{{1,3}}(?P<other>{_FORMULA}|(?i:{_NO_SOLUTION.pattern})[ .!*]*)$",
    re.MULTILINE,
)
_NUMBER = re.compile(r"(\d*\.?\d+)(?: ?/ ?([1-9]\d*))? ?(\\?%)?")
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_BOLD = re.compile(r"(?<![\w*)])\*\*(?![\s*])((?:(?!\*\*).){1,500}?)(?<!\s)\*\*(?![\w*(])(:?)")
_CODE = re.compile(r"(?<!`)(`{1,3})([^`\n]{1,2000})\1(?!`)")


def stated(text: str) -> str:
    """The text without its thoughts or, if it has `<answer>` tags, what they hold."""
    if "<" not in text or len(text) > MAX_LENGTH:
        return text
    shown = _without_thoughts(text)
    if shown != text and not shown.strip():
        raise InputError("--answer: there is only reasoning, and no answer", "no_answer", "answer")
    answer = _only([*_tagged(shown)]) or shown
    return text if answer == text else _trimmed(answer)


def marked(text: str) -> str | None:
    """What the text marks as its answer, by the strongest kind of mark that it uses."""
    if len(text) > MAX_LENGTH or not _ANY_MARK.search(text):
        return None
    masked = _masked(text)
    for kind in _KINDS:
        if answer := _only([*kind(text, masked)]):
            _only([answer, *_second_guesses(masked, answer)])
            return _trimmed(answer)
    return None


def says_no_solution(text: str) -> bool:
    if len(text) > 100:
        return False
    words = re.findall(r"[^\s*_$.!{}]+", text.lower().replace("\\text", ""))
    return bool(_NO_SOLUTION.fullmatch(" ".join(words)))


def _masked(text: str, literal: re.Pattern[str] = _LITERAL) -> str:
    """The same length, with each literal part blotted out."""
    return literal.sub(lambda found: "\0" * len(found[0]), text)


def _second_guesses(masked: str, answer: str) -> Iterator[str]:
    """What follows the answer after "or" or the like, unless that only gives its value."""
    for place in {masked.find(answer), masked.rfind(answer)} - {-1}:
        if hedge := _HEDGE.match(masked, place + len(answer)):
            other = hedge["other"].partition("=")[0].strip(" \r.!?*`$")
            ours, theirs = _value(answer), _value(other.rstrip(")"))
            if theirs is None or (ours is not None and abs(ours - theirs) > 0.005):
                yield other


def _value(text: str) -> float | None:
    if len(text) > 40 or not (number := _NUMBER.fullmatch(text)):
        return None
    return float(number[1]) / float(number[2] or 1) / (100 if number[3] else 1)


def _hidden_end_of_thought(text: str) -> int:
    """Where a thought ends that left a dash, a quote or a fence open before its tag, or else 0."""
    for tag in islice(re.finditer(r"</(?:think|thinking|reasoning)>", text, re.IGNORECASE), 8):
        if not (literal := _around(_LITERAL, text, tag.start())):
            break
        if not _around(_HUNK, text, tag.start()) and _stands_alone(text[tag.end() :], literal):
            return tag.end()
    return 0


def _around(pattern: re.Pattern[str], text: str, place: int) -> re.Match[str] | None:
    found = next((each for each in pattern.finditer(text) if each.end() > place), None)
    return found if found and found.start() <= place else None


def _stands_alone(rest: str, literal: re.Match[str]) -> bool:
    """Whether what follows a tag is a reply of its own, and not the rest of the literal."""
    if (tag := _ANSWER_TAG.search(rest)) and tag[1]:
        return False
    reach = rest if literal[0][0] == "'" else rest.partition("\n")[0]
    if len(re.findall(r"(?<!\w)'|'(?!\w)", reach)) % 2 or reach.count('"') % 2:
        return False
    if literal["fence"]:
        return len(re.findall(rf"^ {{0,3}}{literal['bar']}", rest, re.MULTILINE)) % 2 == 0
    if literal[0][0] in "-/" and _QUERY.search(literal.string):
        return bool(_FRESH_ANSWER.search(rest))
    return literal[0][0] != '"' or bool(_FRESH_ANSWER.search(rest.partition("\n")[0]))


def _without_thoughts(text: str) -> str:
    if opening := _OPENING_THOUGHT.match(text):  # A thought may leave a quote or a fence open.
        text = text[opening.end() :]
    else:
        text = text[_hidden_end_of_thought(text) :]
    kept, start, thinking = [], 0, False
    for tag in re.finditer(_THOUGHT, _masked(text), re.IGNORECASE):
        if not tag[1] and not thinking:
            kept.append(text[start : tag.start()])
        elif not thinking:  # The chat template opened it, in the prompt.
            kept.clear()
        start, thinking = tag.end(), not tag[1]
    return "".join(kept) + ("" if thinking else text[start:])


def _tagged(text: str) -> Iterator[str]:
    start = None
    has_comments = ("--" in text or "/*" in text) and _QUERY.search(text)  # Prose has dashes.
    for tag in _ANSWER_TAG.finditer(_masked(text, _LITERAL if has_comments else _QUOTED)):
        if start is not None:
            held = text[start : tag.start()]
            if tag[1] or re.fullmatch(_FORMULA, held.strip()):  # Prose may mention the tag.
                yield held
        start = None if tag[1] else tag.end()
    if start is not None:  # A stop sequence takes the closing tag, or a diff's last line has it.
        yield text[start:].rstrip().removesuffix("</answer>")


def _labelled(final: bool, weak: bool) -> Callable[[str, str], Iterator[str]]:
    def find(text: str, masked: str) -> Iterator[str]:
        labels = [*_LABEL.finditer(masked)]
        ends = [label.start() for label in labels[1:]] + [len(text)]
        lines = (each for each in labels if not (each["prose"] or each["weak"]))
        last_line = max((each.start() for each in lines if ":" in each[0]), default=0)
        for label, end in zip(labels, ends, strict=False):
            if label["prose"] and not label["final"] and label.start() < last_line:
                continue  # "Check if the answer is right", on the way to "Answer:".
            if (bool(label["final"]), bool(label["weak"])) == (final, weak):
                remark = _REMARK.search(masked, label.end(), end)
                answer = text[label.end() : remark.start() if remark else end].strip()
                if label[0].count("**") == 1:
                    answer = answer.rstrip(".").removesuffix("**")
                yield answer if "\n" in answer else answer.removesuffix(".")

    return find


def _boxed(text: str, masked: str) -> Iterator[str]:
    start, depth = None, 0
    for mark in re.finditer(rf"{_BOX.pattern}|[{{}}]", masked):
        if start is None:
            start, depth = (mark.end() if mark[0][0] == "\\" else None), 1
        elif not (depth := depth + (-1 if mark[0] == "}" else 1)):
            inside = text[start : mark.start()].strip()
            yield re.sub(r"^\\(?:text\w*|mathrm) ?\{([^{}]*)\}$", r"\1", inside)
            start = None


def _fenced(text: str, masked: str) -> Iterator[str]:
    return (found["code"] for found in _LITERAL.finditer(text) if found["fence"])


def _bold(text: str, masked: str) -> Iterator[str]:
    """Bold text with a colon is a heading."""
    spans = (found for found in _BOLD.finditer(masked) if not (found[2] or found[1][-1] == ":"))
    return (text[slice(*found.span(1))] for found in spans)


def _inline_code(text: str, masked: str) -> Iterator[str]:
    return (text[slice(*found.span(2))] for found in _CODE.finditer(masked))


_KINDS = (
    _labelled(final=True, weak=False),
    _labelled(final=False, weak=False),
    _boxed,
    _fenced,
    _bold,
    _inline_code,
    _labelled(final=True, weak=True),
    _labelled(final=False, weak=True),
)


def _only(answers: list[str]) -> str | None:
    distinct = {"".join(answer.split()): answer for answer in answers if answer.strip()}
    if len(distinct) > 1:
        message = f"--answer: {len(distinct)} different answers are given; give only one"
        raise InputError(message, "several_answers", "answer")
    return next(iter(distinct.values()), None)


def _trimmed(text: str) -> str:
    """Several lines keep their last space and line break, which are part of a diff."""
    return text.lstrip().rstrip("\r\n") + "\n" if "\n" in text.strip() else text.strip()
