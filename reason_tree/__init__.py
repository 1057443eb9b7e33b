"""Answers that come with their proof. To write a domain, see `reason_tree.contract`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reason_tree.version import VERSION as __version__

if TYPE_CHECKING:
    from reason_tree.api.scoring import Score, Scorer
    from reason_tree.api.solving import check, check_async, solve, solve_async
    from reason_tree.api.verifying import verify, verify_async
    from reason_tree.conformance import check_adapter
    from reason_tree.contract import InputError, Result
    from reason_tree.trust.audit import Audit

__all__ = [
    "Audit",
    "InputError",
    "Result",
    "Score",
    "Scorer",
    "__version__",
    "check",
    "check_adapter",
    "check_async",
    "solve",
    "solve_async",
    "verify",
    "verify_async",
]

_HOMES = {
    **dict.fromkeys(["InputError", "Result"], "contract"),
    **dict.fromkeys(["check", "check_async", "solve", "solve_async"], "api.solving"),
    **dict.fromkeys(["Audit", "verify", "verify_async"], "api.verifying"),
    **dict.fromkeys(["Score", "Scorer"], "api.scoring"),
    "check_adapter": "conformance",
}


def __getattr__(name: str) -> Any:
    """Load on first use, so that importing a verifier brings in no search code."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"reason_tree.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
