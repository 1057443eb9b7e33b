"""What `repair` is asked: a project, its test suite, and what a patch may change."""

from typing import Annotated

from pydantic import Field

from reason_tree.contract import Problem
from reason_tree_verifiers.shared.sandbox.folder import Folder

TEST_TIMEOUT = 10.0

_Strings = Annotated[list[str], Field(max_length=10_000)]


class RepairProblem(Problem):
    """Every path is relative to the project."""

    project: Folder
    tests: _Strings = []
    must_pass: _Strings = []
    source: _Strings = []
    python: str | None = None
    base: str | None = Field(default=None, pattern="^[0-9a-f]{40,64}$")
    """The commit before the patch. If it is set, the project has the patch applied already."""
    allow_test_changes: bool = False
    test_timeout: float = Field(default=TEST_TIMEOUT, gt=0)
    require_sandbox: bool = False
