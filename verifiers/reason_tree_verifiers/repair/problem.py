"""What `repair` is asked: a project, its test suite, and what a patch may change."""

import re
from operator import not_
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from reason_tree.contract import Problem
from reason_tree_verifiers.shared.sandbox.folder import Folder

TEST_TIMEOUT = 10.0

Requirement = Literal["fix", "no-regression"]

_COMMIT = "^[0-9a-f]{40,64}$"
_RESERVED = re.compile(r"PATH|HOME|TMPDIR|PYTHON(PATH|HOME|HASHSEED)|LD_\w+|REASON_TREE_\w+")
_Strings = Annotated[list[str], Field(max_length=10_000)]


class RepairProblem(Problem):
    """Every path is relative to the project."""

    project: Folder
    tests: _Strings = []
    must_pass: _Strings = []
    source: _Strings = []
    python: str | None = None
    base: str | None = Field(default=None, pattern=_COMMIT)
    """The commit before the patch. If it is set, the project has the patch applied already."""
    allow_test_changes: bool = False
    test_timeout: float = Field(default=TEST_TIMEOUT, gt=0)
    require_sandbox: bool = False
    head: str | None = Field(default=None, pattern=_COMMIT, exclude_if=not_)
    """The commit after the patch. If it is set, the working tree plays no part."""
    require: Requirement = Field(default="fix", exclude_if=lambda it: it == "fix")
    allow_test_change: _Strings = Field(default=[], exclude_if=not_)
    build: str | None = Field(default=None, exclude_if=not_)
    env: _Strings = Field(default=[], exclude_if=not_)
    """Each is NAME=VALUE, or a NAME whose value is the user's and is never saved."""
    test_command: str | None = Field(default=None, exclude_if=not_)
    rivals: bool = Field(default=False, exclude_if=not_)
    """Whether to ask also what the tests do not hold."""

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        if self.head and not self.base:
            raise ValueError("--head needs --base, the commit to compare it with")
        if self.must_pass and self.require != "fix":
            raise ValueError("--must-pass asks for a fix; give it with --require fix")
        if self.test_command and "{report}" not in self.test_command:
            raise ValueError("--test-command needs {report}, where the runner writes JUnit XML")
        if self.test_command and self.tests:
            raise ValueError("--tests is for pytest; put those arguments in --test-command")
        for name in (each.partition("=")[0] for each in self.env):
            if not name.isidentifier() or _RESERVED.fullmatch(name):
                raise ValueError(f"--env: {name!r} is not a variable that the tests can be given")
        return self
