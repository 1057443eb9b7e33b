"""Extras that were probably meant, and that the search would ignore or misread."""

from collections.abc import Iterator
from difflib import get_close_matches
from inspect import getattr_static, isroutine, signature
from typing import Any

from reason_tree.contract.extras import EXTRAS
from reason_tree.contract.rules import FIVE_FUNCTIONS, own_extra

_NEEDS = {"prompt": "parse", "parse": "prompt"} | dict.fromkeys(
    ["tactics", "pressed", "forcing", "skip", "effort", "margin"], "our_turn"
)


def near_misses(adapter: Any) -> Iterator[str]:
    """None is a breach, since an adapter may use any name for its own ends."""
    defined = {name: own_extra(adapter, name) for name in EXTRAS}
    absent = [name for name, extra in defined.items() if extra is None]
    for name in dir(adapter):
        if not name.startswith("_") and name not in (*EXTRAS, *FIVE_FUNCTIONS):
            yield from _misspelling(name, isroutine(getattr_static(adapter, name, None)), absent)
    for name, extra in defined.items():
        if name in absent or name in ("cost", "bound"):  # Those two have a check of their own.
            continue
        if _NEEDS.get(name) in absent:
            yield f"`{name}` does nothing without `{_NEEDS[name]}`."
        if not callable(EXTRAS[name]) and callable(extra):
            yield f"`{name}` is a function, but must be a value, such as {EXTRAS[name]}."
        if callable(EXTRAS[name]) and not _accepts(extra, len(_parameters(name))):
            yield f"`{name}` must be a function `{name}({', '.join(_parameters(name))})`."


def _misspelling(name: str, is_function: bool, absent: list[str]) -> Iterator[str]:
    bare = name.lower().removeprefix("is_").removeprefix("get_")
    bare = "bound" if bare in ("heuristic", "lower_bound") else bare
    # Data that is named like a function, such as `keys`, is likelier the adapter's own.
    meant = [each for each in absent if is_function or not callable(EXTRAS[each])]
    transposed = [each for each in meant if sorted(each) == sorted(bare)]
    for close in transposed or get_close_matches(bare, meant, n=1, cutoff=0.8):
        yield f"`{name}` is no extra, so the search ignores it. Did you mean `{close}`?"


def _parameters(name: str) -> list[str]:
    return list(signature(EXTRAS[name]).parameters)[1:]


def _accepts(function: Any, arguments: int) -> bool:
    try:
        signature(function).bind(*[None] * arguments)
    except TypeError:
        return False
    except ValueError:  # Some built-in functions state no signature.
        pass
    return True
