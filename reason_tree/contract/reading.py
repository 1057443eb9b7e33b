"""Read INPUT: the problem itself, a path, or `-`; and YAML 1.2 or JSON into a model."""

import os
import sys
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from reason_tree.contract.errors import InputError

M = TypeVar("M", bound=BaseModel)

MAX_BYTES = 16_000_000
MAX_NESTING = 64
MAX_VALUES = 1_000_000

_TAG = "tag:yaml.org,2002:"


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


def parse_yaml(text: str, where: str) -> Any:
    """Plain data from YAML 1.2 or JSON. Keys, dates and times stay text, for the domain to read."""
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
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        message = f"{where}, line {line}: {error.problem}. Mend the YAML or JSON there."
        raise InputError(message, row=line) from None
    except Exception as error:  # On a bad tag or directive, the parser raises almost anything.
        raise InputError(f"{where}: not YAML or JSON: {error}") from None


def _refuse_excess(events: Any, where: str) -> None:
    """Count values as if aliases were written out, since validation will walk them so."""
    from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent

    sizes: dict[str | None, int] = {}
    enclosing: list[tuple[str | None, int]] = []
    values = 0
    for event in events:
        values += sizes.get(event.anchor, 1) if isinstance(event, AliasEvent) else 1
        if isinstance(event, CollectionStartEvent):
            enclosing.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # An alias inside its own anchor never ends.
        elif isinstance(event, CollectionEndEvent):
            anchor, before = enclosing.pop()
            sizes[anchor] = values - before
        if len(enclosing) > MAX_NESTING or values > MAX_VALUES:
            raise InputError(
                f"{where}, line {event.start_mark.line + 1}: past the limit of {MAX_NESTING} "
                f"levels or {MAX_VALUES:,} values, aliases counted in full",
                "too_large",
            )


def validate(model: type[M], data: Any, *, root: Path = Path(), where: str = "") -> M:
    """Build a model, or raise `InputError`. Outside files are looked for under `root`."""
    try:
        return model.model_validate(data, context={"root": root})
    except ValidationError as error:
        raise InputError.invalid(error, where) from None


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
