"""Does a domain keep the contract? Each failure names its likely cause."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from warnings import warn

from reason_tree.conformance.costs import CostCheck
from reason_tree.conformance.elsewhere import Listings, compare_elsewhere, controller_for
from reason_tree.conformance.near_misses import near_misses
from reason_tree.conformance.report import Breach, Report
from reason_tree.conformance.spoiling import try_verifier
from reason_tree.conformance.walk import Walk, blaming
from reason_tree.contract import TRY_ALL, Domain, InputError, Picture, Result, validate
from reason_tree.contract.rules import own_extra
from reason_tree.run import problems
from reason_tree.run.controller import Controller, verifier_of
from reason_tree.run.domains import as_domain
from reason_tree.search.chain import parse_chain, reads_costs
from reason_tree.trust.serialization import is_model, root_of
from reason_tree.trust.threads import block_on


def check_adapter(
    domain: Any,
    examples: Iterable[Any] = (),
    /,
    *,
    verifier: Any = None,
    strategy: str | None = None,
) -> None:
    """Raise an `AssertionError` that lists each breach of the contract on these problems.

    `domain`, `verifier`, `strategy` and each problem are as for `solve`. The problems default to
    the domain's `examples`. An extra that seems misspelt gets a warning.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    report = examine(domain, examples, verifier, strategy)
    if report.failures:
        raise AssertionError(str(report))
    for miss in report.near_misses:
        warn(f"{report.domain}: {miss}", stacklevel=2)


def examine(
    subject: Any, examples: Iterable[Any] = (), verifier: Any = None, strategy: str | None = None
) -> Report:
    given = list(examples)
    domain = as_domain(subject, type(given[0]) if given else Any, verifier)
    if strategy and parse_chain(strategy) and domain.strategy != TRY_ALL:
        domain = replace(domain, strategy=strategy)
    report = Report(domain.name)
    with TemporaryDirectory() as folder, TemporaryDirectory() as spare:
        tried = [_problem(domain, each) for each in given]
        tried = tried or list(domain.examples(Path(folder)) if domain.examples else ())
        if not tried:
            raise InputError(f"{domain.name} has no `examples`; add some, or give problems to try")
        walked: list[tuple[Any, Listings]] = []
        labels = set()
        for problem in tried:
            report.problems += 1
            with _reporting(report):
                walked.append((problem, block_on(partial(_walk, domain, problem, report))))
                labels.add(block_on(partial(_solve, domain, problem, report)).label)
        if not isinstance(subject, str):
            report.unchecked.append("the order of actions in other processes, which takes a name.")
        elif walked:
            with _reporting(report):
                compare_elsewhere(subject, walked, Path(spare, "listings.json"))
    if verifier_of(domain) is None:
        report.unchecked.append("a verifier. There is none, so no result can be verified.")
    elif labels == {"unverified"}:
        report.unchecked.append("spoiled certificates, since no problem here ends with one.")
    return report


@contextmanager
def _reporting(report: Report) -> Iterator[None]:
    try:
        yield
    except Breach as breach:
        report.add(breach.failure)


def _problem(domain: Domain[Any], given: Any) -> Any:
    if not is_model(domain.problem):
        return given
    if isinstance(given, str | PathLike):
        options = validate(problems.options_of(domain), {})
        return problems.only(problems.read(domain, str(given), options), str(given))
    return validate(domain.problem, given)


async def _walk(domain: Domain[Any], problem: Any, report: Report) -> Listings:
    with blaming("building the adapter"):
        controller = controller_for(domain, problem)
        await controller.interpret()
        async with controller.adapter() as adapter:
            report.near_misses = list(dict.fromkeys([*report.near_misses, *near_misses(adapter)]))
            walk = Walk(adapter)
            try:
                await walk.run(controller.problem, quick=400, slow=8)
            finally:
                report.states += len(walk.listings)
            await _try_costs(adapter, controller, report)
    return walk.listings


async def _try_costs(adapter: Any, controller: Controller[Any], report: Report) -> None:
    """Under a strategy that reads no costs, `cost` and `bound` may mean something else."""
    if reads_costs(controller.strategy()):
        with blaming("trying the costs"):
            await CostCheck(adapter).run(controller.problem)
    elif any(own_extra(adapter, name) for name in ("cost", "bound")):
        try:
            await CostCheck(adapter).run(controller.problem)
        except Breach as breach:
            miss = f"astar would go wrong: {breach.failure.found} {breach.failure.cause}"
            report.near_misses += [miss] * (miss not in report.near_misses)
        except Exception:
            report.unchecked.append("`cost` and `bound`, which are not as astar takes them.")


async def _solve(domain: Domain[Any], problem: Any, report: Report) -> Result:
    with blaming("solving"):
        result, again = [await controller_for(domain, problem).run() for _ in range(2)]
    if result.search.reproducible and _essence(result) != _essence(again):
        cause = "something outlives a run, such as a global or a cache, or is random and unseeded."
        raise Breach("determinism", "two runs on one problem differ.", cause)
    with _reporting(report):
        _draw(domain, result)
    if verifier := verifier_of(domain):
        await try_verifier(verifier, result, root_of(problem) or Path(), report)
    return result


def _essence(result: Result) -> Any:
    return result.label, result.outcome, result.answer, result.search.nodes


def _draw(domain: Domain[Any], result: Result) -> None:
    for node in [None, *result.tree] if domain.picture else ():
        assert domain.picture
        place = f"drawing {node.action if node else 'the whole result'}"
        with blaming(place):
            pictures = domain.picture(result, node)
            if not all(isinstance(picture, Picture) for picture in pictures):
                cause = "`picture` must return a list of Text, Table, Grid or Bars."
                raise Breach("picture", f"{place} gave {pictures!r:.120}.", cause)
