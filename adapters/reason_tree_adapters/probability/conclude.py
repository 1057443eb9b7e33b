"""A solution as a candidate, with scenarios and measurements as its side branches."""

from dataclasses import replace
from fractions import Fraction

import anyio.to_thread

from reason_tree.contract import Branch, Candidate, Reason, Run
from reason_tree_adapters.probability.adapter import Bounding, Solution
from reason_tree_adapters.probability.bound import Bounded, Collided, NotLinear
from reason_tree_adapters.probability.measure import Measuring, Trial
from reason_tree_adapters.probability.pictures import recount
from reason_tree_adapters.probability.slips import one_sided, slips
from reason_tree_verifiers.probability.certificate import Range
from reason_tree_verifiers.probability.events import Quantity
from reason_tree_verifiers.probability.facts import Puzzle
from reason_tree_verifiers.probability.numbers import (
    percent,
    read_number,
    read_rounded,
    spoken_range,
)
from reason_tree_verifiers.probability.parse import names_in
from reason_tree_verifiers.probability.problem import ProbabilityProblem
from reason_tree_verifiers.probability.verify import excludes
from reason_tree_verifiers.shared.wording import listed

_Run = Run[ProbabilityProblem]

FEW_EVENTS = 8
"""Past this, each estimate is slow enough that fewer are made."""


async def conclude(run: _Run, solution: Solution, proposed: str | None) -> Candidate:
    _, puzzle, found = solution
    for warning in slips(run.problem):
        run.warn(warning)
    if isinstance(found, Bounded):
        candidate = await _bounded(run, puzzle, found, proposed)
    elif isinstance(found, Collided):
        candidate = _collided(puzzle, found)
    else:
        candidate = _not_linear(found)
    assert candidate.tree
    branches = [candidate.tree, *await _scenarios(run)]
    return replace(candidate, tree=Branch("start", "survived", children=branches))


async def _bounded(run: _Run, puzzle: Puzzle, found: Bounded, proposed: str | None) -> Candidate:
    answer, said = found.answer, spoken_range(found.low, found.high)
    branch = Branch("the stated facts", "survived", said, state=answer.model_dump())
    certificate = found.certificate.model_copy(update={"proposed": proposed})
    if found.low < found.high:
        for warning in one_sided(puzzle):
            run.warn(warning)
        sentences = recount(puzzle.question, found.worlds)
        run.details["worlds"] = dict(zip(("low", "high"), sentences, strict=True))
        for end, sentence in zip(("lowest", "highest"), sentences, strict=True):
            branch.children.append(Branch(f"{end} world", note=sentence, state={"world": end}))
    if proposed is not None and excludes(*found.ends, *read_rounded(proposed)):
        value = read_number(proposed)
        return Candidate(Range.of(value, value), certificate, tree=branch)
    settle = await _advise(run, puzzle, found, branch) if found.low < found.high else []
    return Candidate(answer, certificate, settle=settle, tree=branch)


def _collided(puzzle: Puzzle, found: Collided) -> Candidate:
    collision = found.certificate.collision
    assert collision
    facts = [puzzle.facts[number - 1].text for number in collision.facts]
    note = "these rule out the question's condition" if collision.question else "these collide"
    branch = Branch("the stated facts", "refuted", f"{note}: {'; '.join(facts)}")
    return Candidate(None, found.certificate, details={"collision": facts}, tree=branch)


def _not_linear(found: NotLinear) -> Candidate:
    events, given = found.system.pending[0]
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
    if not (scenarios := run.problem.scenarios):
        return []
    adapter = Bounding(list(scenarios))
    await run.explore(adapter, run.problem, "dfs")
    branches, run.details["scenarios"] = [], {}
    for name, assumed in scenarios.items():
        state, said = None, "not reached within the budget"
        if solution := adapter.solved.get(name):
            state = adapter.snapshot(solution)
            if isinstance(solution.found, Bounded):
                said = spoken_range(solution.found.low, solution.found.high)
            elif isinstance(solution.found, Collided):
                said = "no value is possible"
            else:
                said = "no bound, since the independence is not linear"
        note = f"{said}, only if {' and '.join(assumed) or 'nothing more is assumed'}"
        run.details["scenarios"][name] = {"assumes": assumed, "answer": state, "note": note}
        branches.append(Branch(adapter.describe(run.problem, name), note=note, state=state))
    return branches


async def _advise(run: _Run, puzzle: Puzzle, found: Bounded, branch: Branch) -> list[str]:
    asked_about = [puzzle.events[name] for name in dict.fromkeys(names_in(run.problem.question))]
    measuring = Measuring(puzzle, found, asked_about)
    nodes = 1000 if len(puzzle.events) <= FEW_EVENTS else 160
    finding = await run.explore(measuring, None, "best-first", nodes=nodes)
    ranking = measuring.ranking()
    together = await anyio.to_thread.run_sync(measuring.settling, abandon_on_cancel=True)
    names = [str(measurement) for measurement in together]
    run.details["measurements"] = [
        {"measurement": str(trial.measurement), "widest": float(f"{_left(trial):.3g}")}
        for trial in ranking
    ]
    run.details["settled_by"] = names
    for trial in ranking:
        note = f"could leave a range {_points(_left(trial))} wide"
        branch.children.append(Branch(f"measure {trial.measurement}", note=note))

    if len(names) == 1:
        return [f"Measuring {names[0]} would settle it."]
    advice = []
    if ranking:
        advice.append(
            f"Measure {ranking[0].measurement} first: whatever it shows, that narrows the range "
            f"from {_points(measuring.width)} to about {_points(_left(ranking[0]))} at most."
        )
    elif finding.kind == "exhausted" and measuring.trials:
        advice.append("No single measurement on offer is sure to narrow the range.")
    if names:
        return [*advice, f"Measuring {listed(names)} together would settle it."]
    return [*advice, f"Measure {puzzle.question} itself: no set of others on offer fixes it."]


def _left(trial: Trial) -> float:
    return round(trial.widest, 12)


def _points(width: float) -> str:
    return percent(Fraction(width)).replace("%", " points")
