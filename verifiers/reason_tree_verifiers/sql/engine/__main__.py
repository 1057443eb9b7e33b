"""Answer requests, one JSON line each: `[method, seconds, arguments]`."""

import faulthandler
import json
import os
import signal
import sys

import duckdb

from reason_tree_verifiers.sql.engine import BadInput
from reason_tree_verifiers.sql.engine.database import Database, brief


def limit_memory(megabytes: int) -> None:
    """DuckDB's own limit leaves out what one value takes, such as a huge string or list."""
    if sys.platform == "linux":
        import resource

        allowed = (2 * megabytes + 512 + 32 * (os.cpu_count() or 1)) * 2**20
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or allowed < soft:
            resource.setrlimit(resource.RLIMIT_DATA, (allowed, hard))


def main(megabytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    limit_memory(megabytes)
    database = Database(megabytes)
    for line in sys.stdin:
        method, seconds, arguments = json.loads(line)
        # The parent ends us at the limit. This is for when the parent itself was killed.
        faulthandler.dump_traceback_later(seconds + 5, exit=True)
        try:
            reply = {"value": getattr(database, method)(*arguments)}
        except BadInput as error:
            reply = {"bad_input": str(error)}
        except (MemoryError, duckdb.OutOfMemoryException):
            reply = {"undecided": ["query_memory", f"ran out of its {megabytes:,} MB of memory"]}
        except duckdb.Error as error:
            reply = {"undecided": ["query_undecided", f"could not be run here: {brief(error)}"]}
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
