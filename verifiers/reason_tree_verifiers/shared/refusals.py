"""The complaints of a model's validators about names and sizes."""

from collections import Counter
from collections.abc import Collection, Iterable

from pydantic_core import PydanticCustomError

from reason_tree.contract import did_you_mean
from reason_tree_verifiers.shared.wording import some


def refuse_unknown(names: Iterable[str], known: Collection[str], complaint: str) -> None:
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known)
            hint = hint or f" The names are: {some(sorted(known), 20) or 'none'}."
            raise ValueError(f"{complaint} {name!r}.{hint}")


def refuse_repeats(names: Iterable[str], complaint: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{repeated[0]!r} {complaint}")


def refuse_past(limit: int, amount: float, what: str) -> None:
    if amount > limit:
        raise PydanticCustomError("too_large", f"past the limit of {limit:,} {what}")
