"""`solve` and `check` from Python, blocking and async."""

import json
from functools import partial
from os import PathLike
from typing import Any

from pydantic import BaseModel

from reason_tree.contract import Domain, InputError, Result, validate
from reason_tree.contract.reading import collecting_warnings
from reason_tree.run import problems
from reason_tree.run.controller import Controller
from reason_tree.run.domains import as_domain
from reason_tree.run.settings import Settings
from reason_tree.trust.serialization import is_model, jsonable
from reason_tree.trust.threads import block_on


def solve(domain: Any, problem: Any = None, /, *, verifier: Any = None, **options: Any) -> Result:
    """Search for an answer. Ctrl-C ends the search, and returns the best result so far.

    `domain` is an installed domain's name, a `Domain`, or a plain adapter. `problem` is what the
    command line takes as INPUT, a dict, or the problem itself. `verifier` is a `Verifier`, a plain
    function, or "replay". The options are the command line's, such as `max_nodes` or `mate`.
    `proposer` also takes a function, and `model` a function or a client.
    """
    return _block(_prepare(domain, problem, verifier, options), None)


def check(
    domain: Any, problem: Any, /, answer: Any, *, verifier: Any = None, **options: Any
) -> Result:
    """Judge an answer, written as for `--answer` or given as data. The rest is as for `solve`."""
    return _block(*_prepare_check(domain, problem, answer, verifier, options))


async def solve_async(
    domain: Any, problem: Any = None, /, *, verifier: Any = None, **options: Any
) -> Result:
    return await _finish(_prepare(domain, problem, verifier, options), None)


async def check_async(
    domain: Any, problem: Any, /, answer: Any, *, verifier: Any = None, **options: Any
) -> Result:
    return await _finish(*_prepare_check(domain, problem, answer, verifier, options))


def _prepare_check(
    subject: Any, problem: Any, answer: Any, verifier: Any, given: dict[str, Any]
) -> tuple[Controller[Any], Any]:
    setup = Setup(subject, type(problem), verifier, given)
    problem, answer = problems.paired(setup.domain, problem, answer)
    return setup.controller(problem), str(answer) if answer is None else answer


class Setup:
    """A domain with its options, read once for any number of problems."""

    def __init__(
        self, subject: Any, problem_type: Any, verifier: Any, given: dict[str, Any]
    ) -> None:
        self.domain = domain = as_domain(subject, problem_type, verifier)
        shared = {name: given.pop(name) for name in problems.settings_of(domain) if name in given}
        objects = [n for n in ("model", "proposer") if not isinstance(shared.get(n), str | None)]
        self._own = {name: shared[name] for name in objects}
        if not callable(self._own.get("proposer", callable)):
            raise InputError("proposer takes a function, or a command", "usage", "proposer")
        shared |= dict.fromkeys(objects, "the caller's own")
        self.settings = validate(Settings, shared).with_environment()
        self.options = validate(problems.options_of(domain), given)

    def controller(self, problem: Any, kind: type[Controller[Any]] = Controller) -> Controller[Any]:
        domain, options = self.domain, self.options
        with collecting_warnings() as warnings:
            problem = _problem(domain, problem, options) if is_model(domain.problem) else problem
        return kind(domain, problem, options, self.settings, warnings, self._own)


def _prepare(subject: Any, problem: Any, verifier: Any, given: dict[str, Any]) -> Controller[Any]:
    return Setup(subject, type(problem), verifier, given).controller(problem)


def _problem(domain: Domain[Any], given: Any, options: BaseModel) -> Any:
    if given is None or isinstance(given, str | PathLike):
        source = None if given is None else str(given)
        return problems.only(problems.read(domain, source, options), source)
    # Only the domain's reader knows whether such an option changes the problem.
    if domain.read and (others := options.model_fields_set - domain.problem.model_fields.keys()):
        if not isinstance(given, dict):
            message = f"the option {min(others)} needs the problem as text, a path or a dict"
            raise InputError(message, "usage", min(others))
        return _problem(domain, json.dumps(jsonable(given)), options)
    overrides = problems.overrides(domain, options)
    if overrides and isinstance(given, dict | BaseModel):
        fields = given if isinstance(given, dict) else type(given).model_fields
        given = {name: value for name, value in dict(given).items() if name in fields} | overrides
    return validate(domain.problem, given)


async def _finish(controller: Controller[Any], answer: Any) -> Result:
    result = await controller.run(answer)
    controller.act(result)
    return result


def _block(controller: Controller[Any], answer: Any) -> Result:
    return block_on(partial(_finish, controller, answer), controller.meter.interrupt)
