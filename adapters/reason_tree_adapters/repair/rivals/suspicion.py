"""Which differences between the old source and the patch may be faults of the patch."""

import ast
import re
from collections.abc import Iterable

from reason_tree_adapters.repair.rivals.contrast import Contrast
from reason_tree_adapters.repair.rivals.guards import Guard
from reason_tree_adapters.repair.rivals.workshop import Workshop
from reason_tree_verifiers.shared.pytest_runs.split import is_test


def raises(output: str) -> bool:
    return output.startswith("raises")


def _calls_retired(each: Contrast, shop: Workshop) -> bool:
    is_missing = each.outputs[0] in ("raises AttributeError", "raises ImportError")
    return is_missing and not shop.code.retired.isdisjoint(re.findall(r"\w+", each.cut.body))


def misses_the_signature(each: Contrast) -> bool:
    """A private function is free to change its parameters."""
    return each.outputs[0] == "raises TypeError" and not each.patched.origins.get(each.step or 0)


def is_new_crash(each: Contrast, shop: Workshop, shown: Iterable[Contrast]) -> bool:
    """A call that worked now raises, and no test shows that the patch means to refuse it."""
    ours = each.outputs[0]
    if each.step is None or not raises(ours) or _calls_retired(each, shop):
        return False
    origin = each.patched.origins.get(each.step, "")
    is_raise = bool(origin) and isinstance(
        shop.code.statement_at(origin, False), ast.Raise | ast.Assert
    )
    if is_raise and origin in shop.lines:
        return False
    if ours == "raises AssertionError" and (not origin or is_test(origin.rpartition(":")[0])):
        return False
    refused = (it for it in shown if it.step is not None and it.outputs[0] == ours)
    return not any(it.patched.origins.get(it.step or 0, "") == origin for it in refused)


def is_silenced(each: Contrast, guards: Iterable[Guard]) -> bool:
    """The other side raised, and the patch catches an error in code that it newly guards."""
    caught = any(it.places & each.patched.faults for it in guards)
    return each.step is not None and raises(each.outputs[1]) and caught


def is_loss(each: Contrast, shop: Workshop, guards: Iterable[Guard]) -> bool:
    """What worked gives something else now, or an error that was raised has gone quiet.

    Where the old source merely crashed, the call may break a precondition, or be mended too.
    """
    if each.step is None or "raises AssertionError" in each.outputs or _calls_retired(each, shop):
        return False
    if not raises(each.outputs[1]) or is_silenced(each, guards):
        return True
    origin = each.other.origins.get(each.step, "")
    return bool(origin) and isinstance(shop.code.statement_at(origin, True), ast.Raise)
