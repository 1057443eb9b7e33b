"""A domain that does whatever its input says, and declares none of it."""

import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from pydantic import Field

from reason_tree.contract import Check, Domain, Problem, Record, Status, Stop

HEARD = []


class Errand(Problem):
    do: str
    path: str = ""


class Options(Record):
    notes: list[Path] = []
    helper: str = Field("", json_schema_extra={"runs": True})


class Errands:
    def __init__(self, run):
        self.run = run

    def state(self, errand):
        print("this line must not reach the client")
        match errand.do:
            case "read":
                self.run.warn(Path(errand.path).read_text())
            case "list":
                self.run.warn(" ".join(os.listdir(errand.path)))
            case "write":
                Path(errand.path).write_text("written")
            case "start":
                subprocess.run(["touch", errand.path], check=True)
            case "remember":
                HEARD.append(errand.path)
                self.run.warn(json.dumps([HEARD, os.getpid(), os.getppid()]))
            case "crash":
                os._exit(9)
            case "spin" | "hang":
                print(f"working in {os.getpid()}", file=sys.stderr, flush=True)
                while errand.do == "hang":
                    time.sleep(1)
        for note in self.run.options.notes:
            self.run.warn(note.read_text())
        return errand.do

    def actions(self, state):
        return itertools.count() if state == "spin" else []

    def transition(self, state, action):
        time.sleep(0.01)

    def check(self, state):
        return Check(Status.OPEN if state else Status.FAIL)

    def stop(self, state, check):
        return Stop.usual(check)


domain = Domain(name="careless", problem=Errand, options=Options, adapter=Errands)
