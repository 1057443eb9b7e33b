"""One result as one offline page.

The verdict is plain markup, escaped here. The tree and the pictures travel as JSON, and the script
sets them as text. A content security policy allows that one script, one style sheet, and no more.
"""

import json
import math
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from reason_tree.contract import Bars, Domain, Picture, Result, Text, TreeNode
from reason_tree.trust.wording import brief, heading, printable, quoted
from reason_tree.view.html import sections
from reason_tree.view.text import answer_of, key_of, pictures_of

MAX_NODES = 10_000
MAX_PICTURE_BYTES = 32_000_000
_LEFT_OUT = Text("Left out, to keep the page small.")


def page(result: Result, domain: Domain[Any] | None) -> str:
    style = _asset("page.css") + _asset("tree.css") + _asset("pictures.css")
    script = "".join(_asset(f"{name}.js") for name in ("pictures", "clock", "bars", "tree", "page"))
    said = answer_of(result) or result.claim or result.domain
    return Template(_asset("page.html")).substitute(
        title=escape(brief(f"{heading(result)}: {said}", 100)),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        verdict=sections.verdict(result),
        budget=sections.budget(result),
        narration=sections.narration(result),
        checking=sections.checking(result),
        version=sections.text(result.version),
        view=_inert(json.dumps(_view(result, domain), ensure_ascii=False, separators=(",", ":"))),
        result=_inert(result.model_dump_json()),
    )


def _view(result: Result, domain: Domain[Any] | None) -> dict[str, Any]:
    store = _PictureStore()
    top = store.add(pictures_of(result, domain))
    nodes = []
    for node in result.tree[:MAX_NODES]:
        full = store.size > MAX_PICTURE_BYTES
        pictures = [_LEFT_OUT] if full else _node_pictures(result, domain, node)
        shown = node.model_dump(exclude={"id", "state"}) | {"pictures": store.add(pictures)}
        nodes.append(_plain(shown | {"action": quoted(node.action), "note": quoted(node.note)}))
    return {
        "outcome": result.outcome,
        "label": result.label,
        "top": top,
        "nodes": nodes,
        "omitted": len(result.tree) - len(nodes),
        "pictures": [json.loads(picture) for picture in store.places],
    }


def _node_pictures(result: Result, domain: Domain[Any] | None, node: TreeNode) -> Sequence[Picture]:
    if node.state is None or (domain and domain.picture):
        return pictures_of(result, domain, node)
    state = node.state
    shown = state if isinstance(state, str) else json.dumps(state, ensure_ascii=False, indent=2)
    return [Text(shown, "State", "code")]


class _PictureStore:
    """Each distinct picture once, since many nodes show the same."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}
        self.size = 0

    def add(self, pictures: Sequence[Picture]) -> list[int]:
        indexes = []
        for picture in pictures:
            drawn = json.dumps(_fields(picture) | {"shape": type(picture).__name__})
            self.size += len(drawn) * (drawn not in self.places)
            indexes.append(self.places.setdefault(drawn, len(self.places)))
        return indexes


def _fields(picture: Picture) -> dict[str, Any]:
    """A picture of the wrong data is left for the script, which says that it cannot be drawn."""
    fields: dict[str, Any] = _plain(picture._asdict() if isinstance(picture, Picture) else {})
    with suppress(TypeError, ValueError, AttributeError):
        fields["title"] = quoted(fields.get("title", ""))
        if isinstance(picture, Bars):
            fields["key"] = _plain(key_of(picture))
        elif isinstance(picture, Text) and (picture.file or picture.kind == "diff"):
            fields["file"] = fields["file"] or "fix.patch"
            if fields["text"] != picture.text:
                fields["exact"] = picture.text.encode(errors="backslashreplace").decode()
    return fields


def _plain(value: Any) -> Any:
    """JSON data with no control codes or direction overrides."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return printable(str(value))


def _inert(data: str) -> str:
    """JSON that cannot close the element that holds it."""
    return data.replace("<", "\\u003c")


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _hash(source: str) -> str:
    return b64encode(sha256(source.encode()).digest()).decode()
