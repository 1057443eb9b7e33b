"""Run a command many times, each in its own folder, with Ctrl-C pressed at another moment.

A moment is the so-manyth call or return in the main thread, so that no stretch is missed for being
short. Usage: sweep.py MOMENTS WARM ARGUMENTS...; if WARM, the imports are done beforehand.
"""

import json
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

from reason_tree import cli


def run(number, moment):
    """In a child that leads its own process group, as a terminal's job does."""
    folder = Path(f"moment-{number}")
    folder.mkdir()
    for name in ("hands.txt", "saved.json"):
        os.link(name, folder / name)
    (errors, their_errors), (notes, their_notes) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        os.setsid()
        os.chdir(folder)
        os.dup2(their_errors, 2)
        live(moment, their_notes)
    os.close(their_errors)
    os.close(their_notes)
    with open(errors) as stream, open(notes) as noted:
        ended = {"errors": stream.read(), "at": noted.read()}  # Not before every worker has left.
    ended["status"] = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    (folder / "ended").write_text(json.dumps(ended))
    return ended["at"]


def live(moment, notes):
    events, counting = 0, False

    def count(frame, event, argument):
        nonlocal events, counting
        if frame.f_code is cli._run.__code__ and event in ("call", "return"):
            counting = event == "call"
        if counting and (events := events + 1) == moment:
            os.write(notes, f"{frame.f_code.co_filename}:{frame.f_lineno} {event}".encode())
            os.killpg(os.getpid(), signal.SIGINT)

    sys.setprofile(count)
    try:
        cli.main()
    finally:
        if not moment:
            os.write(notes, str(events).encode())


if __name__ == "__main__":
    moments, warm = int(sys.argv.pop(1)), sys.argv.pop(1) == "True"
    if warm:
        import reason_tree

        for name in ("cli.many", "cli.verify", "view.html", "view.terminal", "cli.summary"):
            import_module(f"reason_tree.{name}")
        import_module("concurrent.futures.process")
        reason_tree.verify("saved.json")
        reason_tree.solve("arithmetic", "24")
    total = int(run(0, None))
    for number in range(1, moments + 1):
        run(number, total * number // (moments + 1))
