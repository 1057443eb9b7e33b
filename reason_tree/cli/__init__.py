"""The command line: find the command, and turn every way of ending into an exit status."""

import gc
import os
import signal
import sys
from _thread import interrupt_main
from importlib import import_module

from reason_tree.version import VERSION

COMMANDS = {
    "solve": ("solve", "Search for an answer."),
    "check": ("solve", "Judge an answer from a person or a model."),
    "verify": ("verify", "Run the verifier again on a saved result, with no search."),
    "show": ("show", "Display a saved result, as recorded."),
    "freeze": ("freeze", "Turn a data file into a sealed benchmark."),
    "bench": ("bench", "Run a sealed benchmark, then score it."),
    "domains": ("domains", "List what is installed."),
    "new": ("new", "Start a package for a domain of your own."),
    "conform": ("conform", "Check that a domain keeps the contract."),
    "mcp": ("mcp", "Serve solve, check and verify to agents, over stdio."),
}
"""Each command's module, which has a function of the command's name, and its summary."""

UNWRITABLE, FAULT, INTERRUPTED, CLOSED_PIPE = 2, 70, 130, 141

_heard: list[int] = []
_ending: list[bool] = []


def main() -> None:
    try:
        _reserve_closed_streams()
        _listen()
        # Imports and searches make many objects and few cycles: collecting often only costs time.
        gc.set_threshold(100_000)
        try:
            status = _run(sys.argv[1:])
        finally:  # Nothing is left to clean up.
            _ending.append(True)
    except BrokenPipeError:
        status = CLOSED_PIPE
    except BaseException as error:  # Uncaught, it would exit 1, which means a refutation.
        status = INTERRUPTED if isinstance(error, KeyboardInterrupt) else FAULT
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try once more on its way out, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()
    sys.exit(INTERRUPTED if _heard else status)


def _reserve_closed_streams() -> None:
    """Otherwise the next file opened would take a closed stream's number, and its output."""
    for name, mode, access in [
        ("stdin", "r", os.O_RDONLY),
        ("stdout", "w", os.O_RDONLY),  # Writing a result must fail, as it would have.
        ("stderr", "w", os.O_WRONLY),
    ]:
        if getattr(sys, name) is None:
            number = os.open(os.devnull, access)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, mode))


def _listen() -> None:
    """Make SIGTERM clean up just as Ctrl-C does."""

    def hear(number: int, frame: object) -> None:
        if _ending:
            os._exit(INTERRUPTED)
        _heard.append(number)
        raise KeyboardInterrupt

    def hear_again(dropped: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that lands in a finalizer."""
        if dropped.exc_type is KeyboardInterrupt:
            from threading import Timer

            Timer(0.01, interrupt_main).start()
        else:
            sys.__unraisablehook__(dropped)

    sys.unraisablehook = hear_again
    signal.signal(signal.SIGTERM, hear)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, hear)


def usage() -> str:
    commands = "\n".join(f"  {name:9}{summary}" for name, (_, summary) in COMMANDS.items())
    return (
        "usage: reason-tree COMMAND ...\n\nAnswers that come with their proof.\n\n"
        f"{commands}\n\n"
        'Try `reason-tree solve arithmetic "3 3 8 8"`, or `reason-tree solve DOMAIN --help`.'
    )


def _run(arguments: list[str]) -> int:
    name = arguments[0] if arguments else ""
    if name in ("-h", "--help", "help", "--version"):
        try:
            print(VERSION if name == "--version" else usage(), flush=True)
        except OSError as error:
            return CLOSED_PIPE if isinstance(error, BrokenPipeError) else UNWRITABLE
        return 0
    from reason_tree.cli.output import Output, status_of
    from reason_tree.contract import InputError, did_you_mean
    from reason_tree.trust.faults import fault

    try:
        if name not in COMMANDS:
            what = f"unknown command {name!r}.{did_you_mean(name, COMMANDS)}" if name else ""
            raise InputError(f"{what or 'give a command.'}\n\n{usage()}", "usage")
        command = getattr(import_module(f"reason_tree.cli.{COMMANDS[name][0]}"), name)
        status: int = command(arguments[1:])
        return status
    except HelpShown:
        return 0
    except (BrokenPipeError, KeyboardInterrupt):
        raise
    except BaseException as error:
        if _heard:  # Libraries turn a Ctrl-C that lands in them into errors of their own.
            return INTERRUPTED
        failure = fault(error)
        Output("--json" in arguments).error(failure)
        return status_of(failure)


class HelpShown(Exception):
    """In place of argparse's `SystemExit`, which a plugin could raise with any status."""
