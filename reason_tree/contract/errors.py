"""The errors that a user can mend."""

from collections.abc import Iterable

from pydantic import ValidationError

from reason_tree.contract.complaints import complaint, place_of


class InputError(Exception):
    """Bad input or usage. The message names the file, the place and the fix."""

    message: str
    code: str
    field: str | None
    row: int | None

    def __init__(
        self,
        message: str,
        code: str = "bad_input",
        field: str | None = None,
        row: int | None = None,
    ) -> None:
        super().__init__(message, code, field, row)
        self.message, self.code, self.field, self.row = message, code, field, row

    def __str__(self) -> str:
        return self.message


def invalid(error: ValidationError, where: str = "", row: int | None = None) -> InputError:
    """Word pydantic's first complaint. `where` names the file or row that it is about."""
    # A misspelt key also makes the right one missing; the misspelling is the cause.
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    field = place_of(first)
    others = [each for each in error.errors() if place_of(each) == field]
    message = ": ".join(filter(None, [where, field, complaint(first, others)]))
    if where and first["type"] != "value_error" and int in map(type, first["loc"]):
        message += " (lists are counted from 0)"
    past_limit = first["type"] in ("too_large", "too_long", "string_too_long")
    return InputError(message, "too_large" if past_limit else "bad_input", field or None, row)


def require_extra(extra: str, *modules: str, by: str, package: str = "reason-tree") -> None:
    """Refuse, naming the install command, unless these modules are there. None is imported."""
    from importlib.util import find_spec

    if not all(map(find_spec, modules)):
        raise InputError(
            f'{by} needs the extra `{extra}`: run pip install "{package}[{extra}]", '
            f'or pip install ".[{extra}]" in the checkout',
            "missing_extra",
        )


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, with its leading space; empty if nothing is close."""
    from difflib import get_close_matches

    spelling = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), spelling, n=1)
    return f" Did you mean {spelling[close[0]]!r}?" if close else ""
