"""The opponent's first moves: calls, on the old source and with the patch."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, takewhile

from reason_tree_adapters.repair.rivals import special_cases, suspicion
from reason_tree_adapters.repair.rivals.contrast import Contrast, plainness
from reason_tree_adapters.repair.rivals.guards import Guard, new_guards
from reason_tree_adapters.repair.rivals.hints import Hints, in_turns
from reason_tree_adapters.repair.rivals.opponent import Aftermath, Attack, quoted
from reason_tree_adapters.repair.rivals.reading import edited_places
from reason_tree_adapters.repair.rivals.scenarios import Scenario, Setting
from reason_tree_adapters.repair.rivals.seeds import Seeds
from reason_tree_adapters.repair.rivals.suspicion import raises
from reason_tree_adapters.repair.rivals.variation import Variations
from reason_tree_adapters.repair.rivals.workshop import Workshop
from reason_tree_verifiers.repair.certificate import PatchFinding, Witness
from reason_tree_verifiers.shared.wording import count

MAX_VARIED, MAX_VARIED_EARLY = 10, 3
"""Scenarios that are varied at first. To be varied in turn, a variation must reach a new line."""
VARIATIONS = 40
SLOW_SECONDS = 0.1
REPLAYED = 40
PROVOKED, FAULTS = 4, 24
MAX_SPECIAL = 6
MAX_WITNESSES = 4
"""Tried for one finding, in case some do not repeat."""


class InputAttacks:
    def __init__(self, shop: Workshop) -> None:
        self.shop, self.hints = shop, Hints(shop.code)
        self.seeds = Seeds(shop.code, self.hints, shop.reports, shop.modules)
        self.guards = list(new_guards(shop.code))
        self.findings: dict[str, PatchFinding] = {}
        self.contrasts: dict[Scenario, Contrast] = {}
        """Of inputs that keep every evident precondition."""
        self.silenced: list[Contrast] = []
        """Of inputs that are meant to fail, and that the patch lets through."""
        self._shown: list[Contrast] = []
        """The tests' own scenarios and calls."""
        self._tried_beside: set[str] = set()
        self._reached: set[tuple[bool, str]] = set()
        self._slow: set[Setting] = set()
        """Tests in whose place a scenario was slow, or hung. They are varied last, and less."""
        self._edited = edited_places(shop.code.atoms)
        self._waiting = self._attacks()

    @property
    def changed(self) -> list[Contrast]:
        """A call that ran no changed code differs by chance, unless imports have changed too."""
        code = self.shop.code
        found = (it for it in self.contrasts.values() if it.step is not None)
        sure = (it for it in found if it.patched.lines or it.other.lines or not code.is_all_inside)
        return sorted(sure, key=plainness)

    @property
    def fixed(self) -> list[Contrast]:
        """The tests' own scenarios and calls that the patch changes, the plainest first."""
        changed = {it.cut.body: it for it in self._shown[::-1] if it.step is not None}
        return sorted(changed.values(), key=plainness)

    def __call__(self) -> Iterator[Attack]:
        """One finding settles the label, so the search ends there. A second call goes on."""
        return takewhile(lambda _: not self.findings, self._waiting)

    def _attacks(self) -> Iterator[Attack]:
        seeds = self.seeds
        own = list(in_turns([seeds.tests, seeds.calls]))
        for start in range(0, len(own), REPLAYED):
            batch = own[start : start + REPLAYED]
            name = f"replay {'more of ' * bool(start)}the tests' calls"
            yield Attack(name, partial(self._replay, batch, True))
            yield from islice(self._special_cases(), MAX_SPECIAL - len(self._tried_beside))
            if not start and own[REPLAYED:]:  # In a slow project, the time may not last for all.
                yield from self._variations(MAX_VARIED_EARLY)
        yield from self._unwritten_calls()
        for seed in self.fixed[:MAX_VARIED_EARLY]:
            if crossed := list(islice(Variations(seed.cut, self.hints).crossed(), VARIATIONS)):
                name = f"give {quoted(seed.cut.gist)} the other tests' values"
                yield Attack(name, partial(self._cross, crossed))
        for guard in self.guards:
            if scenarios := self.provoking(guard):
                line = f"{guard.source.path}:{guard.body[0].lineno}"
                yield Attack(f"cause an error at {line}", partial(self._provoke, scenarios))
        yield from self._variations(MAX_VARIED)

    def _variations(self, most: int) -> Iterator[Attack]:
        return map(self._varying, islice(self.worth_varying(self.contrasts.values()), most))

    def _unwritten_calls(self) -> Iterator[Attack]:
        if examples := self.seeds.examples:
            yield Attack("run the docstrings' examples", partial(self._replay, examples, False))
        if guesses := self.seeds.guesses:
            yield Attack("make calls from signatures", partial(self._replay, guesses, False))

    async def run(self, scenarios: Iterable[Scenario]) -> list[Contrast]:
        new = [it for it in dict.fromkeys(scenarios) if it not in self.contrasts]
        found = await self.shop.contrast(new)
        self.contrasts.update(zip(new, found, strict=True))
        slow = (it for it in found if min(it.patched.seconds, it.other.seconds) > SLOW_SECONDS)
        self._slow.update(it.scenario.setting for it in slow if it.scenario.setting)
        return found

    async def _replay(self, scenarios: list[Scenario], are_tests: bool) -> Aftermath:
        found = await self._steady(await self.run(scenarios))
        self._shown += found if are_tests else []
        self.novel(found)
        return (None if are_tests else await self.crash(found)) or Aftermath(tally(found))

    async def _cross(self, scenarios: list[Scenario]) -> Aftermath:
        """Two tests' values may not go together, so a crash here is no finding by itself."""
        return Aftermath(tally(await self.run(scenarios)))

    async def _steady(self, found: list[Contrast]) -> list[Contrast]:
        """Forget those that differ from themselves, as one that shows the time does."""
        changed = [it for it in found if it.step is not None]
        again = await self.shop.observe(self.shop.patched, [it.scenario for it in changed])
        for each, seen in zip(changed, again, strict=True):
            if seen.outputs.get(each.step or 0) != each.outputs[0]:
                del self.contrasts[each.scenario]
        return [it for it in found if it.scenario in self.contrasts]

    def provoking(self, guard: Guard) -> list[Scenario]:
        """A handler of certain errors that a test shows at work is meant, and gets no fault."""
        seeds = self._plainest(lambda it: it.patched.lines & guard.places)
        found = [each for it in seeds for each in islice(Variations(it, self.hints).misfits(), 16)]
        fixed = [it.cut for it in self.fixed if it.patched.lines & guard.places][:2]
        found += islice(in_turns(Variations(it, self.hints).all_nearest() for it in fixed), FAULTS)
        seeds = list(in_turns([fixed, seeds]))
        if guard.is_broad or not guard.errors_in(self.shop.faults):
            found += islice(in_turns(guard.failing(it, self.shop.modules) for it in seeds), FAULTS)
        return list(dict.fromkeys(found))

    def provoking_old(self, guard: Guard) -> list[Scenario]:
        """For a handler that the patch removes. It may act only if some option is given."""
        seeds = self._plainest(lambda it: it.other.lines & guard.places)
        varied = in_turns(Variations(it, self.hints).with_options() for it in seeds)
        lanes = (guard.failing(it, self.shop.modules) for it in [*seeds, *islice(varied, FAULTS)])
        return list(islice(in_turns(lanes), 2 * VARIATIONS))

    def _plainest(self, reaches: Callable[[Contrast], object]) -> list[Scenario]:
        """The shortest, but first one for each set of parameters that is given."""
        found = filter(reaches, self.contrasts.values())
        by_body = {it.scenario.body: it.scenario for it in found}
        by_parameters: dict[frozenset[str], list[Scenario]] = {}
        for each in sorted(by_body.values(), key=lambda it: (self._is_slow(it), len(it.body))):
            given = frozenset(it.parameter for it in Variations(each, self.hints).slots)
            by_parameters.setdefault(given, []).append(each)
        return list(islice(in_turns(by_parameters.values()), PROVOKED))

    def _is_slow(self, scenario: Scenario) -> bool:
        return scenario.setting in self._slow

    async def _provoke(self, scenarios: list[Scenario]) -> Aftermath:
        found = await self.shop.contrast(scenarios)
        quiet = [it for it in found if suspicion.is_silenced(it, self.guards)]
        self.silenced += quiet
        return Aftermath(f"{count(len(found), 'call')}, {len(quiet)} no longer raise")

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
            if is_near and not all(map(raises, outputs)):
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

    def _varying(self, scenario: Scenario) -> Attack:
        async def play() -> Aftermath:
            found = await self.vary(scenario, self.hints)
            novel = self.novel(found)[:2]
            further = (lambda: map(self._varying, novel)) if novel else None
            return await self.crash(found) or Aftermath(tally(found), further=further)

        return Attack(f"vary {quoted(scenario.gist)}", play)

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

    async def crash(self, found: list[Contrast]) -> Aftermath | None:
        crashes = [it for it in found if suspicion.is_new_crash(it, self.shop, self._shown)]
        for each in sorted(crashes, key=plainness)[:MAX_WITNESSES]:
            if "new crash" in self.findings:
                break
            witness = await self.shop.witness(each.cut, [self.shop.old])
            if witness and raises(witness.patched):
                self.findings["new crash"] = PatchFinding(kind="new crash", witness=witness)
                return Aftermath(f"{quoted(witness.probe.call)} now {witness.patched}", True)
        return None

    def _special_cases(self) -> Iterator[Attack]:
        echoes = special_cases.Echoes(self.shop.code)
        for seed in self.fixed:
            near = special_cases.neighbours(seed, echoes, self.hints)
            if (
                near
                and "special case" not in self.findings
                and seed.cut.body not in self._tried_beside
            ):
                self._tried_beside.add(seed.cut.body)
                yield Attack(
                    f"try beside {quoted(seed.cut.gist)}", partial(self._beside, seed, near)
                )

    async def _beside(self, seed: Contrast, near: list[special_cases.Neighbour]) -> Aftermath:
        shop = self.shop
        own, *found = await shop.contrast([seed.cut, *(it.scenario for it in near)])
        still = special_cases.left_alone(own, list(zip(near, found, strict=True)))
        return await self.special_case(seed, still) or Aftermath(tally(found))

    async def special_case(self, seed: Contrast, still: list[Contrast]) -> Aftermath | None:
        """`still` are calls beside the seed that seem to have its bug, and keep it."""
        shop = self.shop
        witness = await shop.witness(seed.cut, [shop.old]) if still else None
        for each in still[:MAX_WITNESSES] if witness else ():
            if steady := await shop.steady(each.scenario, [shop.patched, shop.old]):
                scenario, (ours, theirs) = steady
                beside = Witness(probe=scenario.probe(shop.blank), patched=ours, other=theirs)
                finding = PatchFinding(kind="special case", witness=witness, beside=beside)
                self.findings[finding.kind] = finding
                return Aftermath(f"{quoted(scenario.gist)} is left as it was", True)
        return None


def tally(found: Sequence[Contrast]) -> str:
    return f"{count(len(found), 'call')}, {sum(it.step is not None for it in found)} changed"
