"""What to measure next. This is advice: the ranking is estimated in floats and not certified."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from reason_tree.contract import Check, SlowStepExtras, Status, Stop
from reason_tree_adapters.probability.bound import Bounded, mix
from reason_tree_adapters.probability.cone import Cone, Impossible
from reason_tree_adapters.probability.family import family, identities, same
from reason_tree_adapters.probability.floats import Estimator
from reason_tree_verifiers.shared.linear_constraints import Event, Puzzle, Quantity, Row

RANKED = 5
"""How many measurements are ranked. Others are dropped once they look worse than these."""
OUTCOMES = 16
"""The most outcomes tried for one measurement."""
MAX_SPLITS = 16
MAX_ROWS = 150
"""Past this, as with many independent events, an estimate costs too much to rank by."""
NOISE = 1e-9


class Forecast(NamedTuple):
    """A measurement, and how wide a range each outcome tried so far would leave."""

    measurement: Quantity
    widths: tuple[tuple[float, float], ...] = ()
    waiting: tuple[float, ...] = ()

    @property
    def widest(self) -> float:
        return max((width for _, width in self.widths), default=0)


class Measuring(SlowStepExtras):
    """An adapter. Each step supposes one more outcome of the most promising measurement.

    The widest range can only grow, so best-first search spends little on poor measurements.
    """

    blocking, concurrency = True, 1

    def __init__(self, puzzle: Puzzle, bounded: Bounded, asked_about: Sequence[Event]) -> None:
        self.question, self.system = puzzle.question, bounded.system
        self.width = float(bounded.high - bounded.low)
        self._ends = float(bounded.low), float(bounded.high)
        shares = [Fraction(n, 7) for n in (3, 0, 7, 1, 6)]
        self._worlds = [mix(bounded.worlds, [s, 1 - s], self.question.given.mask) for s in shares]
        rankable = len(self.system.rows) <= MAX_ROWS and self.width > 10 * NOISE
        self._estimator = estimator = Estimator(self.system, self._worlds[0]) if rankable else None
        self._range = cache(lambda quantity: estimator and estimator.range(quantity, {}))
        self._puzzle, self._asked_about = puzzle, asked_about
        self.splits: list[Event] = []
        self.forecasts: dict[Quantity, Forecast] = {}
        self._finished: dict[Quantity, float] = {}

    def state(self, problem: None) -> Forecast | None:
        return None

    def actions(self, forecast: Forecast | None) -> list[Quantity]:
        if forecast is None:
            events = [*self._asked_about, *self._puzzle.events.values()]
            events += [fact.given for fact in self._puzzle.facts if not fact.given.certain]
            self.splits = [e for e in [*dict.fromkeys(events)][:MAX_SPLITS] if self._divides(e)]
            return family(self.question, self._asked_about, self.splits) if self._estimator else []
        best = sorted(self._finished.values())[:RANKED]
        return [] if len(best) == RANKED and forecast.widest > best[-1] else [forecast.measurement]

    def transition(self, forecast: Forecast | None, measurement: Quantity) -> Forecast:
        assert self._estimator
        if forecast is None:
            values = (measurement.value(world) for world in self._worlds)
            outcomes = [float(value) for value in values if value is not None]
            forecast = Forecast(measurement, (), tuple(dict.fromkeys(outcomes)))
        outcome, *waiting = self._outcomes(forecast)
        left = self._estimator.range(self.question, {measurement: outcome}, self._ends)
        # An outcome for which floats find no world counts as telling nothing.
        width = min(self.width, max(0, left[1] - left[0])) if left else self.width
        forecast = Forecast(measurement, (*forecast.widths, (outcome, width)), tuple(waiting))
        self.forecasts[measurement] = forecast
        if len(forecast.widths) == OUTCOMES and self._narrows(forecast):
            self._finished[measurement] = forecast.widest
        return forecast

    def check(self, forecast: Forecast | None) -> Check:
        if forecast is None:
            return Check()
        worthwhile = self._narrows(forecast) and len(forecast.widths) < OUTCOMES
        return Check(Status.OPEN if worthwhile else Status.FAIL, -forecast.widest)

    def stop(self, forecast: Forecast | None, check: Check) -> Stop:
        return Stop.usual(check)

    def ranking(self) -> list[Forecast]:
        finished = [self.forecasts[each] for each in self.forecasts if each in self._finished]
        return sorted(finished, key=lambda each: round(each.widest / self.width, 3))[:RANKED]

    def settling(self) -> list[Quantity]:
        """A small set that would fix the question whatever it shows; empty if none is on offer."""
        ranking = self.ranking()
        for forecast in ranking:
            if forecast.widest < NOISE and self._settles(forecast):
                return [forecast.measurement]

        def rank(measurement: Quantity) -> int:
            places = (i for i, each in enumerate(ranking) if same(each.measurement, measurement))
            return next(places, RANKED)

        sets = [sorted(members, key=rank) for members in identities(self.question, self.splits)]

        def cost(members: list[Quantity]) -> tuple[int, int]:
            needed = [member for member in members if not self._seems_known(member)]
            return len(needed), min(map(rank, needed), default=RANKED)

        return [member for member in min(sets, key=cost, default=[]) if not self._known(member)]

    def _narrows(self, forecast: Forecast) -> bool:
        return forecast.widest < 0.98 * self.width

    def _outcomes(self, forecast: Forecast) -> Sequence[float]:
        """Outcomes to try: those in sample worlds, the ends and middle, then near the worst."""
        if forecast.waiting:
            return forecast.waiting
        tried = dict(sorted(forecast.widths))
        low, high = self._range(forecast.measurement) or (0, 1)
        if fresh := [value for value in ((low + high) / 2, low, high) if value not in tried]:
            return fresh
        values = list(tried)
        worst = max(range(len(values)), key=lambda index: tried[values[index]])
        beside = values[:worst][-1:] + values[worst + 1 :][:1]
        return [(values[worst] + other) / 2 for other in beside or values]

    def _divides(self, event: Event) -> bool:
        """Whether the event can both occur and not occur, given the question's condition."""
        share = Quantity(event, self.question.given)
        if share.value(self._worlds[0]) not in (0, 1):
            return True
        low, high = self._range(share) or (0, 0)
        return high - low > NOISE

    def _stated(self, quantity: Quantity) -> bool:
        return any(row.relation == "=" and same(row.quantity, quantity) for row in self.system.rows)

    def _seems_known(self, quantity: Quantity) -> bool:
        if len({quantity.value(world) for world in self._worlds} - {None}) > 1:
            return False
        low, high = (0, 0) if self._stated(quantity) else self._range(quantity) or (0, 0)
        return high - low < NOISE

    def _known(self, quantity: Quantity) -> bool:
        """Whether, in exact arithmetic, it has at most one value in the worlds that fit."""
        likely = self._seems_known(quantity)
        return likely and (self._stated(quantity) or _fixed(Cone(self.system), quantity))

    def _settles(self, forecast: Forecast) -> bool:
        """Floats cannot tell a tiny range from none, so try an ordinary outcome exactly."""
        measurement, cone = forecast.measurement, Cone(self.system)
        if isinstance(cone.find(Row.occurs(measurement.given)), Impossible):
            return False
        low, high = (cone.extreme(measurement, beyond)[0] for beyond in ("<", ">"))
        outcome = Row(measurement, "=", low + (high - low) * Fraction(47, 101))
        return _fixed(Cone(self.system.assuming(outcome)), self.question)


def _fixed(cone: Cone, quantity: Quantity) -> bool:
    if isinstance(cone.find(Row.occurs(quantity.given)), Impossible):
        return True
    return cone.extreme(quantity, "<")[0] == cone.extreme(quantity, ">")[0]
