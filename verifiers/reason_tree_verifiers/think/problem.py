"""An open question, and the user's own command that checks an answer."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PrivateAttr, StringConstraints, ValidationInfo, model_validator

from reason_tree.contract import File, Problem
from reason_tree_verifiers.shared.sandbox.shell import Command, Shell

MAX_TEXT = 200_000

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]


class Question(Problem):
    question: Words
    step: Words | None = None
    criteria: Words | None = None
    check: Command | None = None
    shell: Shell | None = None
    """What runs the check. Without it, /bin/sh."""
    files: list[File] = Field(default=[], max_length=100)
    """What the check depends on. `verify` runs it again only if these are unchanged."""
    _folder: Path = PrivateAttr(default=Path())

    @model_validator(mode="after")
    def _note_folder(self, info: ValidationInfo) -> Self:
        self._folder = Path(info.context.get("root", ".") if info.context else ".")
        return self

    @property
    def folder(self) -> Path:
        """Where the check runs."""
        return self._folder
