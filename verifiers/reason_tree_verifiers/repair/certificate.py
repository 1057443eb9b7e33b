"""The answer, which is a diff, and the certificate: which tests it must fix, or two rival diffs."""

from typing import Literal

from pydantic import Field

from reason_tree.contract import Record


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
    attributed: Literal[True] | None = None
    """A test that never passed refutes the patch only if its failure can be laid to the patch.

    Version 1 of the verifier had no such rule. Its results say no more than that the test fails.
    """
