"""Find domains and verifiers by entry point, loading only the one that is asked for."""

from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

from reason_tree.contract import Domain, InputError, Verifier, did_you_mean

T = TypeVar("T")

ADAPTERS = "reason_tree.adapters"
VERIFIERS = "reason_tree.verifiers"


class PluginError(Exception):
    """A plugin cannot be loaded. The others still can."""


def domain_names() -> list[str]:
    return sorted(_installed(ADAPTERS))


def load_domain(name: str) -> Domain[Any]:
    domain = _load(ADAPTERS, name, Domain)
    if domain is None:
        names = domain_names()
        raise InputError(
            f"unknown domain {name!r}.{did_you_mean(name, names)} Installed: {', '.join(names)}",
            "unknown_domain",
            "domain",
        )
    if domain.name != name:
        raise PluginError(f"the entry point {name!r} names a domain called {domain.name!r}")
    return domain


def domain_if_installed(name: str) -> Domain[Any] | None:
    """A result can be read without its plugin; only the pictures are lost."""
    with suppress(InputError, PluginError):
        return load_domain(name)
    return None


def load_verifier(name: str) -> Verifier[Any] | None:
    return _load(VERIFIERS, name, Verifier)


@cache
def _installed(group: str) -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in _entry_points().select(group=group):
        found.setdefault(entry.name, []).append(entry)
    return found


@cache
def _entry_points() -> Any:
    return entry_points()


def _load(group: str, name: str, kind: type[T]) -> T | None:
    entries = _installed(group).get(name, [])
    # Otherwise the order of installation would decide whose word counts.
    if len({entry.value for entry in entries}) > 1:
        rivals = " and ".join(sorted(entry.value for entry in entries))
        raise PluginError(f"{rivals} both register {name!r} in {group}; uninstall one")
    if not entries:
        return None
    plugin = f"the plugin {name!r} ({entries[0].value})"
    try:
        loaded = entries[0].load()
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"{plugin} failed to load: {type(error).__name__}: {error}") from error
    if not isinstance(loaded, kind):
        raise PluginError(f"{plugin} must be a {kind.__name__}, not a {type(loaded).__name__}")
    return loaded
