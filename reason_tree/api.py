"""`solve`, `check` and `verify` from Python, blocking and async."""

import json
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from reason_tree import problems
from reason_tree.audit import Audit, Saved, audit
from reason_tree.contract import Domain, InputError, Result, Verifier, validate
from reason_tree.controller import Controller, verifier_of
from reason_tree.plugins import domain_names, load_domain, load_verifier
from reason_tree.search.rules import Rules
from reason_tree.settings import Settings
from reason_tree.storage import as_result, read_objects
from reason_tree.threads import block_on


def solve(domain: Any, problem: Any = None, /, *, verifier: Any = None, **options: Any) -> Result:
    """Search for an answer. Ctrl-C ends the search, and returns the best result so far.

    `domain` is an installed domain's name, a `Domain`, or a plain adapter. `problem` is what the
    command line takes as INPUT, a dict, or the problem itself. `verifier` is a `Verifier`, a plain
    function, or "replay". The options are the command line's, such as `max_nodes` or `mate`.
    """
    return _block(_prepare(domain, problem, verifier, options), None)


def check(
    domain: Any, problem: Any, /, answer: str, *, verifier: Any = None, **options: Any
) -> Result:
    """Judge an answer, written as for `--answer`. The rest is as for `solve`."""
    return _block(_prepare(domain, problem, verifier, options), str(answer))


def verify(result: Result | dict[str, Any] | str | PathLike[str], /, **options: Any) -> Audit:
    """Run the verifier again on a result or a result file. The options are `verify_async`'s."""
    return block_on(partial(verify_async, result, **options))


async def solve_async(
    domain: Any, problem: Any = None, /, *, verifier: Any = None, **options: Any
) -> Result:
    return await _finish(_prepare(domain, problem, verifier, options), None)


async def check_async(
    domain: Any, problem: Any, /, answer: str, *, verifier: Any = None, **options: Any
) -> Result:
    return await _finish(_prepare(domain, problem, verifier, options), str(answer))


async def verify_async(
    result: Result | dict[str, Any] | str | PathLike[str],
    /,
    *,
    domain: Any = None,
    verifier: Any = None,
    expect: str | None = None,
    root: str | PathLike[str] | None = None,
    run_code: bool = False,
    verify_timeout: float | None = None,
) -> Audit:
    """For a domain that is not installed, give `domain` and `verifier` as they went to `solve`."""
    data, beside = _saved(result)
    saved = as_result(Saved, data, "the result")
    if domain is None and verifier is None:
        checker = installed_verifier(saved.domain)
    elif domain is None and verifier != "replay":
        checker = _as_verifier(verifier, Any)
    else:
        named = as_domain(domain, Any, verifier)
        if named.name != saved.domain:
            message = f"the result is of the domain {saved.domain!r}, not {named.name!r}"
            raise InputError(message, "usage", "domain")
        checker = verifier_of(named)
    return await audit(
        saved,
        checker,
        expect=expect,
        root=Path(root) if root else None,
        beside=beside,
        run_code=run_code,
        timeout=verify_timeout,
    )


def installed_verifier(name: str) -> Verifier[Any] | None:
    """A domain with a verifier's entry point is verified without importing its adapter."""
    found = load_verifier(name)
    return verifier_of(load_domain(name)) if not found and name in domain_names() else found


def as_domain(subject: Any, problem_type: Any, verifier: Any) -> Domain[Any]:
    if isinstance(subject, str):
        domain = load_domain(subject)
    elif isinstance(subject, Domain):
        domain = subject
    else:
        adapter = subject() if isinstance(subject, type) else subject
        domain = Domain(
            name=type(adapter).__name__,
            problem=problem_type,
            adapter=lambda run: adapter,
            strategy="proof@50%,alphabeta" if Rules(adapter).adversarial else "best-first",
        )
    if verifier is None or verifier == "replay":
        return replace(domain, verifier=verifier or domain.verifier)
    return replace(domain, verifier=_as_verifier(verifier, domain.problem))


def _as_verifier(verifier: Any, problem_type: Any) -> Verifier[Any]:
    if isinstance(verifier, Verifier):
        return verifier
    return Verifier(getattr(verifier, "__name__", type(verifier).__name__), problem_type, verifier)


def _prepare(subject: Any, problem: Any, verifier: Any, given: dict[str, Any]) -> Controller[Any]:
    domain = as_domain(subject, type(problem), verifier)
    shared = {name: given.pop(name) for name in Settings.model_fields if name in given}
    settings = validate(Settings, shared).with_environment()
    options = validate(problems.options_of(domain), given)
    if problems.is_model(domain.problem):
        problem = _problem(domain, problem, options)
    return Controller(domain, problem, options, settings)


def _problem(domain: Domain[Any], given: Any, options: BaseModel) -> Any:
    if given is None or isinstance(given, str | PathLike):
        source = None if given is None else str(given)
        return problems.only(problems.read(domain, source, options), source)
    # Only the domain's reader knows whether such an option changes the problem.
    if domain.read and (others := options.model_fields_set - domain.problem.model_fields.keys()):
        if not isinstance(given, dict):
            message = f"the option {min(others)} needs the problem as text, a path or a dict"
            raise InputError(message, "usage", min(others))
        return _problem(domain, json.dumps(problems.jsonable(given)), options)
    overrides = problems.overrides(domain, options)
    if overrides and isinstance(given, dict | BaseModel):
        fields = given if isinstance(given, dict) else type(given).model_fields
        given = {name: value for name, value in dict(given).items() if name in fields} | overrides
    return validate(domain.problem, given)


def _saved(result: Any) -> tuple[Any, Path]:
    if isinstance(result, Result | dict):
        return problems.jsonable(result), Path()
    (_, data), *rest = read_objects(str(result))
    if rest:
        raise InputError(f"{result} holds many results; give one at a time")
    return data, Path(result).parent


async def _finish(controller: Controller[Any], answer: str | None) -> Result:
    result = await controller.run(answer)
    controller.act(result)
    return result


def _block(controller: Controller[Any], answer: str | None) -> Result:
    return block_on(partial(_finish, controller, answer), controller.meter.interrupt)
