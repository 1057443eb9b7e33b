"""The result: what is printed, saved and verified again. docs/results.md describes each field."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from reason_tree.contract.finding import Fate
from reason_tree.contract.objective import Objective
from reason_tree.contract.problem import Record

Label = Literal["verified", "unverified", "underdetermined"]
Outcome = Literal["solved", "no_solution", "refuted", "unknown"]


class Budget(Record):
    """Limits for one problem, shared by every strategy that works on it. `None` is no limit."""

    nodes: int | None = Field(default=1_000_000, ge=1)
    depth: int | None = Field(default=None, ge=1)
    seconds: float | None = Field(default=None, gt=0)
    calls: int | None = Field(default=None, ge=0)
    tokens: int | None = Field(default=None, ge=0)


class Usage(Record):
    """What a model was asked. The cost is in US dollars, where the price is known."""

    model: str | None = None
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None


class Effort(Record):
    """What the search spent, and why it ended."""

    strategy: str
    budget: Budget
    nodes: int
    depth: int
    stopped_by: str
    reproducible: bool
    seconds: float
    rejected: int = 0
    usage: Usage | None = None


class TreeNode(Record):
    id: int
    parent: int | None
    action: str
    fate: Fate
    note: str = ""
    score: float | None = None
    opponent: bool = False
    state: Any = None


class Narration(Usage):
    text: str
    source: Literal["template", "model"] = "template"
    dropped: str | None = None


class Reason(Record):
    code: str
    message: str


class VerifierInfo(Record):
    name: str
    version: str
    independent: bool
    shares: list[str] | None = None


class Result(Record):
    """An answer, its label, and the evidence for it."""

    format: Literal[1]
    version: str
    domain: str
    problem: Any
    root: str | None = None
    label: Label
    outcome: Outcome
    answer: Any
    answer_text: str | None = None
    objective: Objective | None = None
    claim: str | None
    certificate: Any
    verifier: VerifierInfo | None
    reason: Reason | None
    settle: list[str]
    warnings: list[str]
    details: dict[str, Any]
    search: Effort
    tree: list[TreeNode]
    narration: Narration

    @model_validator(mode="after")
    def _label_fits_outcome(self) -> Self:
        if (self.label == "verified") == (self.outcome == "unknown"):
            raise ValueError(f"the label {self.label} does not go with the outcome {self.outcome}")
        if self.label == "unverified":
            if self.claim is not None:
                raise ValueError("a result that is unverified makes no claim")
        elif not self.claim or self.certificate is None or self.verifier is None:
            raise ValueError(f"the label {self.label} needs a claim, a certificate and a verifier")
        if self.label == "verified" and (self.answer is None) != (self.outcome == "no_solution"):
            has = "no" if self.answer is None else "an"
            raise ValueError(f"the outcome {self.outcome} does not go with {has} answer")
        if self.objective and self.outcome != "solved":
            raise ValueError(f"the outcome {self.outcome} does not go with an objective")
        return self

    @model_validator(mode="after")
    def _parents_come_first(self) -> Self:
        for index, node in enumerate(self.tree):
            fits = node.parent is None if index == 0 else node.parent in range(index)
            if node.id != index or not fits:
                raise ValueError(f"tree node {index} needs that id, and a parent listed before it")
        return self

    def _repr_mimebundle_(self, **ignored: Any) -> dict[str, str]:
        """A notebook shows a result as its tree."""
        from importlib.metadata import entry_points

        view, *_ = entry_points(group="reason_tree.views", name="notebook")
        bundle: dict[str, str] = view.load()(self)
        return bundle
