"""Read INPUT: the problem itself, a path, or `-`; and YAML 1.2 or JSON into a model."""

import json
import math
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from reason_tree.contract.errors import InputError, invalid

M = TypeVar("M", bound=BaseModel)

MAX_BYTES = 16_000_000
MAX_YAML_CHARACTERS = 1_000_000
"""YAML is read a hundred times slower than JSON."""
MAX_NESTING = 64
MAX_VALUES = 1_000_000

_TAG = "tag:yaml.org,2002:"
_NESTED = (dict, list, tuple)
_COMMON_MISTAKES = {
    "```": "Remove the Markdown fence on line {}",
    r"\s*//": "Remove the // comment on line {}",
    " *\t": "Indent line {} with spaces, not tabs",
    "( *|.*:)\xa0": "Line {} has a no-break space; type a plain one",
}


def read_text(source: str | Path) -> str:
    """The UTF-8 text of a file, or of standard input for `-`."""
    try:
        if source == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with open(source, "rb") as stream:
                data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{source}: larger than the limit of {MAX_BYTES:,} bytes", "too_large")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}", "unreadable") from None
    except UnicodeDecodeError as error:
        message = f"{source}: byte {error.start} is not UTF-8; save the file as UTF-8"
        raise InputError(message, "unreadable") from None


def parse_json(data: str | bytes) -> Any:
    """JSON that every reader takes alike, or a `ValueError`: no key twice, no NaN or infinity."""

    def distinct(pairs: list[tuple[str, Any]]) -> None:
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r:.60} is given twice in one object")
            seen.add(key)

    def finite(number: str) -> None:
        if not math.isfinite(float(number)):
            raise ValueError(f"{number:.30} is not a finite number")

    # Only `json` can report a repeated key. pydantic also refuses deep nests and lone surrogates.
    with suppress(RecursionError):
        json.loads(data, object_pairs_hook=distinct, parse_float=finite, parse_constant=finite)
    return from_json(data)


def nests_too_deep(*values: Any) -> bool:
    level = list(values)
    for _ in range(MAX_NESTING):
        level = [
            item
            for value in level
            if isinstance(value, _NESTED)
            for item in (value.values() if isinstance(value, dict) else value)
            if isinstance(item, _NESTED)
        ]
    return bool(level)


def parse_yaml(text: str, where: str) -> Any:
    """Plain data from YAML 1.2 or JSON. Keys, dates and times stay text, for the domain to read."""
    try:
        data = parse_json(text)
    except ValueError as error:
        if len(text) <= MAX_YAML_CHARACTERS:
            return _parse_as_yaml(text, where)
        raise InputError(
            f"{where}: past the limit of {MAX_YAML_CHARACTERS:,} characters for YAML, and not "
            f"JSON ({error}). Save it as JSON",
            "too_large",
        ) from None
    if nests_too_deep(data):
        raise InputError(f"{where}: past the limit of {MAX_NESTING} levels", "too_large")
    return data


def _parse_as_yaml(text: str, where: str) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.nodes import ScalarNode

    class AsWritten(SafeConstructor):
        def construct_text(self, node: Any) -> str:
            """JSON may write one character, such as an emoji, as two escaped halves."""
            halves: str = self.construct_scalar(node)
            return halves.encode("utf-16", "surrogatepass").decode("utf-16")

        def flatten_mapping(self, node: Any) -> None:
            """A key is a name: 3.10 is not 3.1."""
            for index, (key, value) in enumerate(node.value):
                if isinstance(key, ScalarNode) and key.tag != f"{_TAG}merge":
                    name = ScalarNode(f"{_TAG}str", key.value, key.start_mark, key.end_mark)
                    node.value[index] = name, value
            super().flatten_mapping(node)

    for kind in ("str", "timestamp", "value"):
        AsWritten.add_constructor(f"{_TAG}{kind}", AsWritten.construct_text)
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = AsWritten
    yaml.composer.warn_double_anchors = False
    try:
        _refuse_excess(yaml.parse(text), where)
        return yaml.load(text)
    except InputError:
        raise
    except Exception as error:  # On a bad tag or directive, the parser raises almost anything.
        if isinstance(error, MarkedYAMLError) and (
            mark := error.problem_mark or error.context_mark
        ):
            what, line = error.problem or error.context, mark.line + 1
            message = f"{where}, line {line}: {what}. {_mending(text, line)}."
            raise InputError(message, row=line) from None
        raise InputError(f"{where}: not YAML or JSON: {error}") from None


def _mending(text: str, line: int) -> str:
    """The parser seldom names these causes, and may trip only on a later line."""
    for number, words in reversed([*enumerate(text.split("\n", line)[:line], 1)][-5:]):
        for pattern, fix in _COMMON_MISTAKES.items():
            if re.match(pattern, words):
                return fix.format(number)
    return "Mend the YAML or JSON there"


def _refuse_excess(events: Any, where: str) -> None:
    """Measure as if aliases were written out, since validating and saving will walk them so."""
    from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent

    anchors: dict[str | None, tuple[int, int, int]] = {}
    """The values, characters and levels that each stands for."""
    enclosing: list[tuple[str | None, int, int, int]] = []
    values = characters = deepest = 0
    for event in events:
        if isinstance(event, CollectionEndEvent):
            anchor, values_before, characters_before, deepest_before = enclosing.pop()
            levels = deepest - len(enclosing)
            anchors[anchor] = values - values_before, characters - characters_before, levels
            deepest = max(deepest, deepest_before)
            continue
        size = 1, len(getattr(event, "value", "")), 0
        if isinstance(event, AliasEvent):
            size = anchors.get(event.anchor, size)
        elif isinstance(event, CollectionStartEvent):
            enclosing.append((event.anchor, values, characters, deepest))
            anchors[event.anchor] = MAX_VALUES, 0, 0  # An alias inside its own anchor never ends.
            deepest = 0
        else:
            anchors[getattr(event, "anchor", None)] = size
        values, characters = values + size[0], characters + size[1]
        deepest = max(deepest, len(enclosing) + size[2])
        if deepest > MAX_NESTING or values > MAX_VALUES or characters > MAX_BYTES:
            raise InputError(
                f"{where}, line {event.start_mark.line + 1}: past the limit of {MAX_NESTING} "
                f"levels, {MAX_VALUES:,} values or {MAX_BYTES:,} characters, with aliases "
                "written out",
                "too_large",
            )


def validate(model: type[M], data: Any, *, root: Path = Path(), where: str = "") -> M:
    """Build a model, or raise `InputError`. Outside files are looked for under `root`."""
    try:
        return model.model_validate(data, context={"root": root})
    except ValidationError as error:
        raise invalid(error, where) from None


def read_problem(model: type[M], source: str | None, **overrides: Any) -> M:
    """A problem from a YAML or JSON file, `-`, or inline text, with `overrides` laid over it."""
    if source is None:
        return validate(model, overrides, where="no INPUT was given")
    if not os.path.exists(source) and (source.lstrip().startswith("{") or ": " in source):
        text, where, root = source, "INPUT", Path()
    else:
        text, where, root = read_text(source), source, Path(source).parent
    data = parse_yaml(text, where)
    if not isinstance(data, dict):
        keys = ", ".join(field.alias or name for name, field in model.model_fields.items())
        raise InputError(f"{where}: expected lines of `key: value`, with the keys {keys}")
    return validate(model, data | overrides, root=root, where=where)
