"""The opponent's first moves: calls, on the old source and with the patch."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, takewhile

from reason_tree_adapters.repair.rivals import special_cases, suspicion
from reason_tree_adapters.repair.rivals.contrast import Contrast, plainness
from reason_tree_adapters.repair.rivals.corpus import VARIATIONS, Corpus
from reason_tree_adapters.repair.rivals.guards import Guard, new_guards
from reason_tree_adapters.repair.rivals.hints import Hints, in_turns
from reason_tree_adapters.repair.rivals.opponent import Aftermath, Attack, quoted
from reason_tree_adapters.repair.rivals.scenarios import Scenario
from reason_tree_adapters.repair.rivals.seeds import Seeds
from reason_tree_adapters.repair.rivals.suspicion import raises
from reason_tree_adapters.repair.rivals.variation import Variations
from reason_tree_adapters.repair.rivals.workshop import Workshop
from reason_tree_verifiers.repair.certificate import PatchFinding, Witness
from reason_tree_verifiers.shared.wording import count

MAX_VARIED, MAX_VARIED_EARLY = 10, 3
"""Scenarios that are varied at first. To be varied in turn, a variation must reach a new line."""
REPLAYED = 40
FAULTS = 24
MAX_SPECIAL = 6
MAX_WITNESSES = 4
"""Tried for one finding, in case some do not repeat."""


class InputAttacks:
    def __init__(self, shop: Workshop) -> None:
        self.shop, self.hints = shop, Hints(shop.code)
        self.seeds = Seeds(shop.code, self.hints, shop.reports, shop.modules)
        self.corpus, self.guards = Corpus(shop, self.hints), list(new_guards(shop.code))
        self.findings: dict[str, PatchFinding] = {}
        self.silenced: list[Contrast] = []
        """Of inputs that are meant to fail, and that the patch lets through."""
        self._shown: list[Contrast] = []
        """The tests' own scenarios and calls."""
        self._tried_beside: set[str] = set()
        self._waiting = self._attacks()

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
        seeds = self.corpus.worth_varying(self.corpus.contrasts.values())
        return map(self._varying, islice(seeds, most))

    def _unwritten_calls(self) -> Iterator[Attack]:
        if examples := self.seeds.examples:
            yield Attack("run the docstrings' examples", partial(self._replay, examples, False))
        if guesses := self.seeds.guesses:
            yield Attack("make calls from signatures", partial(self._replay, guesses, False))

    async def _replay(self, scenarios: list[Scenario], are_tests: bool) -> Aftermath:
        found = await self.corpus.steady(await self.corpus.run(scenarios))
        self._shown += found if are_tests else []
        self.corpus.novel(found)
        return (None if are_tests else await self.crash(found)) or Aftermath(tally(found))

    async def _cross(self, scenarios: list[Scenario]) -> Aftermath:
        """Two tests' values may not go together, so a crash here is no finding by itself."""
        return Aftermath(tally(await self.corpus.run(scenarios)))

    def provoking(self, guard: Guard) -> list[Scenario]:
        """A handler of certain errors that a test shows at work is meant, and gets no fault."""
        seeds = self.corpus.plainest(lambda it: it.patched.lines & guard.places)
        found = [each for it in seeds for each in islice(Variations(it, self.hints).misfits(), 16)]
        fixed = [it.cut for it in self.fixed if it.patched.lines & guard.places][:2]
        found += islice(in_turns(Variations(it, self.hints).all_nearest() for it in fixed), FAULTS)
        seeds = list(in_turns([fixed, seeds]))
        if guard.is_broad or not guard.errors_in(self.shop.faults):
            found += islice(in_turns(guard.failing(it, self.shop.modules) for it in seeds), FAULTS)
        return list(dict.fromkeys(found))

    def provoking_old(self, guard: Guard) -> list[Scenario]:
        """For a handler that the patch removes. It may act only if some option is given."""
        seeds = self.corpus.plainest(lambda it: it.other.lines & guard.places)
        varied = in_turns(Variations(it, self.hints).with_options() for it in seeds)
        lanes = (guard.failing(it, self.shop.modules) for it in [*seeds, *islice(varied, FAULTS)])
        return list(islice(in_turns(lanes), 2 * VARIATIONS))

    async def _provoke(self, scenarios: list[Scenario]) -> Aftermath:
        found = await self.shop.contrast(scenarios)
        quiet = [it for it in found if suspicion.is_silenced(it, self.guards)]
        self.silenced += quiet
        return Aftermath(f"{count(len(found), 'call')}, {len(quiet)} no longer raise")

    def _varying(self, scenario: Scenario) -> Attack:
        async def play() -> Aftermath:
            found = await self.corpus.vary(scenario, self.hints)
            novel = self.corpus.novel(found)[:2]
            further = (lambda: map(self._varying, novel)) if novel else None
            return await self.crash(found) or Aftermath(tally(found), further=further)

        return Attack(f"vary {quoted(scenario.gist)}", play)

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
            kept = re.findall(r"(\w+)\(", str(witness and witness.probe))
            if steady := await shop.steady(each.scenario, [shop.patched, shop.old], kept):
                scenario, (ours, theirs) = steady
                beside = Witness(probe=scenario.probe(shop.blank), patched=ours, other=theirs)
                finding = PatchFinding(kind="special case", witness=witness, beside=beside)
                self.findings[finding.kind] = finding
                return Aftermath(f"{quoted(scenario.gist)} is left as it was", True)
        return None


def tally(found: Sequence[Contrast]) -> str:
    return f"{count(len(found), 'call')}, {sum(it.step is not None for it in found)} changed"
