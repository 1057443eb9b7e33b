"""An open question, and the user's own command as its judge. The claim is only what that said."""

import hashlib
import json
import os
import string
import time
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
from reason_tree_verifiers.shared.sandbox.processes import Place
from reason_tree_verifiers.shared.sandbox.shell import Command, broke, missing

MAX_TEXT = 200_000
QUOTED = 200
KEPT_OUTPUT = 4000
MODEL_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "REASON_TREE_API_KEY")
"""Withheld, since what the command prints is saved in the result and sent to the model."""

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]


class Question(Problem):
    question: Words
    step: Words | None = None
    criteria: Words | None = None
    check: Command | None = None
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


class Answer(Record, strict=True):
    text: str = Field(max_length=MAX_TEXT)


async def verify(problem: Question, answer: Any, certificate: Any) -> Verdict:
    text = Answer.model_validate(answer).text
    if certificate != {}:
        return Rejected("the certificate must be empty: the check is run afresh")
    if problem.check is None:
        return Rejected("the question has no check, so nothing can verify an answer")
    check, began = problem.check, time.monotonic()
    environment = {name: value for name, value in os.environ.items() if name not in MODEL_KEYS}
    place, command = Place(problem.folder, environment), f"the command `{check}`"
    run = await place.run(check, None, f"{text}\n")
    patience = 5 + 10 * (time.monotonic() - began)
    details = {"check_output": (run.output + run.errors).strip()[-KEPT_OUTPUT:]}
    if why := broke(check, run):
        reason = f"{command} gave no verdict: {why}"
        if missing(run) or run.status not in range(126):
            return CouldNotRun(reason, settle=["Mend the check."], details=details)
        return Rejected(reason, details=details)  # Another answer may not make it crash.
    again = await place.run(check, None, f"{text}\n")
    if again.status != run.status or broke(check, again):
        return CouldNotRun(f"{command} does not always judge this answer alike", "flaky")
    if run.status:
        return Refuted(f"The command `{check}` rejects the answer {_quote(text)}", details=details)
    if accepted := await _accepted_decoys(place, check, text, patience):
        return CouldNotRun(
            f"{command} may be unable to fail: it accepts {_quote(accepted[0])} too, and rejected "
            "none of the wrong answers that were made up for it",
            "check_cannot_fail",
            settle=["Make the check exit 1 for a wrong answer, and for an empty one."],
            details=details,
        )
    return Solved(f"The command `{check}` accepts the answer {_quote(text)}", details=details)


async def _accepted_decoys(place: Place, check: str, text: str, seconds: float) -> list[str]:
    """None, once it rejects one. To crash on nonsense is not enough if it accepts a near miss."""
    accepted = []
    for decoy in decoys(text):
        run = await place.run(check, seconds, f"{decoy}\n")
        if run.status == 0:
            accepted.append(decoy)
        elif not broke(check, run):
            return []
    return accepted


def decoys(text: str) -> list[str]:
    """Answers that are probably wrong. Those of the same shape come first."""
    digits, letters = string.digits, string.ascii_letters
    tables = [
        str.maketrans(digits, digits[1:] + "0"),
        str.maketrans(letters, letters[1:] + "a"),
        str.maketrans(digits, "0" * 10),
        str.maketrans(digits, "9" * 10),
    ]
    made = [*(text.translate(table) for table in tables), "", f"{text} or not {text}"]
    return [decoy for decoy in dict.fromkeys(made) if decoy != text]


def _quote(text: str) -> str:
    quoted = json.dumps(text[:QUOTED], ensure_ascii=False)
    if len(text) <= QUOTED:
        return quoted
    return f"that begins {quoted} and has the SHA-256 {hashlib.sha256(text.encode()).hexdigest()}"


verifier = Verifier(
    "think", Question, verify, commands=lambda problem: [problem.check] if problem.check else []
)
