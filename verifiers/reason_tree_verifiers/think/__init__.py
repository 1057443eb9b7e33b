"""An open question, and the user's own command as its judge. The claim is only what that said."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, StringConstraints, ValidationInfo, model_validator

from reason_tree.contract import (
    CouldNotRun,
    File,
    Problem,
    Record,
    Refuted,
    Rejected,
    Solved,
    Verdict,
    Verifier,
)
from reason_tree_verifiers.think.command import run

MAX_TEXT = 200_000
QUOTED = 200

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]


class Question(Problem):
    question: Words
    step: Words | None = None
    criteria: Words | None = None
    check: Words | None = None
    files: list[File] = Field(default=[], max_length=100)
    """What the check depends on. `verify` runs it again only if these are unchanged."""
    _folder: Path = PrivateAttr(default=Path())

    @model_validator(mode="after")
    def _note_folder(self, info: ValidationInfo) -> Self:
        self._folder = Path((info.context or {}).get("root", "."))
        return self

    @property
    def folder(self) -> Path:
        """Where the check runs."""
        return self._folder


class Answer(Record, strict=True):
    text: str = Field(max_length=MAX_TEXT)


async def verify(problem: Question, answer: Any, certificate: Any) -> Verdict:
    text = Answer.model_validate(answer).text
    if certificate != {}:
        return Rejected("the certificate must be empty: the check is run afresh")
    if problem.check is None:
        return Rejected("the question has no check, so nothing can verify an answer")
    status, output = await run(problem.check, problem.folder, text)
    command, details = f"`{problem.check}`", {"check_output": output}
    if status == 0:
        return Solved(f"The command {command} accepts the answer {_quote(text)}", details=details)
    if status == 1 and not _crashed(output):
        return Refuted(f"The command {command} rejects the answer {_quote(text)}", details=details)
    said = f": {output.splitlines()[-1]}" if output else ""
    if status in (126, 127) or not 0 < status < 128:
        return CouldNotRun(f"the command {command} could not run (status {status}){said}")
    return Rejected(f"the command {command} failed with status {status}{said}", details=details)


def _crashed(output: str) -> bool:
    """Python exits 1 on any uncaught exception. Of those, only a failed assertion is a verdict."""
    _, traceback, rest = output.rpartition("Traceback (most recent call last):")
    if not traceback:
        return output.lstrip().startswith('File "')  # A syntax error has no such heading.
    return not any(line.startswith("AssertionError") for line in rest.splitlines())


def _quote(text: str) -> str:
    quoted = json.dumps(text[:QUOTED], ensure_ascii=False)
    if len(text) <= QUOTED:
        return quoted
    return f"that begins {quoted} and has the SHA-256 {hashlib.sha256(text.encode()).hexdigest()}"


verifier = Verifier(
    "think", Question, verify, commands=lambda problem: [problem.check] if problem.check else []
)
