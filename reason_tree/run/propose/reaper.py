"""`reaper.py COMMAND`: run a shell command, and end all that it started when it ends, when this
is terminated, or when its parent dies. Unlike a verifier's sandbox, it sets no limits."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def main(command: str) -> int:
    parent, told_to_stop = os.getppid(), []
    signal.signal(signal.SIGTERM, lambda *_: told_to_stop.append(True))
    if sys.platform == "linux":
        import ctypes

        # A daemon that leaves its session still becomes our child, where we can find it.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    shell = subprocess.Popen(command, shell=True, start_new_session=True)
    while shell.poll() is None and not told_to_stop and os.getppid() == parent:
        with suppress(subprocess.TimeoutExpired):
            shell.wait(0.1)
    with suppress(OSError):
        os.killpg(shell.pid, signal.SIGKILL)
    status = shell.wait()
    while children := _children():
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    return status if status >= 0 else 128 - status


def _children() -> list[int]:
    found = []
    for status in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int((status / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(status.name))
    return found


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
