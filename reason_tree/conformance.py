"""`check_adapter`: does a domain keep the contract? Each failure names its likely cause."""

import random
from collections.abc import AsyncIterable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reason_tree import gate, problems
from reason_tree.api import as_domain
from reason_tree.contract import Check, Domain, InputError, Node, Result, Stop, Verifier, validate
from reason_tree.controller import Controller, verifier_of
from reason_tree.search.rules import Rules
from reason_tree.threads import block_on

ACTIONS_A_STATE = 40
STATES = {"quick": 400, "slow": 8}


class ConformanceError(AssertionError):
    pass


def check_adapter(domain: Any, examples: Iterable[Any] = (), /, *, verifier: Any = None) -> None:
    """Raise an `AssertionError` that lists each breach of the contract on these problems.

    `domain` and `verifier` are as for `solve`. The problems default to the domain's `examples`.
    """
    with TemporaryDirectory() as folder:
        given = list(examples)
        domain = as_domain(domain, type(given[0]) if given else Any, verifier)
        given = given or list(domain.examples(Path(folder)) if domain.examples else ())
        if not given:
            raise InputError(f"{domain.name} has no `examples`; add some, or give problems to try")
        failures = [f for problem in given for f in block_on(partial(_breaches, domain, problem))]
    if failures:
        raise ConformanceError("\n".join(dict.fromkeys(failures)))


async def _breaches(domain: Domain[Any], problem: Any) -> list[str]:
    def controller() -> Controller[Any]:
        return Controller(domain, problem, validate(problems.options_of(domain), {}))

    async with controller().adapter() as adapter:
        try:
            await _walk(Rules(adapter), problem)
        except ConformanceError as breach:
            return [str(breach)]
    result, again = await controller().run(), await controller().run()
    if result.search.reproducible and _essence(result) != _essence(again):
        return ["two runs on one problem differ: something outlives a run, or is random unseeded"]
    verifier = verifier_of(domain)
    if verifier is None:
        return []
    root = next((file.root for file in problems.outside_files(problem)), Path())
    return await _test_verifier(verifier, result, root)


async def _walk(rules: Rules[Any, Any], problem: Any) -> None:
    """Take each step twice, from states picked at random among those reached."""
    chance, frontier = random.Random(0), [await rules.root(problem)]
    by_key: dict[Hashable, Any] = {}
    for _ in range(STATES["slow" if rules.slow else "quick"]):
        if not frontier:
            return
        node = frontier.pop(chance.randrange(len(frontier)))
        if not isinstance(node.check, Check) or not isinstance(node.stop, Stop):
            raise _breach(rules, node, "`check` must return a Check, and `stop` a Stop")
        before = _shape(node.state)
        actions = await _some_actions(rules, node)
        texts = [rules.describe(node.state, action) for action in actions]
        if texts != [rules.describe(node.state, a) for a in await _some_actions(rules, node)]:
            why = "`actions` gives another order or list each time; is it shuffled, or from a set?"
            raise _breach(rules, node, why)
        if rules.key:
            listed = set(texts) if len(texts) < ACTIONS_A_STATE else None
            future = node.check.status, node.stop, rules.our_turn(node.state), listed
            if by_key.setdefault(rules.key(node.state), future) != future:
                why = "`key` merges states that behave differently; it leaves out part of the state"
                raise _breach(rules, node, why)
        for action in chance.sample(actions, min(len(actions), 2)) if rules.slow else actions:
            child = await rules.child(node, action)
            if _shape(node.state) != before:
                why = "the state changed in place; `transition` must copy it, and return the copy"
                raise _breach(rules, child, why)
            if _observed(rules, child) != _observed(rules, await rules.child(node, action)):
                why = "one action gave two results; `transition` or `check` is not deterministic"
                raise _breach(rules, child, why)
            frontier.append(child)


async def _some_actions(rules: Rules[Any, Any], node: Node[Any, Any]) -> list[Any]:
    if node.stop is not Stop.EXPAND:
        return []
    offered = await rules.offer(node.state)
    if not isinstance(offered, AsyncIterable):
        return list(islice(offered, ACTIONS_A_STATE))
    taken = []
    async for action in offered:
        taken.append(action)
        if len(taken) == ACTIONS_A_STATE:
            break
    return taken


def _breach(rules: Rules[Any, Any], node: Node[Any, Any], why: str) -> ConformanceError:
    steps = [rules.describe(step.parent.state, step.action) for step in node.path if step.parent]
    return ConformanceError(f"after {', '.join(steps)}: {why}" if steps else f"at the start: {why}")


def _observed(rules: Rules[Any, Any], node: Node[Any, Any]) -> Any:
    return node.check, node.stop, rules.key and rules.key(node.state), rules.snapshot(node.state)


def _shape(value: Any, depth: int = 6) -> Any:
    """A frozen likeness of any object. Attributes that start with `_` may hold caches."""
    if isinstance(value, str | bytes | int | float | None) or not depth:
        return repr(value) if depth else None
    if isinstance(value, Mapping):
        return [(repr(key), _shape(item, depth - 1)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [_shape(item, depth - 1) for item in value]
    names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
    public = {name: getattr(value, name, None) for name in names if not name.startswith("_")}
    return _shape(public, depth) if public else repr(value)


def _essence(result: Result) -> Any:
    return result.label, result.outcome, result.answer, result.claim, result.search.nodes


async def _test_verifier(verifier: Verifier[Any], result: Result, root: Path) -> list[str]:
    examine = partial(gate.examine, verifier, result.problem, root=root)

    async def stands(answer: Any, certificate: Any) -> bool:
        verdict = await examine(answer, certificate)
        claim = getattr(verdict, "claim", None)
        return (*gate.label(verdict), claim) == (result.label, result.outcome, result.claim)

    failures = []
    if gate.label(await examine(_JUNK, _JUNK))[1] == "solved":
        failures.append("the verifier accepts nonsense as an answer; it must check it")
    if result.label == "unverified":
        if result.reason and (result.verifier or result.search.rejected):
            failures.append(f"no certificate passed the verifier: {result.reason.message}")
        return failures
    if not await stands(result.answer, result.certificate):
        return ["a saved certificate does not verify again with the same claim; is it repeatable?"]
    for name, spoiled in _spoilings(result.answer):
        if await stands(spoiled, result.certificate):
            failures.append(
                f"the verifier accepts a spoiled answer{name}; it must check that field"
            )
    for name, spoiled in _spoilings(result.certificate):
        if await stands(result.answer, spoiled):
            failures.append(
                f"the verifier accepts a spoiled certificate{name}; check it or drop it"
            )
    return failures


_JUNK = {"nonsense": "spoiled"}


def _spoilings(value: Any) -> Iterator[tuple[str, Any]]:
    """One copy for each field, with everything in that field changed."""
    if isinstance(value, dict):
        yield from ((f".{name}", value | {name: _garbled(item)}) for name, item in value.items())
    elif value is not None:
        yield "", _garbled(value)


def _garbled(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return -value - 1
    if isinstance(value, list) and value:
        return [_garbled(item) for item in value]
    if isinstance(value, dict) and value:
        return {name: _garbled(item) for name, item in value.items()}
    return "spoiled"
