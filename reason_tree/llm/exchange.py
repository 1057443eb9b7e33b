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
    seed: int | None = None
    only_try: bool = False
    """Whether it is sent once, whatever comes back."""

    @property
    def digest(self) -> str:
        """Recordings are keyed by this, so a field that is not set must leave it as it was."""
        fields = asdict(self)
        del fields["only_try"]
        if self.seed is None:
            del fields["seed"]
        return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()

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
    retry_after: float | None = None
    """With an error that another try may get past: the least seconds to wait."""
    warnings: list[str] = []
