"""The process that holds DuckDB. A query that runs too long or grows too large ends only this."""

import os
import pickle
import signal
import sys
from queue import SimpleQueue
from threading import Thread
from typing import Any

from reason_tree_verifiers.shared.duckdb_session.database import Database


def limit_memory(megabytes: int) -> None:
    """DuckDB's own limit leaves out what one value takes, such as a huge string or list."""
    if sys.platform == "linux":
        import resource

        allowed = (2 * megabytes + 512 + 32 * (os.cpu_count() or 1)) * 2**20
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or allowed < soft:
            resource.setrlimit(resource.RLIMIT_DATA, (allowed, hard))


def listen(requests: SimpleQueue[Any]) -> None:
    """Input ends when the parent does, even if it was killed. No query may outlive it."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main(megabytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    limit_memory(megabytes)
    requests: SimpleQueue[Any] = SimpleQueue()
    Thread(target=listen, args=[requests], daemon=True).start()
    database = Database(megabytes)
    while True:
        reply = pickle.dumps(database.attempt(*requests.get()))
        sys.stdout.buffer.write(len(reply).to_bytes(8) + reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(int(sys.argv[1]))
