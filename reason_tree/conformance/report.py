"""What a conformance check found."""

from dataclasses import dataclass, field
from typing import Literal

Rule = Literal[
    "functions", "mutation", "order", "determinism", "key", "cost", "bound", "verifier", "picture"
]


@dataclass(frozen=True)
class Failure:
    rule: Rule
    found: str
    cause: str
    """The likely cause, and its fix."""


class Breach(Exception):
    """A failure after which nothing more can be learned from this problem."""

    def __init__(self, rule: Rule, found: str, cause: str) -> None:
        self.failure = Failure(rule, found, cause)


@dataclass
class Report:
    domain: str
    problems: int = 0
    states: int = 0
    spoiled: int = 0
    """False or damaged claims that were put to the verifier."""
    failures: list[Failure] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    near_misses: list[str] = field(default_factory=list)

    def add(self, failure: Failure) -> None:
        """One cause is reported once, however many problems show it."""
        if all(failure.cause != known.cause for known in self.failures):
            self.failures.append(failure)

    def __str__(self) -> str:
        lines = [f"{self.domain} {'does not conform' if self.failures else 'conforms'}."]
        for failure in self.failures:
            lines += [f"  {failure.rule}: {failure.found}", f"    Likely cause: {failure.cause}"]
        lines += [f"  Near miss: {what}" for what in self.near_misses]
        lines += [f"  Not checked: {what}" for what in self.unchecked]
        counts = f"problems: {self.problems}, states: {self.states:,}"
        return "\n".join([*lines, f"  Tried {counts}, spoiled claims: {self.spoiled}."])
