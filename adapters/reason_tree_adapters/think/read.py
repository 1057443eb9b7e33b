"""INPUT and the options of `think`."""

import os
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from reason_tree.contract import InputError, Record, Run, parse_yaml, read_text, validate
from reason_tree_adapters.inputs.commands import shell_for
from reason_tree_verifiers.shared.sandbox.shell import scripts
from reason_tree_verifiers.think.problem import Question

DATA_FILES = (".yaml", ".yml", ".json")


class Options(Record):
    check: str | None = Field(
        None,
        description="A shell command that reads an answer on standard input, and exits 0 to accept "
        "it or 1 to reject it.",
        json_schema_extra={"runs": True},
    )
    step: str | None = Field(None, description="What one step of thought should do.")
    criteria: str | None = Field(None, description="How a step is to be rated.")
    system: str = Field("", description="A system prompt for every call of the search.")
    temperature: float = Field(0.7, ge=0, le=2, description="For every call of the search.")
    generate: Literal["propose", "sample"] = Field(
        "propose", description="Ask for sibling thoughts in one call, or in one call each."
    )
    evaluate: Literal["value", "vote"] = Field(
        "value", description="Rate each thought alone, or vote among siblings."
    )
    samples: int = Field(1, ge=1, le=50, description="Ratings of each thought, or ballots.")
    scoring: Literal["node", "path"] = Field(
        "node", description="Score a thought by its own rating, or by the mean along its path."
    )
    branching: int = Field(3, ge=1, le=20, description="Thoughts to ask for at each step.")
    beam_width: int = Field(2, ge=1, le=100, description="Thoughts kept at each level of a beam.")
    depth: int = Field(3, ge=1, le=50, description="Steps in a branch. The last gives an answer.")
    threshold: float = Field(0, ge=0, le=1, description="Prune what scores less, from 0 to 1.")
    max_expansions: int = Field(20, ge=1, le=10_000, description="Thoughts to expand in all.")
    retries: int = Field(
        2, ge=0, le=20, description="Further tries on a branch whose answers the check rejected."
    )
    step_length: int = Field(600, ge=20, le=8000, description="Characters allowed for a thought.")
    concurrency: int = Field(4, ge=1, le=64, description="Model calls under way at once.")


def read(source: str | None, options: Options) -> Question:
    if not source or not source.strip():
        raise InputError("give a question, or a file that holds one")
    data, path = _load(source)
    data |= options.model_dump(include={"check", "step", "criteria"}, exclude_none=True)
    # A command from the command line runs where it was typed; one from a file, beside that file.
    beside_file = path is not None and options.check is None
    root = path.parent if path and beside_file else Path()
    check, pinned = data.get("check"), data.get("files") or []
    if isinstance(check, str) and isinstance(pinned, list):
        if path and not beside_file:
            pinned = [path.parent / str(name) for name in pinned]
        found = [it for it in scripts(check) if it not in pinned and os.path.isfile(root / it)]
        # Pin at least one file, since a result records its folder only through its files.
        data["files"] = [*pinned, *found] or ([path.name] if path and beside_file else [])
    return validate(Question, data, root=root, where=str(path or "INPUT"))


def interpret(run: Run[Question]) -> Question:
    if run.problem.shell or run.problem.check is None:
        return run.problem
    return run.problem.model_copy(update={"shell": shell_for([run.problem.check], run.warn)})


def _load(source: str) -> tuple[dict[str, Any], Path | None]:
    """A bare question may be pasted from anywhere, so only a file or JSON can name a check."""
    is_file = os.path.isfile(source) or re.fullmatch(r"\S+\.(ya?ml|json|txt|md)", source.lower())
    text = read_text(source) if is_file or source == "-" else source
    path = Path(source) if is_file else None
    is_json = re.match(r'\s*\{.*"question"\s*:', text, re.DOTALL)
    is_data = is_json or (source == "-" and re.search("^question:", text, re.MULTILINE))
    if not (source.lower().endswith(DATA_FILES) if is_file else is_data):
        return {"question": text}, path
    data = parse_yaml(text, str(path or "INPUT"))
    if not isinstance(data, dict):
        raise InputError(
            f"{path or 'INPUT'}: expected lines of `key: value`, with the key question"
        )
    return data, path
