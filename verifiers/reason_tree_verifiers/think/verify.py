"""Run the user's own check on an answer, and make sure that it repeats and can fail."""

import os
import string
import time
from collections.abc import Awaitable, Callable
from typing import Any

from reason_tree.contract import CouldNotRun, Refuted, Rejected, Solved, Verdict, Verifier
from reason_tree_verifiers.shared.sandbox.processes import Finished, Place
from reason_tree_verifiers.shared.sandbox.shell import broke, missing, under
from reason_tree_verifiers.think.certificate import Answer, Certificate
from reason_tree_verifiers.think.claims import claim, quote
from reason_tree_verifiers.think.problem import Question

KEPT_OUTPUT = 4000
MODEL_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "REASON_TREE_API_KEY")
"""Withheld, since what the command prints is saved in the result and sent to the model."""
MEND = "Mend the check, so that it exits 0 or 1. Send the errors that you expect to /dev/null."

Ask = Callable[[str, float | None], Awaitable[tuple[Finished, str]]]
"""Runs the check on an answer within some seconds, and says why it gave no verdict, if so."""


async def verify(problem: Question, answer: Any, certificate: Any) -> Verdict:
    text = Answer.model_validate(answer).text
    Certificate.model_validate(certificate)
    if problem.check is None:
        return Rejected("the question has no check, so nothing can verify an answer", "no_check")
    check, began = problem.check, time.monotonic()
    environment = {name: value for name, value in os.environ.items() if name not in MODEL_KEYS}
    place, command = Place(problem.folder, environment), f"the command `{check}`"

    async def ask(given: str, seconds: float | None) -> tuple[Finished, str]:
        run = await place.run(under(problem.shell, check), seconds, f"{given}\n")
        return run, broke(check, run, problem.folder)

    run, why = await ask(text, None)
    patience = 5 + 10 * (time.monotonic() - began)
    details = {"check_output": (run.output + run.errors).strip()[-KEPT_OUTPUT:]}
    if why:
        reason = f"{command} gave no verdict: {why}"
        if missing(run) or run.status not in range(126):
            return CouldNotRun(reason, settle=[MEND], details=details)
        # It may not crash on another answer, so the search goes on.
        return Rejected(reason, "check_crashed", settle=[MEND], details=details)
    again, why = await ask(text, None)
    if again.status != run.status or why:
        return CouldNotRun(f"{command} does not always give this answer the same verdict", "flaky")
    if run.status:
        return Refuted(claim(check, text, accepted=False), details=details)
    if accepted := await _accepted_decoys(ask, text, patience):
        return CouldNotRun(
            f"{command} may be unable to fail: it accepts {quote(accepted[0])} too, and rejected "
            "none of the wrong answers that were made up for it",
            "check_cannot_fail",
            settle=["Make the check exit 1 for a wrong answer, and for an empty one."],
            details=details,
        )
    return Solved(claim(check, text, accepted=True), details=details)


async def _accepted_decoys(ask: Ask, text: str, seconds: float) -> list[str]:
    """Empty once it rejects a decoy. A crash on one decoy does not excuse accepting another."""
    accepted = []
    for decoy in decoys(text):
        run, why = await ask(decoy, seconds)
        if run.status == 0:
            accepted.append(decoy)
        elif not why:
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


verifier = Verifier(
    "think",
    Question,
    verify,
    commands=lambda problem: [problem.check] if problem.check else [],
    shares=["sandbox"],
)
