"""No rule of a case split may lose a timetable that the brute force finds, at its exact cost."""

from datetime import timedelta
from itertools import compress
from random import Random

import pytest

from reason_tree.contract import validate
from reason_tree_adapters.schedule.lenient import LenientSchedule
from reason_tree_verifiers.schedule import certificate as cert
from reason_tree_verifiers.schedule.bounds import CaseChecker
from reason_tree_verifiers.schedule.verify import _ClaimChecker
from stress.domains.schedule.brute import Brute
from stress.domains.schedule.problems import random_contest, random_rota
from stress.domains.schedule.reading import local

pytestmark = pytest.mark.slow

AIMS = ["inconvenience", "load", "moves"]


def any_timetable(brute, rng):
    placed = {}
    for name in brute.meetings:
        ways = [*brute.ways(name)]
        rng.shuffle(ways)
        if not (way := next((w for w in ways if brute.works(placed | {name: w})), None)):
            return None
        placed[name] = way
    return placed


def leaves(brute, placed, rng):
    """Each person's days, weeks and load priced alone, and some instants and crowds."""
    spans = [span for each, _ in placed.values() for span in each]
    for who, person in brute.people.items():
        days = {local(span.start, person.zone or 0).date() for span in spans}
        periods = [("load", None), *(("cap", day) for day in days)]
        periods += {("weekly_cap", day - timedelta(day.weekday())) for day in days}
        for kind, first in periods:
            unit = rng.choice([1, 1, 2, 2700, 3600])
            price = cert.CapPrice(who=who, kind=kind, first=first, unit=unit, price=1)
            yield cert.PriceBound(time={}, caps=[price], aims={})
        for span in brute.theirs(who, placed):
            yield cert.PriceBound(time={who: {60 * span.start: 1}}, caps=[], aims={})
        yield cert.DailyCapBound(capped=who)
    yield from (cert.PriceBound(time={}, caps=[], aims={aim: 3}) for aim in AIMS)
    for name in placed:
        pool = rng.choice([[], *brute.groups(name), brute.listed(name, "attendees")])
        crowd = rng.sample([*placed], rng.randint(1, len(placed)))
        yield cert.CapacityBound(crowd=crowd, unit=rng.randint(1, 2), pool=pool)


def splits_towards(brute, placed, rng):
    """Each split, with which of its cases may hold this timetable."""
    splits = []
    for name, (spans, people) in placed.items():
        place = brute.grid.index(spans[0].start)
        for cut in {place, place + 1} - {0, len(brute.grid)}:
            splits.append((cert.StartSplit(split=name, cuts=[cut]), [cut != place, cut == place]))
        for number, group in enumerate(brute.groups(name)):
            among = rng.sample(group, len(group))
            split = cert.GroupSplit(pick=name, group=number, among=among)
            splits.append((split, [who in people for who in among]))
    return rng.sample(splits, len(splits))


@pytest.mark.parametrize("contest", [True, False])
def test_a_real_timetable_survives_every_rule_and_every_leaf(contest):
    survived = 0
    for seed in range(60):
        rng = Random(seed)
        data = random_contest(rng, AIMS) if contest else random_rota(rng, 3, 3)
        if not (placed := any_timetable(brute := Brute(data), rng)):
            continue
        problem = validate(LenientSchedule, data)
        rules = _ClaimChecker(problem, problem.diaries(), {}).possible
        checker = CaseChecker(rules, dict(zip(brute.aims, brute.value(placed), strict=True)))
        cases = [root := checker.whole()]
        assert checker.limits["inconvenience"] % checker.grain(root) == 0, seed
        assert checker.narrow(root, set(placed)), seed
        for split, towards in splits_towards(brute, placed, rng):
            ways = (way for c in cases for way in compress(checker.branches(c, split), towards))
            cases = [case for case, changed in ways if checker.narrow(case, changed)]
        assert cases, seed
        for leaf in leaves(brute, placed, rng):
            assert not checker.closes(cases[0], leaf), (seed, leaf)
            if not isinstance(leaf, cert.PriceBound):
                assert not checker.closes(root, leaf), (seed, leaf)
        survived += 1
    assert survived > 10
