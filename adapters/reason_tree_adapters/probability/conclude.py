"""A solution as a candidate, with scenarios and measurements as its side branches."""

from dataclasses import replace
from fractions import Fraction
from math import inf

import anyio.to_thread

from reason_tree.contract import TRY_ALL, Branch, Candidate, Reason, Run
from reason_tree_adapters.probability.adapter import Bounding, FactSet
from reason_tree_adapters.probability.bound import Bounded
from reason_tree_adapters.probability.measure import Measuring
from reason_tree_adapters.probability.names import unstated_partition
from reason_tree_adapters.probability.pictures import recount
from reason_tree_verifiers.probability.certificate import Answer, Certificate, percent, spoken_range
from reason_tree_verifiers.probability.problem import ProbabilityProblem
from reason_tree_verifiers.shared.fact_parser import names_in, read_rounded
from reason_tree_verifiers.shared.linear_constraints import Puzzle, Quantity, System
from reason_tree_verifiers.shared.wording import listed

_Run = Run[ProbabilityProblem]

FEW_EVENTS = 8
"""Past this, each estimate is slow enough that fewer are made."""
SETTLING_SECONDS = 20
"""For finding a set of measurements, which is no search and so is outside the budget."""


async def conclude(run: _Run, state: FactSet, proposed: str | None) -> Candidate:
    puzzle, found = run.problem.puzzle(), state.found
    if isinstance(found, Bounded):
        candidate = await _bounded(run, puzzle, found, proposed)
    elif isinstance(found, Certificate):
        candidate = _collided(puzzle, found)
    else:
        assert found
        candidate = _not_linear(found)
    assert candidate.tree
    branches = [candidate.tree, *(await _scenarios(run) if run.problem.scenarios else [])]
    return replace(candidate, tree=Branch("start", "survived", children=branches))


async def _bounded(run: _Run, puzzle: Puzzle, found: Bounded, proposed: str | None) -> Candidate:
    answer, said = found.answer, spoken_range(found.low, found.high)
    branch = Branch("the stated facts", "survived", said, state=answer.model_dump())
    certificate = found.certificate.model_copy(update={"proposed": proposed})
    if found.low < found.high:
        _warn_if_one_sided(run, puzzle)
        for warning in unstated_partition(puzzle):
            run.warn(warning)
        sentences = recount(puzzle.question, found.worlds)
        run.details["worlds"] = dict(zip(("low", "high"), sentences, strict=True))
        for end, sentence in zip(("lowest", "highest"), sentences, strict=True):
            branch.children.append(Branch(f"{end} world", note=sentence, state={"world": end}))
    if proposed is not None and not found.allows(*read_rounded(proposed)):
        value, _ = read_rounded(proposed)
        return Candidate(Answer.of(value, value), certificate, tree=branch)
    settle = await _advise(run, puzzle, found, branch) if found.low < found.high else []
    return Candidate(answer, certificate, settle=settle, tree=branch)


def _warn_if_one_sided(run: _Run, puzzle: Puzzle) -> None:
    """In textbooks, "independent given c" also covers `not c`. Here it does not."""
    stated = {fact.given: fact.text for fact in puzzle.facts if fact.independence}
    for given, text in stated.items():
        if not given.certain and ~given not in stated:
            run.warn(f"{text} says nothing of the cases with `{(~given).text}`.")


def _collided(puzzle: Puzzle, certificate: Certificate) -> Candidate:
    collision = certificate.collision
    assert collision
    facts = [puzzle.facts[number - 1].text for number in collision.facts]
    note = "these rule out the question's condition" if collision.question else "these collide"
    branch = Branch("the stated facts", "refuted", f"{note}: {'; '.join(facts)}")
    return Candidate(None, certificate, details={"collision": facts}, tree=branch)


def _not_linear(system: System) -> Candidate:
    events, given = system.pending[0]
    open_ones = [str(Quantity(event, given)) for event in events]
    message = (
        f"the stated independence of {' and '.join(f'`{event.text}`' for event in events)} is "
        f"not linear, since the other facts do not fix {' or '.join(open_ones)}"
    )
    which = "all but one of" if len(events) > 2 else "one of"
    return Candidate(
        None,
        reason=Reason(code="not_linear", message=message),
        settle=[f"State {which} {', '.join(open_ones)} exactly, or leave the independence out."],
        tree=Branch("the stated facts", note=message),
    )


async def _scenarios(run: _Run) -> list[Branch]:
    adapter = Bounding(list(run.problem.scenarios))
    finding = await run.explore(adapter, run.problem, TRY_ALL)
    solved = {leaf.action: leaf.state for leaf in finding.leaves}
    branches, run.details["scenarios"] = [], {}
    for name, assumed in run.problem.scenarios.items():
        reached = solved.get(name, FactSet(run.problem))
        state, said = adapter.snapshot(reached), "not reached within the budget"
        if isinstance(reached.found, Bounded):
            said = spoken_range(reached.found.low, reached.found.high)
        elif isinstance(reached.found, Certificate):
            said = "no value is possible"
        elif reached.found:
            said = "no bound, since the independence is not linear"
        note = f"{said}, only if {' and '.join(assumed) or 'nothing more is assumed'}"
        run.details["scenarios"][name] = {"assumes": assumed, "answer": state, "note": note}
        branches.append(Branch(adapter.describe(reached, name), note=note, state=state))
    return branches


async def _advise(run: _Run, puzzle: Puzzle, found: Bounded, branch: Branch) -> list[str]:
    asked_about = [puzzle.events[name] for name in names_in(run.problem.question)]
    measuring = Measuring(puzzle, found, asked_about)
    nodes = 1000 if len(puzzle.events) <= FEW_EVENTS else 160
    finding = await run.explore(measuring, None, "best-first", nodes=nodes)
    ranking = measuring.ranking()
    together = []
    with anyio.move_on_after(min(SETTLING_SECONDS, run.budget.seconds or inf)) as settling:
        together = await anyio.to_thread.run_sync(measuring.settling, abandon_on_cancel=True)
    names = [str(measurement) for measurement in together]
    run.details["settled_by"], run.details["measurements"] = names, []
    for forecast in ranking:
        name, widest = str(forecast.measurement), round(forecast.widest, 12)
        run.details["measurements"].append({"measurement": name, "widest": float(f"{widest:.3g}")})
        note = f"could leave a range {_points(widest)} wide"
        branch.children.append(Branch(f"measure {name}", note=note))

    if len(names) == 1:
        return [f"Measuring {names[0]} would settle it."]
    advice = []
    if ranking:
        advice.append(
            f"Measure {ranking[0].measurement} first: whatever it shows, that narrows the range "
            f"from {_points(measuring.width)} to about {_points(ranking[0].widest)} at most."
        )
    elif finding.kind == "exhausted" and measuring.forecasts:
        advice.append("No single measurement on offer is sure to narrow the range.")
    if names:
        return [*advice, f"Measuring {listed(names)} together would settle it."]
    why = "was found in time" if settling.cancelled_caught else "on offer fixes it"
    return [*advice, f"Measure {puzzle.question} itself: no set of others {why}."]


def _points(width: float) -> str:
    return percent(Fraction(round(width, 12))).replace("%", " points")
