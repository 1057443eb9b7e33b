"""pydantic's complaints in plain words: what a value must be, and what it is."""

import re
from typing import Any, get_args

from pydantic_core import ErrorDetails
from pydantic_core.core_schema import ErrorType

_KINDS = {
    "int": "a whole number",
    "float|decimal|finite|fraction": "a number",
    "bool": "true or false",
    "string_type|bytes_type|path_type": "text",
    "list|tuple|set_type|frozen_set|iterable": "a list",
    "dict|mapping|model|dataclass": "lines of `key: value`",
    "datetime": "a date and time, such as 2027-03-10T15:00",
    "date": "a date, such as 2027-03-10",
    "time_delta": "a length of time",
    "time_": "a time of day, such as 15:00",
    "url": "a web address",
    "none_required": "left out",
}
_LIMITS = {
    "greater_than": "more than {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "less than {lt}",
    "less_than_equal": "at most {le}",
    "multiple_of": "a multiple of {multiple_of}",
    "literal_error": "{expected}",
    "enum": "{expected}",
    "union_tag_invalid": "one of the kinds {expected_tags}",
    "string_pattern_mismatch": "text of the form {pattern}",
    "int_parsing_size": "a smaller number",
}
_SENTENCES = {
    "missing": "this is missing; add it",
    "extra_forbidden": "this key is unknown; remove it",
    "union_tag_not_found": "the key {discriminator} is missing; add it",
    "too_short": "must have at least {min_length}, and has {actual_length}",
    "too_long": "must have at most {max_length} items",
    "string_too_short": "must have at least {min_length} characters",
    "string_too_long": "must have at most {max_length} characters",
    "string_unicode": "must be valid Unicode text",
    "json_invalid": "not JSON: {error}",
}
# pydantic names each alternative of a union as if it were a key.
_ALTERNATIVE = re.compile(r"[a-z-]+\[.*\]|(constrained-)?(int|float|str|bool)|\[key\]")


def place_of(error: ErrorDetails) -> str:
    keys = error["loc"]
    return ".".join(
        str(key) for at, key in enumerate(keys) if not (at and _ALTERNATIVE.fullmatch(str(key)))
    )


def complaint(error: ErrorDetails, others: list[ErrorDetails]) -> str:
    """`others` are about the same place: what else the value could have been."""
    if error["type"].endswith("too_short") and not error["input"]:
        return "must not be empty"
    if sentence := _SENTENCES.get(error["type"]):
        return sentence.format_map(_context(error))
    if _wanted(error):
        wanted = dict.fromkeys(filter(None, map(_wanted, [error, *others])))
        given = _context(error).get("tag", error["input"])
        return f"must be {' or '.join(wanted)}, not {_described(given)}"
    ours = re.sub(r"^(Value error|Assertion failed), ", "", error["msg"])
    return re.sub(r"^(Input|Keys|Data) should", "must", ours)


def _wanted(error: ErrorDetails) -> str | None:
    if limit := _LIMITS.get(error["type"]):
        return limit.format_map(_context(error))
    if error["type"] not in (*get_args(ErrorType), "path_type"):
        return None  # A validator's own error, in its own words.
    kinds = (words for kind, words in _KINDS.items() if re.match(kind, error["type"]))
    return next(kinds, None)


def _context(error: ErrorDetails) -> dict[str, Any]:
    return {
        name: f"{value:,}".removesuffix(".0") if isinstance(value, int | float) else value
        for name, value in error.get("ctx", {}).items()
    }


def _described(value: Any) -> str:
    """Only a short word is quoted: an address or a key given in the wrong place may be secret."""
    match value:
        case None | "":
            return "empty"
        case bool():
            return str(value).lower()
        case int() | float():
            return "a value that large" if abs(value) > 1e15 else str(value)
        case str() if re.fullmatch(r"-?[\d.]{1,20}", value):
            return value
        case str():
            return repr(value) if len(value) <= 24 and "/" not in value else "this text"
        case dict():
            return "lines of `key: value`"
        case list() | tuple():
            return "a list"
    return f"a {type(value).__name__}"
