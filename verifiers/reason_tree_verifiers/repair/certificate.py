"""The answer, which is a diff, and the certificate: which tests it must fix, and its rivals."""

from typing import Annotated, Literal

from pydantic import Field

from reason_tree.contract import Record
from reason_tree_verifiers.shared.calls.probes import OUTPUT, Probe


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
    input: Input | Probe
    outputs: tuple[str, str]


class Witness(Record):
    probe: Probe
    patched: Annotated[str, Field(pattern=OUTPUT)]
    other: Annotated[str, Field(pattern=OUTPUT)]
    """The output on the old source; for the last two kinds of finding, that of the rival."""


class PatchFinding(Record):
    kind: Literal["new crash", "special case", "unheld change", "hidden error", "hollow tests"]
    witness: Witness | None = None
    beside: Witness | None = None
    """Of a special case: a call next to the witness, which the patch leaves as it was."""
    rival: str | None = None
    """A diff on top of the patch, with which every test still passes."""


class RivalSearch(Record):
    """What the search says that it tried, and what it found. Only findings can be checked."""

    calls: int = Field(ge=0)
    programs: int = Field(ge=0)
    findings: list[PatchFinding] = Field(default=[], max_length=4)


class Certificate(Record):
    targets: Targets
    disagreement: Disagreement | None = None
    search: RivalSearch | None = None
    attributed: Literal[True] | None = None
    """A test that never passed refutes the patch only if its failure can be laid to the patch.

    Version 1 of the verifier had no such rule. Its results say no more than that the test fails.
    """
