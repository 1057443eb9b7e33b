"""Two small programs that outlive a killed reason-tree just long enough to clean up after it.

`supervisor.py watch PARENT LIFELINE COMMAND...` runs a command within limits, and ends all that it
started. `supervisor.py sweep FOLDER` removes a folder when its standard input closes. That pipe is
the lifeline: reason-tree and each supervisor hold it open until they exit.
"""

import os
import sys

COMMAND = [sys.executable, "-I", "-S", __file__]
MEMORY_BYTES = 4 * 2**30
FILE_BYTES = 256 * 2**20
PROCESSES = 256
OVER_LIMIT = 251
"""The exit status of a command that was ended for its memory or its processes."""

_THREADS = 2048
_TICK_SECONDS = 0.4
_PR_SET_CHILD_SUBREAPER = 36
_ADDR_NO_RANDOMIZE = 0x40000


def watch(parent: int, lifeline: str, command: list[str]) -> int:
    import signal

    if lifeline:
        os.set_inheritable(int(lifeline), False)
    if sys.platform == "linux":
        import ctypes

        libc = ctypes.CDLL(None)
        # A daemon that leaves its session still becomes our child, where we can find it.
        libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        # Addresses go into hashes, and so into the order of sets and the ids of tests.
        libc.personality(_ADDR_NO_RANDOMIZE)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    child = os.fork()
    if child == 0:
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        _become(command)
    over_limit = False

    def enforce(number: int, _: object) -> None:
        nonlocal over_limit
        family = _descendants()
        over_limit |= len(family) > PROCESSES or sum(family.values()) > 2 * MEMORY_BYTES
        if over_limit or number == signal.SIGTERM or os.getppid() != parent:
            _kill([-child, child, *family])

    signal.signal(signal.SIGTERM, enforce)
    signal.signal(signal.SIGALRM, enforce)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
    while (ended := os.wait())[0] != child:
        pass
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGALRM])
    try:
        while True:
            _kill([-child, *_descendants()])
            os.wait()
    except ChildProcessError:
        status = os.waitstatus_to_exitcode(ended[1])
        return OVER_LIMIT if over_limit else status if status >= 0 else 128 - status


def _become(command: list[str]) -> None:
    import resource

    os.setpgid(0, 0)
    limits = {
        resource.RLIMIT_DATA: MEMORY_BYTES,
        resource.RLIMIT_FSIZE: FILE_BYTES,
        resource.RLIMIT_CORE: 0,
    }
    if sys.platform == "linux":
        # The kernel counts all of the user's threads, so allow for those that run already.
        with open("/proc/loadavg") as load:
            limits[resource.RLIMIT_NPROC] = int(load.read().split()[3].split("/")[1]) + _THREADS
    for kind, limit in limits.items():
        try:
            resource.setrlimit(kind, (limit, limit))
        except (ValueError, OSError):
            continue  # The limit in force is lower still.
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(127)


def _descendants() -> dict[int, int]:
    """Each process below this one, and its resident bytes."""
    children: dict[int, list[tuple[int, int]]] = {}
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else []):
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:
                fields = stat.read().rpartition(b")")[2].split()
            children.setdefault(int(fields[1]), []).append((int(name), int(fields[21])))
        except (OSError, IndexError):
            continue
    family = children.pop(os.getpid(), [])
    for pid, _ in family:
        family.extend(children.pop(pid, []))
    return {pid: pages * os.sysconf("SC_PAGE_SIZE") for pid, pages in family}


def _kill(pids: list[int]) -> None:
    for pid in pids:
        try:
            os.kill(pid, 9)
        except OSError:
            continue


def remove(folder: str) -> None:
    """Remove a folder, even where a test took away the right to."""
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    for parent, names, _ in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            if not os.path.islink(path):
                os.chmod(path, 0o700)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    if sys.argv[1] == "watch":
        sys.exit(watch(int(sys.argv[2]), sys.argv[3], sys.argv[4:]))
    sys.stdin.read()
    remove(sys.argv[2])
