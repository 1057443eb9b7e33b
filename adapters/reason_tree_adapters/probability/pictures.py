"""Worlds as rounded counts of cases, and ranges as bars."""

from collections.abc import Sequence
from fractions import Fraction

from reason_tree.contract import Bars, Picture, Result, Span, Table, TreeNode
from reason_tree_verifiers.probability.certificate import Answer, Certificate, fraction, percent
from reason_tree_verifiers.probability.problem import ProbabilityProblem
from reason_tree_verifiers.shared.fact_parser import names_in
from reason_tree_verifiers.shared.linear_constraints import Puzzle, Quantity, World, weight

MAX_TABLE_EVENTS = 4


def _population(question: Quantity, worlds: Sequence[World]) -> int:
    """10,000, or as many more as it takes to see what the question is about."""
    size = 10_000
    for world in worlds:
        for mask, least in ((question.given.mask, 50), (question.hit, 1)):
            while 0 < weight(world, mask) * size < least * sum(world.values()) and size < 10**30:
                size *= 10
    return size


def _count(world: World, mask: int, size: int) -> str:
    count = Fraction(weight(world, mask) * size, sum(world.values()))
    return "<1" if 0 < count < 1 else f"{round(count):,}"


def recount(question: Quantity, worlds: Sequence[World]) -> list[str]:
    size, sentences = _population(question, worlds), []
    for world in worlds:
        sentence = f"{_count(world, question.hit, size)} have `{question.event.text}`"
        if not question.given.certain:
            given = f"{_count(world, question.given.mask, size)} have `{question.given.text}`"
            sentence = f"{given}; of those, {sentence}"
        share = percent(question.value(world) or Fraction(0))
        sentences.append(f"Of {size:,} cases, {sentence} ({share})")
    return sentences


def picture(result: Result, node: TreeNode | None) -> list[Picture]:
    read_as = [] if node else list(result.details.get("read_as", {}).items())
    readings = [Table(["Written", "Read as"], read_as)] if read_as else []
    return [*readings, *_evidence(result, node)]


def _evidence(result: Result, node: TreeNode | None) -> list[Picture]:
    if node and "world" not in (node.state or {}):
        return [_bars([(node.action, node.state)])] if node.state else []
    if result.certificate is None:
        return []
    problem = ProbabilityProblem.model_validate(result.problem)
    puzzle, proof = problem.puzzle(), Certificate.model_validate(result.certificate)
    if proof.collision:
        rows = [[str(number), puzzle.facts[number - 1].text] for number in proof.collision.facts]
        return [Table(["No.", "Fact"], rows, "The facts that collide")] if rows else []
    assert proof.low and proof.high
    worlds = [end.world.world(puzzle) for end in (proof.low, proof.high)]
    if len({puzzle.question.value(world) for world in worlds}) == 1:
        return [_table(problem, puzzle, worlds[:1], "a world that fits the facts")]
    ends = [(end.limit or end.world).world(puzzle) for end in (proof.low, proof.high)]
    low, high = (puzzle.question.value(world) or Fraction(0) for world in ends)
    ranges = [("the stated facts", Answer.of(low, high).model_dump())]
    ranges += [(n.action, n.state) for n in result.tree if "scenario:" in n.action and n.state]
    table = _table(problem, puzzle, worlds, "two worlds that both fit the facts")
    return [table] if node else [_bars(ranges), table]


def _bars(ranges: Sequence[tuple[str, dict[str, str]]]) -> Bars:
    rows = []
    for name, ends in ranges:
        low, high = (fraction(ends[end]) for end in ("low", "high"))
        exact = " to ".join(map(percent, dict.fromkeys([low, high])))
        span = Span(float(low), float(high), "solid" if name.startswith("scenario") else "marked")
        rows.append((f"{name}: {exact}", [span]))
    return Bars(0, 1, rows, [(n / 4, f"{25 * n}%") for n in range(5)])


def _table(problem: ProbabilityProblem, puzzle: Puzzle, worlds: list[World], what: str) -> Table:
    """One row a case; with many events, summed over those that the question does not name."""
    question = puzzle.question
    asked_about = [puzzle.events[name] for name in names_in(problem.question)]
    choices = [*puzzle.events.values()], asked_about, [question.given, question.event]
    splits = next(each for each in choices if len(each) <= MAX_TABLE_EVENTS)
    cells = [question.event.anything]
    for split in splits:
        cells = [cell & side for cell in cells for side in (split, ~split)]
    size = _population(question, worlds)
    rows = [
        [cell.text, *(_count(world, cell.mask, size) for world in worlds)]
        for cell in cells
        if any(weight(world, cell.mask) for world in worlds)
    ]
    rows.append([str(question), *(percent(question.value(w) or Fraction(0)) for w in worlds)])
    columns = ["Lowest", "Highest"] if worlds[1:] else ["Count"]
    return Table(["Case", *columns], rows, f"Of {size:,} cases, in {what}")
