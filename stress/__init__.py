"""Development tools that try to break the product. docs/testing.md describes them.

Each module of `stress.domains` supplies what the tools need to know about one domain.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

REPOSITORY = Path(__file__).parent.parent


@dataclass(frozen=True)
class Said:
    """What `verify` stands behind, for an oracle to judge. Problem and answer are JSON data."""

    problem: Any
    answer: Any
    label: str
    outcome: str
    claim: str
    root: Path
    """The folder that the problem's outside files are relative to."""
    objective: Any = None
    """The `value`, `bound` and `optimal` that go with the claim, as JSON data."""


class TooHard(Exception):
    """The oracle cannot say. That is counted apart, and never as true."""


@dataclass(frozen=True)
class Target:
    """A parser to fuzz. It gets text or, if there is a `suffix`, the path of such a file."""

    parse: Callable[[Any], object]
    seeds: Sequence[str | bytes]
    refusals: tuple[type[Exception], ...] = ()
    """The clean ways to say no, beside `InputError`."""
    suffix: str | None = None


def suppliers(having: str, names: Sequence[str] = ()) -> dict[str, ModuleType]:
    """The modules of `stress.domains` that define `having`: those named, or else all."""
    names = names or [each.name for each in iter_modules([str(REPOSITORY / "stress/domains")])]
    modules = {name: import_module(f"stress.domains.{name}") for name in names}
    return {name: module for name, module in modules.items() if hasattr(module, having)}
