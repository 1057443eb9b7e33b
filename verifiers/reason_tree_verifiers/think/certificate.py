"""An answer. It needs no evidence, since the verifier runs the check itself."""

from pydantic import Field

from reason_tree.contract import Record
from reason_tree_verifiers.think.problem import MAX_TEXT


class Answer(Record, strict=True):
    text: str = Field(max_length=MAX_TEXT)


class Certificate(Record):
    pass
