"""The command line: find the command, and turn every way of ending into an exit status."""

import gc
import os
import signal
import sys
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

INTERRUPTED, CLOSED_PIPE = 130, 141


def main() -> None:
    # A polite kill cleans up just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports and searches make many objects and few cycles, so collecting often only costs time.
    gc.set_threshold(100_000)
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        status = CLOSED_PIPE
    except OSError:  # Not even the error could be written.
        status = 70
    if status in (CLOSED_PIPE, 70, 2):  # Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.freeze()
    sys.exit(status)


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
        print(VERSION if name == "--version" else usage())
        return 0
    from reason_tree.cli.output import Output, status_of
    from reason_tree.contract import InputError, did_you_mean
    from reason_tree.faults import fault

    try:
        if name not in COMMANDS:
            what = f"unknown command {name!r}.{did_you_mean(name, COMMANDS)}" if name else ""
            raise InputError(f"{what or 'give a command.'}\n\n{usage()}", "usage")
        command = getattr(import_module(f"reason_tree.cli.{COMMANDS[name][0]}"), name)
        status: int = command(arguments[1:])
        return status
    except HelpShown:
        return 0
    except BrokenPipeError:
        raise
    except (Exception, SystemExit) as error:
        failure = fault(error)
        Output("--json" in arguments).error(failure)
        return status_of(failure)


class HelpShown(Exception):
    """In place of argparse's `SystemExit`, which a plugin could raise with any status."""
