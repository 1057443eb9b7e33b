"""Find which of the stated hypotheses causes a symptom. Each is a branch: probe it, then fix it."""

from collections.abc import Iterator
from pathlib import Path

from reason_tree.contract import TRY_ALL, Budget, Domain, validate
from reason_tree_adapters.diagnose.adapter import open_adapter
from reason_tree_adapters.diagnose.conclude import conclude, read_answer
from reason_tree_adapters.diagnose.pictures import picture
from reason_tree_adapters.diagnose.read import Options, interpret, read
from reason_tree_verifiers.diagnose.problem import DiagnoseProblem


def examples(scratch: Path) -> Iterator[DiagnoseProblem]:
    (scratch / "disk").write_text("full\n")
    (scratch / "free.patch").write_text("--- a/disk\n+++ b/disk\n@@ -1 +1 @@\n-full\n+free\n")
    hypotheses = {
        "the disk is full": {"probe": "grep -q full disk && echo observed", "fix": "free.patch"},
        "a lock is left": {"probe": "test -e lock && echo observed || echo not observed"},
    }
    fields = {"reproduce": "grep -q free disk", "hypotheses": hypotheses}
    yield validate(DiagnoseProblem, fields, root=scratch)


domain = Domain(
    name="diagnose",
    summary="Which of the stated hypotheses causes a symptom, shown by probes and a fix. "
    "INPUT is a YAML or JSON file.",
    problem=DiagnoseProblem,
    options=Options,
    read=read,
    interpret=interpret,
    adapter=open_adapter,
    conclude=conclude,
    judge=read_answer,
    strategy=TRY_ALL,
    budget=Budget(seconds=3600),
    picture=picture,
    examples=examples,
)
