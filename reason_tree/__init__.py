"""Answers that come with their proof. To write a domain, see `reason_tree.contract`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reason_tree.version import VERSION as __version__

if TYPE_CHECKING:
    from reason_tree.api import check, check_async, solve, solve_async, verify, verify_async
    from reason_tree.audit import Audit
    from reason_tree.conformance import check_adapter
    from reason_tree.contract import InputError, Result

__all__ = [
    "Audit",
    "InputError",
    "Result",
    "__version__",
    "check",
    "check_adapter",
    "check_async",
    "solve",
    "solve_async",
    "verify",
    "verify_async",
]


def __getattr__(name: str) -> Any:
    """Load on first use, so that importing a verifier brings in no search code."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "conformance" if name == "check_adapter" else "api"
    return getattr(import_module(f"reason_tree.{home}"), name)


def __dir__() -> list[str]:
    return __all__
