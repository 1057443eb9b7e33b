"""Problems for the conformance check, and benchmark cases with hidden tests as their key."""

from collections.abc import Iterator
from pathlib import Path

from reason_tree.contract import validate
from reason_tree_verifiers.repair.problem import RepairProblem


def examples(scratch: Path) -> Iterator[RepairProblem]:
    (scratch / "ages.py").write_text("def is_adult(age):\n    return age > 18\n")
    (scratch / "test_ages.py").write_text(
        "from ages import is_adult\n\n\n"
        "def test_boundary():\n    assert is_adult(18) and is_adult(19) and not is_adult(17)\n"
    )
    yield validate(RepairProblem, {"project": "."}, root=scratch)
