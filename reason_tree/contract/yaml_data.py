"""Plain data from YAML 1.2, built from the parser's events in one pass.

A loader would take two: it cannot bound what aliases expand to, and it drops the spelling and the
place of each value, which show where YAML reads something other than what was meant.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.nodes import ScalarNode

from reason_tree.contract.errors import InputError
from reason_tree.contract.limits import MAX_BYTES, MAX_NESTING, MAX_VALUES
from reason_tree.contract.spelling import as_spelt
from reason_tree.contract.yaml_pitfalls import Pitfalls, likely_fix

LONG_TEXT = 50_000
"""From this length on libyaml parses. It is 25 times as fast."""

_RARE = re.compile(r"^%|:[,\]}]|\\u[dD][89abAB]|(^|\s)&[\w-]*[^\s\w&-]|[\x85\u2028\u2029]", re.M)
"""What libyaml would refuse or overlook: a directive, `{key:}`, half a character, an odd anchor."""

_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {f"{_TAG}{name}" for name in ("str", "timestamp", "value", "merge")}
_COLLECTIONS: dict[str | None, Callable[[Any], Any]] = {
    **dict.fromkeys([None, f"{_TAG}map", f"{_TAG}seq"], lambda items: items),
    f"{_TAG}set": list,
    f"{_TAG}omap": lambda pairs: {key: pair[key] for pair in pairs for key in pair},
}
_TOO_LARGE = (
    f"past the limit of {MAX_NESTING} levels, {MAX_VALUES:,} values or {MAX_BYTES:,} characters, "
    "with aliases written out"
)
_MERGE, _NO_KEY = object(), object()


class _Size(NamedTuple):
    values: int
    characters: int
    levels: int


@dataclass(slots=True)
class _Open:
    """A list or mapping whose end has not been read yet."""

    items: Any
    start: Any
    before: _Size
    key: Any = _NO_KEY


def load(text: str, where: str, warn: Callable[[str], None]) -> Any:
    loader = _Loader(text, where, warn)
    try:
        return loader.document()
    except InputError:
        raise
    except Exception as error:  # On a bad tag or directive, the parsers raise almost anything.
        said = vars(error)
        if mark := said.get("problem_mark") or said.get("context_mark"):
            what = said["problem"] or said["context"]
            if "nesting depth" in what:  # libyaml reads ahead, and may meet its own limit first.
                raise loader.error(mark, _TOO_LARGE, "too_large") from None
            raise loader.error(mark, f"{what}. {likely_fix(text, mark.line + 1)}.") from None
        raise InputError(f"{where}: not YAML or JSON: {error}") from None


class _Loader:
    def __init__(self, text: str, where: str, warn: Callable[[str], None]) -> None:
        self.text, self.where = text, where
        self.pitfalls = Pitfalls(text, where, warn)
        self.yaml = YAML(typ="safe", pure=True)
        self.typed = lru_cache(maxsize=4096)(self._typed)
        self.anchors: dict[str, tuple[Any, _Size]] = {}
        self.enclosing: list[_Open] = []
        self.documents: list[Any] = []
        self.values = self.characters = self.deepest = 0
        """The size so far, as if aliases were written out: validating and saving walk them so."""

    def document(self) -> Any:
        handlers = {
            "ScalarEvent": self._scalar,
            "AliasEvent": self._alias,
            "SequenceStartEvent": lambda event: self._open(event, []),
            "MappingStartEvent": lambda event: self._open(event, {}),
            "SequenceEndEvent": self._close,
            "MappingEndEvent": self._close,
        }
        for event in self._events():
            if handler := handlers.get(type(event).__name__):
                handler(event)
        return self.documents[0] if self.documents else None

    def error(self, mark: Any, message: str, code: str = "bad_input") -> InputError:
        return InputError(f"{self.where}, line {mark.line + 1}: {message}", code, row=mark.line + 1)

    def _events(self) -> Any:
        if len(self.text) < LONG_TEXT or _RARE.search(self.text):
            return self.yaml.parse(self.text)
        import yaml

        return yaml.parse(self.text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))

    def _scalar(self, event: Any) -> None:
        value, size = event.value, _Size(1, len(event.value), 0)
        self._count(event, size)
        self.pitfalls.inspect(event)
        if not value.isascii():  # JSON may write one character, such as an emoji, as two halves.
            value = value.encode("utf-16", "surrogatepass").decode("utf-16")
        if self._expects_key():  # A key is a name: 3.10 is not 3.1.
            value = _MERGE if value == "<<" and not event.style else value
        elif event.tag or not event.style:
            try:
                value = self.typed(value, event.tag)
            except Exception:
                message = f"{value!r:.40} cannot be read as {event.tag or 'a number'}; quote it"
                raise self.error(event.start_mark, message) from None
        self._add(value, event, size)

    def _typed(self, text: str, tag: str | None) -> Any:
        if not tag and text.isascii() and text.isdigit() and text[0] != "0":
            return int(text)  # The commonest case, at a fraction of the cost.
        tag = tag or str(self.yaml.resolver.resolve(ScalarNode, text, (True, False)))
        if tag in _TEXT_TAGS:
            return text
        constructor = self.yaml.constructor
        return as_spelt(
            constructor.yaml_constructors[tag](constructor, ScalarNode(tag, text)), text
        )

    def _alias(self, event: Any) -> None:
        if event.anchor not in self.anchors:
            message = f"no anchor is named {event.anchor!r}. Quote a value that starts with *"
            raise self.error(event.start_mark, message)
        value, size = self.anchors[event.anchor]
        self._count(event, size)
        self._add(str(value) if self._expects_key() and not size.levels else value, event, size)

    def _open(self, event: Any, items: Any) -> None:
        if event.tag not in _COLLECTIONS:
            message = f"YAML takes {event.tag} for a tag. Quote a value that starts with !"
            raise self.error(event.start_mark, message)
        if event.anchor:  # An alias inside its own anchor never ends.
            self.anchors[event.anchor] = None, _Size(MAX_VALUES, 0, 0)
        before = _Size(self.values, self.characters, self.deepest)
        self.enclosing.append(_Open(items, event, before))
        self.deepest = 0
        self._count(event, _Size(1, 0, 0))

    def _close(self, event: Any) -> None:
        ended = self.enclosing.pop()
        values, characters, deepest = ended.before
        levels = self.deepest - len(self.enclosing)
        size = _Size(self.values - values, self.characters - characters, levels)
        self.deepest = max(self.deepest, deepest)
        own = ended.items
        if isinstance(own, dict) and _MERGE in own:
            own = self._merged(own.pop(_MERGE), ended.start) | own
        self._add(_COLLECTIONS[ended.start.tag](own), ended.start, size)

    def _merged(self, sources: Any, event: Any) -> dict[str, Any]:
        """Of several mappings, the first has the last word."""
        listed = sources if isinstance(sources, list) else [sources]
        if not all(isinstance(source, dict) for source in listed):
            raise self.error(event.start_mark, "`<<` takes a mapping, or a list of them")
        return {key: value for source in reversed(listed) for key, value in source.items()}

    def _expects_key(self) -> bool:
        parent = self.enclosing[-1] if self.enclosing else None
        return parent is not None and parent.key is _NO_KEY and isinstance(parent.items, dict)

    def _add(self, value: Any, event: Any, size: _Size) -> None:
        if event.anchor:
            self.anchors[event.anchor] = value, size
        if not self.enclosing:
            if self.documents:
                raise self.error(event.start_mark, "a second document starts here; keep only one")
            self.documents.append(value)
        elif self._expects_key():
            self.enclosing[-1].key = self._key(value, event)
        elif isinstance((parent := self.enclosing[-1]).items, dict):
            parent.items[parent.key], parent.key = value, _NO_KEY
        else:
            parent.items.append(value)

    def _key(self, key: Any, event: Any) -> Any:
        if isinstance(key, list) and not any(isinstance(part, list | dict) for part in key):
            key = tuple(key)
        if isinstance(key, list | dict):
            raise self.error(event.start_mark, "a key must be a name. Quote it")
        if key in self.enclosing[-1].items:
            name = "<<" if key is _MERGE else key
            raise self.error(event.start_mark, f"found duplicate key {name!r:.60}. Give it once")
        return key

    def _count(self, event: Any, size: _Size) -> None:
        self.values += size.values
        self.characters += size.characters
        self.deepest = max(self.deepest, len(self.enclosing) + size.levels)
        if self.deepest > MAX_NESTING or self.values > MAX_VALUES or self.characters > MAX_BYTES:
            raise self.error(event.start_mark, _TOO_LARGE, "too_large")
