"""The cause, and the evidence for it."""

from reason_tree.contract import Record
from reason_tree_verifiers.shared.experiments import Fixed, Probed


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
