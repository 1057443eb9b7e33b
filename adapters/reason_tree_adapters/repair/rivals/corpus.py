"""The scenarios that have run on both sides, and which of them are worth varying."""

import ast
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from reason_tree_adapters.repair.rivals.contrast import Contrast, plainness
from reason_tree_adapters.repair.rivals.hints import Hints, in_turns
from reason_tree_adapters.repair.rivals.reading import edited_places
from reason_tree_adapters.repair.rivals.scenarios import Scenario, Setting
from reason_tree_adapters.repair.rivals.suspicion import raises
from reason_tree_adapters.repair.rivals.variation import Variations
from reason_tree_adapters.repair.rivals.workshop import Workshop

VARIATIONS = 40
SLOW_SECONDS = 0.1
MAX_PLAINEST, MAX_REWORDED = 4, 6


class Corpus:
    def __init__(self, shop: Workshop, hints: Hints) -> None:
        self.shop, self.hints = shop, hints
        self.contrasts: dict[Scenario, Contrast] = {}
        """Of inputs that keep every evident precondition."""
        self._reached: set[tuple[bool, str]] = set()
        self._slow: set[Setting] = set()
        """Tests in whose place a scenario was slow, or hung. They are varied last, and less."""
        self._edited = edited_places(shop.code.atoms)

    @property
    def changed(self) -> list[Contrast]:
        """A call that ran no changed code differs by chance, unless imports have changed too."""
        code = self.shop.code
        found = (it for it in self.contrasts.values() if it.step is not None)
        sure = (it for it in found if it.patched.lines or it.other.lines or not code.is_all_inside)
        return sorted(sure, key=plainness)

    async def run(self, scenarios: Iterable[Scenario]) -> list[Contrast]:
        """Where only an error differs, a scenario that shows its text is run too."""
        new = [it for it in dict.fromkeys(scenarios) if it not in self.contrasts]
        found = await self.shop.contrast(new)
        self.contrasts.update(zip(new, found, strict=True))
        slow = (it for it in found if min(it.patched.seconds, it.other.seconds) > SLOW_SECONDS)
        self._slow.update(it.scenario.setting for it in slow if it.scenario.setting)
        reworded = [it.scenario.catching(it.reworded) for it in found if it.reworded is not None]
        reworded = sorted((it for it in reworded if it not in self.contrasts), key=_length)
        return found + (await self.run(reworded[:MAX_REWORDED]) if reworded else [])

    async def steady(self, found: list[Contrast]) -> list[Contrast]:
        """Forget those that differ from themselves, as one that shows the time does."""
        changed = [it for it in found if it.step is not None]
        again = await self.shop.observe(self.shop.patched, [it.scenario for it in changed])
        for each, seen in zip(changed, again, strict=True):
            if seen.outputs.get(each.step or 0) != each.outputs[0]:
                del self.contrasts[each.scenario]
        return [it for it in found if it.scenario in self.contrasts]

    def worth_varying(self, contrasts: Iterable[Contrast]) -> Iterator[Scenario]:
        """One for each function that is called, then for each way through the old code.

        Those that run an edited line come first.
        """
        ways: dict[object, dict[object, list[Contrast]]] = {}
        hits, (new, old) = set(), self._edited
        for each in sorted(
            contrasts, key=lambda it: (it.step is None, len(it.scenario.body) // 80)
        ):
            outputs = [*each.patched.outputs.values(), *each.other.outputs.values()]
            is_near = each.patched.lines or each.other.lines or each.step is not None
            is_refused = bool(each.other.lines & old) and each.step is None
            if is_near and (is_refused or not all(map(raises, outputs))):
                calls = (it for it in ast.walk(each.scenario.tree) if isinstance(it, ast.Call))
                called = frozenset(it.name for call in calls for it in self.hints.called(call))
                if each.patched.lines & new or each.other.lines & old:
                    hits.add(each.scenario)
                way = each.other.lines, each.step is None
                ways.setdefault(called, {}).setdefault(way, []).append(each)
        ordered = in_turns(in_turns(groups.values()) for groups in ways.values())
        bodies: dict[str, Scenario] = {}
        for each in ordered:
            bodies.setdefault(each.scenario.body, each.scenario)
        best_first = sorted(bodies.values(), key=lambda it: (it not in hits, self._is_slow(it)))
        return (it for it in best_first if next(Variations(it, self.hints).all(), None))

    def aimed(self, contrasts: Iterable[Contrast], hints: Hints) -> list[Scenario]:
        """Many scenarios, each with only the few changes that a part of the patch looks for."""
        seeds = islice(self.worth_varying(contrasts), VARIATIONS)
        found = in_turns(Variations(it, hints).aimed() for it in seeds)
        return list(islice((it for it in found if it not in self.contrasts), 2 * VARIATIONS))

    def untried(self, scenario: Scenario, hints: Hints) -> Iterator[Scenario]:
        return (it for it in Variations(scenario, hints).all() if it not in self.contrasts)

    async def vary(self, scenario: Scenario, hints: Hints) -> list[Contrast]:
        most = VARIATIONS // 4 if self._is_slow(scenario) else VARIATIONS
        return await self.run(islice(self.untried(scenario, hints), most))

    def novel(self, found: list[Contrast]) -> list[Scenario]:
        """Those that work on the old source, and reach a line that none had."""
        novel = []
        for each in found:
            lines = {(False, it) for it in each.patched.lines} | {
                (True, it) for it in each.other.lines
            }
            novel += (
                [each.scenario] if lines - self._reached and not raises(each.outputs[1]) else []
            )
            self._reached |= lines
        return novel

    def plainest(self, reaches: Callable[[Contrast], object]) -> list[Scenario]:
        """The shortest, but first one for each set of parameters that is given."""
        found = filter(reaches, self.contrasts.values())
        by_body = {it.scenario.body: it.scenario for it in found}
        by_parameters: dict[frozenset[str], list[Scenario]] = {}
        for each in sorted(by_body.values(), key=lambda it: (self._is_slow(it), len(it.body))):
            given = frozenset(it.parameter for it in Variations(each, self.hints).slots)
            by_parameters.setdefault(given, []).append(each)
        return list(islice(in_turns(by_parameters.values()), MAX_PLAINEST))

    def _is_slow(self, scenario: Scenario) -> bool:
        return scenario.setting in self._slow


def _length(scenario: Scenario) -> int:
    return len(scenario.body)
