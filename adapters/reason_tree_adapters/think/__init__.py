"""The think domain: Tree of Thoughts for an open question."""

from collections.abc import Iterator
from pathlib import Path

from reason_tree.contract import Budget, Domain, validate
from reason_tree_adapters.think.adapter import open_adapter
from reason_tree_adapters.think.conclude import conclude, read_answer
from reason_tree_adapters.think.pictures import picture
from reason_tree_adapters.think.read import Options, interpret, read
from reason_tree_verifiers.think.problem import Question


def examples(scratch: Path) -> Iterator[Question]:
    (scratch / "check.sh").write_text('test "$(cat)" = 42\n')
    fields = {"question": "What is six times seven?", "check": "sh check.sh", "files": ["check.sh"]}
    yield validate(Question, fields, root=scratch)


domain = Domain(
    name="think",
    summary="Tree of Thoughts with a model. INPUT is a question, or a file that holds one.",
    problem=Question,
    options=Options,
    read=read,
    interpret=interpret,
    adapter=open_adapter,
    conclude=conclude,
    judge=read_answer,
    strategy=lambda run: f"beam:{run.options.beam_width}",
    budget=Budget(seconds=3600),
    picture=picture,
    examples=examples,
)
