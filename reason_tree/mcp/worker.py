"""Each call in a process of its own, which can be confined and can always be stopped.

The worker loads a domain once, and forks before it reads each call, so no call sees another's
state. A call is one line of JSON in, and one out. When standard input closes, it stops as for
Ctrl-C.
"""

import _thread
import gc
import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any, get_args

from reason_tree.api import solving, verifying
from reason_tree.contract import Domain, InputError, Record, Result, did_you_mean
from reason_tree.mcp import catalogue, confinement
from reason_tree.mcp.calls import READY, TOOLS, Check, Domains, Limits, Solve, Verify
from reason_tree.run.problems import options_of
from reason_tree.trust.faults import fault
from reason_tree.trust.plugins import load_domain
from reason_tree.trust.serialization import jsonable
from reason_tree.trust.storage import error_line

CLEANUP_SECONDS = 5


def main() -> None:
    # The pipes move out of the way of a plugin that prints, or that reads standard input.
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    _warm_up(sys.argv[1])
    while _can_fork() and (child := os.fork()):
        if os.waitpid(child, 0)[1]:
            os._exit(1)
        os.write(replies.fileno(), READY)
    if not (line := requests.readline()):
        os._exit(1)
    try:
        tool, arguments, limits, scratch = json.loads(line)
        threading.Thread(target=_stop_when_closed, args=[requests.fileno()], daemon=True).start()
        call = TOOLS[tool].model_validate(arguments)
        value = _serve(call, Limits.model_validate(limits), Path(scratch))
        reply = json.dumps({"value": jsonable(value)})
    except KeyboardInterrupt:
        reply = error_line(InputError("the call ran past the server's time limit", "timeout"))
    except PermissionError as error:
        reply = error_line(InputError(f"{error.filename}: {error.strerror}", "refused"))
    except (Exception, SystemExit) as error:
        reply = error_line(fault(error))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies.write(reply.encode())
    replies.flush()
    os._exit(0)  # An abandoned thread of a blocking adapter would hold up a normal exit.


def _warm_up(name: str) -> None:
    """Import the domain and build its schemas. Whatever fails here fails again in the call."""
    with suppress(Exception, SystemExit):
        catalogue.runs_code(load_domain(name))
    models: list[type[Record]] = [Record]
    for model in models:
        models += model.__subclasses__()
        with suppress(Exception):
            model.model_rebuild()
    sys.stdout.flush()
    gc.freeze()  # A collection in the fork would copy every page.


def _can_fork() -> bool:
    """Only on Linux, and with no other thread, whose locks the fork would inherit held."""
    tasks = Path("/proc/self/task")
    return hasattr(os, "fork") and tasks.is_dir() and len(os.listdir(tasks)) == 1


def _stop_when_closed(descriptor: int) -> None:
    os.read(descriptor, 1)
    _thread.interrupt_main()
    time.sleep(CLEANUP_SECONDS)
    os._exit(1)


def _serve(call: Any, limits: Limits, scratch: Path) -> Any:
    confinement.enter(limits.root, scratch)
    if isinstance(call, Domains):
        if call.domain is None:
            return catalogue.listing(limits.run_code)
        return catalogue.description(load_domain(call.domain), limits.run_code, scratch)
    if isinstance(call, Verify):
        return _verify(call, limits, scratch)
    return _solve(call, limits, scratch)


def _verify(call: Verify, limits: Limits, scratch: Path) -> Any:
    if isinstance(call.result, str):
        confinement.refuse_outside(call.result, "result")
    if not limits.run_code:
        confinement.watch(scratch, run_code=False)
    return verifying.verify(
        call.result,
        expect=call.expect,
        run_code=limits.run_code,
        verify_timeout=limits.verify_timeout,
    )


def _solve(call: Solve, limits: Limits, scratch: Path) -> Result:
    domain = load_domain(call.domain)
    if off := catalogue.why_off(domain, limits.run_code):
        raise InputError(off, "needs_run_code", "domain")
    options = {
        name: _option(domain, name, value, limits, scratch) for name, value in call.options.items()
    }
    for field in ("problem", "answer"):
        # Either may be the thing itself or a path, and only the domain knows which.
        text = getattr(call, field, None)
        if isinstance(text, str) and os.path.exists(os.path.expanduser(text.strip())):
            confinement.refuse_outside(text.strip(), field)
    problem = _input(call)
    if not catalogue.runs_code(domain):  # Such a domain needs the project's own interpreter.
        confinement.watch(scratch, run_code=limits.run_code)

    caps = {"max_nodes": limits.max_nodes, "timeout": limits.timeout}
    usual = {"max_nodes": domain.budget.nodes, "timeout": domain.budget.seconds}
    settings: dict[str, Any] = {
        name: min(getattr(call, name) or usual[name] or cap, cap) for name, cap in caps.items()
    }
    settings |= {"strategy": call.strategy, "max_depth": call.max_depth}
    settings |= {"verify_timeout": limits.verify_timeout, "model": "", "base_url": ""}
    if isinstance(call, Check):
        result = solving.check(domain, problem, call.answer, **options, **settings)
    else:
        result = solving.solve(domain, problem, **options, **settings)
    capped = [
        f"The server capped {name} at {cap:,}."
        for name, cap in caps.items()
        if (getattr(call, name) or 0) > cap
    ]
    return result.model_copy(update={"warnings": [*result.warnings, *capped]})


def _input(call: Solve) -> Any:
    problem = call.problem
    if isinstance(problem, str) and "\n" in problem.strip() and problem.lstrip()[0] != "{":
        sys.stdin = TextIOWrapper(BytesIO(problem.encode()), "utf-8")
        return "-"
    return problem


def _option(domain: Domain[Any], given: str, value: Any, limits: Limits, scratch: Path) -> Any:
    fields = options_of(domain).model_fields
    name = next((n for n, field in fields.items() if given in (n, field.alias)), None)
    if name is None:
        hint = did_you_mean(given, fields) or " The `domains` tool lists its options."
        raise InputError(f"{domain.name} has no option {given!r}.{hint}", "usage", given)
    if why := catalogue.why_withheld(name, fields[name], limits.run_code):
        raise InputError(f"the option {given} is off: {why}", "refused", given)
    if not _names_files(fields[name].annotation):
        return value

    def located(item: Any, number: int) -> Any:
        if isinstance(item, str) and "\n" in item:
            (path := scratch / f"{name}-{number}").write_bytes(item.encode())
            return str(path)
        if isinstance(item, str):
            confinement.refuse_outside(item, given)
        return item

    if isinstance(value, list):
        return [located(item, number) for number, item in enumerate(value, 1)]
    return located(value, 1)


def _names_files(annotation: Any) -> bool:
    return annotation is Path or any(map(_names_files, get_args(annotation)))


if __name__ == "__main__":
    main()
