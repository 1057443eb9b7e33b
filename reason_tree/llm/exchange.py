"""One request and what came of it, in the same form from a server and from a recording."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

from reason_tree.contract import Record

FRAMING_TOKENS = 128
"""Allowed for what a server wraps around a prompt."""


@dataclass(frozen=True)
class Request:
    prompt: str
    system: str
    schema: dict[str, Any]
    temperature: float | None
    max_tokens: int

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()

    @property
    def most_input_tokens(self) -> int:
        """No tokenizer makes more than a token of a byte."""
        text = self.prompt + self.system + json.dumps(self.schema)
        return len(text.encode(errors="replace")) + FRAMING_TOKENS


class Reply(Record):
    text: str = ""
    error: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
