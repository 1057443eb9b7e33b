"""SQL queries, checked by running them and their invariants on the data."""

from typing import Any


def __getattr__(name: str) -> Any:
    # Late, so that the engine's process, which lives in this package, starts without pydantic.
    if name != "verifier":
        raise AttributeError(name)
    from reason_tree_verifiers.sql.verify import verifier

    return verifier
