"""From the command line's words to a problem whose paths are all relative to the project."""

import os
import shlex
import tomllib
from pathlib import Path

from pydantic import Field

from reason_tree.contract import InputError, Record, validate
from reason_tree_verifiers.repair.problem import TEST_TIMEOUT, RepairProblem, Requirement
from reason_tree_verifiers.shared.history import commit_of, committed, fork_point
from reason_tree_verifiers.shared.sandbox import find_bubblewrap
from reason_tree_verifiers.shared.sandbox.folder import find_python

SETTINGS = (
    "tests",
    "source",
    "require",
    "build",
    "env",
    "test-command",
    "test-timeout",
    "rivals",
    "rivals-timeout",
)
"""The options that `[tool.reason-tree]` may give."""


class RepairOptions(Record):
    tests: list[str] = Field(default=[], description="The suite, as pytest arguments.")
    must_pass: list[str] = Field(
        default=[], description="A target: the id of a failing test, or of its function or file."
    )
    source: list[Path] = Field(default=[], description="A file or folder that may change.")
    python: str | None = Field(
        default=None,
        description="The interpreter. Default: that of the project's environment.",
        json_schema_extra={"runs": True},
    )
    patch: list[Path] = Field(default=[], description="solve: a patch file to try first.")
    rivals: bool = Field(
        default=False,
        description="Search for what the tests do not hold of the patch.",
        json_schema_extra={"keeps_key": True},
    )
    rivals_timeout: float = Field(default=40, gt=0, description="Seconds for that search.")
    apply: bool = Field(
        default=False,
        description="Apply the patch to the project, if it is verified.",
        json_schema_extra={"writes": True},
    )
    base: str | None = Field(
        default=None,
        description="check: take as the patch all that changed since this commit.",
    )
    allow_test_changes: bool = Field(
        default=False, description="check: let the patch edit tests and their configuration."
    )
    test_timeout: float = Field(
        default=TEST_TIMEOUT, gt=0, description="Seconds after which a test counts as hanging."
    )
    require_sandbox: bool = Field(default=False, description="Run nothing without bubblewrap.")
    head: str | None = Field(
        default=None, description="check: with --base, take this commit and not the working tree."
    )
    require: Requirement = Field(
        default="fix", description="check: a test must turn green, or only nothing may break."
    )
    allow_test_change: list[str] = Field(
        default=[], description="check: a test or a file that the patch may edit."
    )
    build: str | None = Field(
        default=None,
        description="check: a shell command to run in each copy, before the tests.",
        json_schema_extra={"runs": True},
    )
    env: list[str] = Field(
        default=[],
        description="check: a variable for the tests: NAME=VALUE, or NAME to pass yours on.",
        json_schema_extra={"runs": True},
    )
    test_command: str | None = Field(
        default=None,
        description="check: in place of pytest, a shell command that writes JUnit XML to {report}.",
        json_schema_extra={"runs": True},
    )


def read(source: str | None, options: RepairOptions) -> RepairProblem:
    if source is None or not os.path.isdir(source):
        given = f"{source} is not a folder" if source else "no INPUT was given"
        raise InputError(f"{given}; name the project's folder, such as `.`")
    if options.base and options.apply:
        message = "with --base the patch is in the project already; leave out --apply"
        raise InputError(message, "usage", "apply")
    root = Path(source).resolve()
    head = options.head and commit_of(root, options.head, "head")
    base = options.base and fork_point(root, options.base, head)
    if options.base:
        options = _with_settings(options, root, options.base)
    try:
        words = [word for each in options.tests for word in _words(root, each)]
    except ValueError as error:
        raise InputError(f"--tests: {error}", field="tests") from None
    sources = [_within(root, str(path)) for path in options.source]
    for path in sources:
        if not (root / path).exists() or not (root / path).resolve().is_relative_to(root):
            raise InputError(f"--source: the project has no {path}", field="source")
    python = options.python
    if python and os.sep in python:
        found = os.path.abspath(python if os.path.exists(python) else root / python)
        python = f"./{Path(found).relative_to(root)}" if root in Path(found).parents else found
    find_python(root, python)
    if options.require_sandbox:
        find_bubblewrap(required=True)
    fields = {
        "project": ".",
        "tests": [_within(root, word) for word in words],
        "must_pass": [_within(root, name) for name in options.must_pass],
        "source": sources,
        "python": python,
        "base": base,
        "head": head,
    }
    shared = options.model_dump(include=set(RepairProblem.model_fields))
    return validate(RepairProblem, shared | fields, root=root)


def _with_settings(options: RepairOptions, root: Path, ref: str) -> RepairOptions:
    """The options, over the settings at `ref` itself: neither a patch nor an old fork sets them."""
    where = f"[tool.reason-tree] in pyproject.toml at {ref}"
    content = committed(root, commit_of(root, ref, "base"), "pyproject.toml") or b""
    if b"reason-tree" not in content:
        return options
    try:
        table = dict(
            tomllib.loads(content.decode("utf-8-sig")).get("tool", {}).get("reason-tree", {})
        )
        if unknown := sorted(table.keys() - SETTINGS):
            raise ValueError(f"unknown key {unknown[0]!r}. The keys are: {', '.join(SETTINGS)}")
        settings = validate(RepairOptions, {k.replace("-", "_"): v for k, v in table.items()})
        if names := [name for name in settings.env if "=" not in name]:
            raise ValueError(f"give {names[0]} a value; only --env can pass on one of yours")
    except (ValueError, TypeError, InputError) as error:
        raise InputError(f"{where}: {error}") from None
    given = options.model_dump(exclude_unset=True) | {"env": settings.env + options.env}
    return settings.model_copy(update=given)


def _words(root: Path, text: str) -> list[str]:
    """A path with spaces in it is one word."""
    return [text] if os.path.exists(root / text.partition("::")[0]) and text else shlex.split(text)


def _within(root: Path, word: str) -> str:
    """A path as the project sees it, whether it was given from there, from here, or in full."""
    path, separator, rest = word.partition("::")
    for found in (root / path, Path(path)):
        if path and os.path.exists(found) and found.resolve().is_relative_to(root):
            return f"{found.resolve().relative_to(root).as_posix()}{separator}{rest}"
    return word
