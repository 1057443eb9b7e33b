"""What `repair` is asked, and the shapes of its answer and certificate."""

from typing import Annotated, Literal

from pydantic import Field

from reason_tree.contract import Problem, Record
from reason_tree_verifiers.shared.sandbox.folder import Folder

TEST_TIMEOUT = 10.0

Words = Annotated[list[str], Field(max_length=10_000)]


class RepairProblem(Problem):
    """Every path in it is relative to the project."""

    project: Folder
    tests: Words = []
    must_pass: Words = []
    source: Words = []
    python: str | None = None
    base: str | None = Field(default=None, pattern="^[0-9a-f]{40,64}$")
    """A commit. The project then holds the patch already, and this is what it was before."""
    allow_test_changes: bool = False
    test_timeout: float = Field(default=TEST_TIMEOUT, gt=0)
    require_sandbox: bool = False


class Answer(Record):
    diff: str


Targets = Literal["the tests named", "every failing test", "whatever turns green"]


class Call(Record):
    """A call of a function or class, or of a method of the first call's result."""

    name: str = Field(pattern=r"^\w+(\.\w+)*$")
    arguments: list[str]
    """Python literals."""
    keywords: dict[str, str]

    def __str__(self) -> str:
        named = [f"{name}={value}" for name, value in self.keywords.items()]
        return f"{self.name}({', '.join([*self.arguments, *named])})"


class Input(Record):
    """Calls into one module of the project. What the last one gives is the output."""

    file: str
    module: str = Field(pattern=r"^\w+(\.\w+)*$")
    calls: list[Call] = Field(min_length=1, max_length=50)

    @property
    def statements(self) -> list[str]:
        """Python that ends in the expression whose value is the output."""
        first, *rest = self.calls
        steps = [f"it = {first}", *(f"it.{call}" for call in rest)] if rest else [str(first)]
        return [f"from {self.module} import {first.name.partition('.')[0]}", *steps]

    def __str__(self) -> str:
        return "; ".join(self.statements[1:])


class Disagreement(Record):
    """Two patches that pass every test, and an input that tells them apart."""

    patches: tuple[str, str]
    input: Input
    outputs: tuple[str, str]


class Certificate(Record):
    targets: Targets
    disagreement: Disagreement | None = None


def is_under(test: str, prefix: str) -> bool:
    """Whether an id or a path is `prefix`, or is inside that folder, file, class or function."""
    rest = test[len(prefix) :]
    return (
        prefix == "."
        or (test.startswith(prefix) and rest.startswith(("/", "::", "[")))
        or test == prefix
    )


def is_meant(test: str, name: str) -> bool:
    """Whether `--must-pass NAME` is about it. A broken file stands for its tests."""
    return is_under(test, name) or ("::" not in test and is_under(name, test))


def file_of(test: str) -> str:
    return test.partition("::")[0]
