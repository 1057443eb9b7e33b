"""The options of `diagnose`, its problem file, and the reading of each fix."""

import os

from pydantic import Field

from reason_tree.contract import Record, Run, read_problem, read_text
from reason_tree_adapters.inputs.commands import shell_for
from reason_tree_adapters.inputs.diffs import read_diff, write_diff
from reason_tree_verifiers.diagnose.problem import DiagnoseProblem


class Options(Record):
    python: str | None = Field(
        default=None,
        description="What `python` means. Default: that of the project's environment.",
        json_schema_extra={"runs": True},
    )
    command_timeout: float | None = Field(
        default=None, gt=0, description="Seconds after which a command hangs. Default: 30."
    )
    require_sandbox: bool = Field(default=False, description="Run nothing without bubblewrap.")


def read(source: str | None, options: Options) -> DiagnoseProblem:
    given = options.model_dump(exclude_defaults=True)
    if options.python and os.sep in options.python:
        given["python"] = os.path.abspath(options.python)
    return read_problem(DiagnoseProblem, source, **given)


def interpret(run: Run[DiagnoseProblem]) -> DiagnoseProblem:
    """Record each fix's file as the exact diff that it is taken to mean, and the shell."""
    problem, hypotheses = run.problem, dict(run.problem.hypotheses)
    for name, hypothesis in problem.hypotheses.items():
        if (fix := hypothesis.fix) and hypothesis.diff is None:
            text = read_text(fix.location)
            changes = read_diff(text, problem.root.location, fix.path, warn=run.warn)
            hypotheses[name] = hypothesis.model_copy(update={"diff": write_diff(changes)})
    shell = problem.shell or shell_for([problem.reproduce, *problem.probes.values()], run.warn)
    return problem.model_copy(update={"hypotheses": hypotheses, "shell": shell})
