"""Parsers whose flags come from pydantic models. Values stay text until the model reads them."""

import argparse
from collections.abc import Container, Sequence
from typing import Any, Literal, NoReturn, TypeVar, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from reason_tree.cli import COMMANDS, HelpShown
from reason_tree.contract import InputError, did_you_mean, validate
from reason_tree.contract.problem import plain_type
from reason_tree.contract.writing import writing

M = TypeVar("M", bound=BaseModel)

_METAVARS = {"int": "N", "float": "NUMBER", "Path": "PATH"}


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, usage: str, description: str = "") -> None:
        super().__init__(
            prog=f"reason-tree {command}",
            usage=f"reason-tree {command} {usage}",
            description=(description or COMMANDS[command.split()[0]][1]).replace("%", "%%"),
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
        )
        self.add_argument("words", nargs="*", default=[], help=argparse.SUPPRESS)
        self.add_argument("--json", action="store_true", default=False, help="Print JSON.")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`", "usage")

    def print_help(self, file: Any = None) -> None:
        with writing("standard output"):  # argparse would hide a closed pipe.
            print(self.format_help(), end="", flush=True)

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        raise HelpShown

    def add_model(
        self, model: type[BaseModel], title: str, prefix: str = "", without: Container[str] = ()
    ) -> None:
        """With a prefix, these flags are listed first, and one that is taken gets the prefix."""
        group = self.add_argument_group(title)
        if prefix:
            self._action_groups.insert(2, self._action_groups.pop())
        for name, field in model.model_fields.items():
            if name in without:
                continue
            kind = plain_type(field.annotation)
            flags = [_flag(name, field)] + ["-o"] * (name == "output" and not prefix)
            if prefix and flags[0] in self._option_string_actions:
                flags = [f"--{prefix}{flags[0][1:]}"]
            repeats = get_origin(kind) in (list, tuple, set, frozenset, Sequence)
            described = {"dest": f"{id(model)}.{name}", "help": _help(field, repeats)}
            if kind is bool:
                action = argparse.BooleanOptionalAction if field.default is True else "store_true"
                group.add_argument(*flags, action=action, **described)  # type: ignore[arg-type]
                continue
            marks = field.json_schema_extra
            named = str(marks.get("metavar", "")) if isinstance(marks, dict) else ""
            group.add_argument(
                *flags,
                action="append" if repeats else "store",
                metavar=named or _metavar(plain_type(get_args(kind)[0]) if repeats else kind),
                **described,  # type: ignore[arg-type]
            )

    def read(self, arguments: list[str]) -> argparse.Namespace:
        parsed, unknown = self.parse_known_intermixed_args(self._bound(arguments))
        if unknown:
            flag = unknown[0].partition("=")[0]
            hint = did_you_mean(flag, self._option_string_actions)
            raise InputError(f"unknown option {flag}.{hint} See `{self.prog} --help`", "usage")
        return parsed

    def _bound(self, arguments: list[str]) -> list[str]:
        """Join flags to their values, so that `--answer -1+25` is not taken for two flags."""
        known = self._option_string_actions
        bound: list[str] = []
        for argument in arguments:
            last = known.get(bound[-1]) if bound else None
            if last and last.nargs is None and argument[:1] == "-" and argument not in known:
                bound[-1] += f"={argument}"
            else:
                bound.append(argument)
        return bound


def given(model: type[BaseModel], parsed: argparse.Namespace) -> dict[str, Any]:
    prefix = f"{id(model)}."
    return {
        name.removeprefix(prefix): value
        for name, value in vars(parsed).items()
        if name.startswith(prefix)
    }


def build(model: type[M], parsed: argparse.Namespace) -> M:
    """The model, with any complaint worded in terms of its flag."""
    try:
        return validate(model, given(model, parsed))
    except InputError as error:
        for name, field in model.model_fields.items():
            if error.field and error.field.split(".")[0] in (name, field.alias):
                complaint = error.message.removeprefix(f"{error.field}: ")
                raise InputError(f"{_flag(name, field)}: {complaint}", "usage", name) from None
        raise


def _flag(name: str, field: FieldInfo) -> str:
    return "--" + (field.alias or name).replace("_", "-")


def _help(field: FieldInfo, repeats: bool) -> str:
    text = field.description or ""
    if repeats and "repeat" not in text.lower():
        text += " May repeat."
    if type(field.default) in (int, float, str) and field.default != "":
        text += f" Default: {str(field.default).removesuffix('.0')}."
    return text.replace("%", "%%")


def _metavar(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return "|".join(map(str, get_args(kind)))
    return _METAVARS.get(getattr(kind, "__name__", ""), "TEXT")
