"""A bug in our code or a plugin's, as one line."""

import os
import traceback

from reason_tree.contract import InputError
from reason_tree.trust.plugins import PluginError


def fault(error: BaseException) -> InputError:
    if os.environ.get("REASON_TREE_DEBUG"):
        traceback.print_exception(error)
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, InputError):
        return error
    if isinstance(error, PluginError):
        return InputError(str(error), "fault")
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
    return InputError(
        f"a fault in reason-tree or a plugin{place}: {type(error).__name__}: {error}. "
        "Set REASON_TREE_DEBUG=1 for the full trace",
        "fault",
    )
