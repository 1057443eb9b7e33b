"""Answer requests, one JSON line each: `[method, arguments]`."""

import json
import os
import signal
import sys
from queue import SimpleQueue
from threading import Thread

from reason_tree_verifiers.sql.engine.database import Database


def limit_memory(megabytes: int) -> None:
    """DuckDB's own limit leaves out what one value takes, such as a huge string or list."""
    if sys.platform == "linux":
        import resource

        allowed = (2 * megabytes + 512 + 32 * (os.cpu_count() or 1)) * 2**20
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or allowed < soft:
            resource.setrlimit(resource.RLIMIT_DATA, (allowed, hard))


def listen(requests: SimpleQueue[str]) -> None:
    """Input ends when the parent does, even if it was killed. No query may outlive it."""
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)


def main(megabytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    limit_memory(megabytes)
    requests: SimpleQueue[str] = SimpleQueue()
    Thread(target=listen, args=[requests], daemon=True).start()
    database = Database(megabytes)
    while True:
        print(json.dumps(database.reply(*json.loads(requests.get()))), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
