"""Expressions as people and models write them, respelt in the verifier's plain ASCII."""

import re

from reason_tree.contract import Candidate, InputError, Run
from reason_tree_adapters.arithmetic.hands import warn_if_countdown
from reason_tree_verifiers.arithmetic.certificate import MAX_LENGTH, Answer, Evaluation
from reason_tree_verifiers.arithmetic.problem import Hand

_LABEL = re.compile(r"^(final\s+)?(answer|solution)\s*(is\b)?[\s:*]*", re.IGNORECASE)
_MARKUP = re.compile(r"</?answer>|\\left|\\right|\\[,; !]|[$`]|\*\*(?= ?=)|(?<==) ?\*\*")
_WRAPPED = re.compile(
    r"(^|=) ?(?:\\[(\[]((?:(?!\\[()\[\]]).)*)\\[)\]]|\\boxed ?\{([^{}]*)\})[ .]*(?==|$)"
)
"""LaTeX around a whole side. Anywhere else it groups, and cannot just be dropped."""
_SPELLINGS = {
    r"\\times|\\cdot|[×xX·⋅∗✕✖]": "*",
    r"\\div|[÷:∕⁄]": "/",
    "[−–—]": "-",
    r"\\?[(\[{]": "(",
    r"\\?[)\]}]": ")",
}
_TWO_WAYS = {
    r"[\d)]\s*(÷|:|\\div)\s*\d+[/∕⁄]\d|/\s*\d+⁄\d": "a ÷ b/c",
    r"\d\s*\\[dt]?frac": "a number before a fraction",
}
_FRACTION = re.compile(r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}")


def tidy(text: str) -> str:
    """The same expression in ASCII, without its label, Markdown or LaTeX."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is longer than the limit of {MAX_LENGTH} characters")
    for pattern, form in _TWO_WAYS.items():
        if re.search(pattern, text):
            raise ValueError(f"{form} can be read two ways; write each operator and bracket")
    text = " ".join(_MARKUP.sub(" ", _LABEL.sub("", text.strip("* \r\n"))).split())
    while _FRACTION.search(text):
        text = _FRACTION.sub(r"((\1)/(\2))", text)
    while _WRAPPED.search(text):
        text = _WRAPPED.sub(r"\1 \2\3 ", text).strip()
    for spellings, plain in _SPELLINGS.items():
        text = re.sub(spellings, plain, text)
    return " ".join(text.split()).removesuffix(".").strip()


def read_answer(run: Run[Hand], text: str) -> Candidate:
    try:
        used = Evaluation(plain := tidy(text)).numbers
    except ValueError as error:
        message = f"--answer: {error}. An answer is one expression, such as (1 + 2) * 8"
        raise InputError(message, field="answer") from None
    if len(used) < len(run.problem.numbers):
        warn_if_countdown(run)
    if plain.split() != text.split():
        run.details["read_as"] = {text: plain}
    target = run.problem.target  # `= 24` only repeats the question.
    expression = re.sub(rf"^{target} ?= ?| ?= ?{target}$", "", plain, count=1)
    return Candidate(Answer(expression=expression), {})
