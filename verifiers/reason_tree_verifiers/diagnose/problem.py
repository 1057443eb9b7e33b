"""What `diagnose` is asked, and what its experiments can show."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from reason_tree.contract import File, Problem, Record
from reason_tree_verifiers.shared.sandbox.folder import Folder
from reason_tree_verifiers.shared.sandbox.shell import Command

Name = Annotated[str, BeforeValidator(lambda name: name if name is None else str(name))]


class Hypothesis(Record):
    probe: Command
    fix: File | None = None


class DiagnoseProblem(Problem):
    root: Folder = Field(default=Path(), validate_default=True)
    reproduce: Command
    hypotheses: dict[Name, Hypothesis] = Field(min_length=1, max_length=200)
    python: str | None = None
    command_timeout: float = Field(default=30, gt=0)
    require_sandbox: bool = False

    @field_validator("hypotheses", mode="before")
    @classmethod
    def _names_are_keys(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise ValueError("write each as `its name:`, with `probe:` indented below it")
        return given


Probed = Literal["observed", "not observed", "could not run"]
Fixed = Literal["removes the symptom", "removes only the cause", "changes nothing", "is no test"]


class Evidence(Record):
    """What one hypothesis's experiments showed. A fix is tried only after `observed`."""

    probe: Probed
    fix: Fixed | None = None

    @property
    def cleared(self) -> bool:
        """A fix that leaves the probe's finding in place says nothing: it may be a bad fix."""
        return self.probe == "not observed" or self.fix == "removes only the cause"

    @property
    def stands(self) -> bool:
        return self.probe == "observed" and not self.cleared


class Certificate(Record):
    evidence: dict[str, Evidence]


class Answer(Record):
    cause: str
