"""The opponent's later moves: rivals, and calls that tell one which passes from the patch."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice, takewhile
from typing import Any

from reason_tree_adapters.inputs.diffs import write_diff
from reason_tree_adapters.repair.rivals import edits, suspicion
from reason_tree_adapters.repair.rivals.contrast import Contrast, plainness
from reason_tree_adapters.repair.rivals.edits import Rival
from reason_tree_adapters.repair.rivals.guards import lost_guards
from reason_tree_adapters.repair.rivals.hints import in_turns
from reason_tree_adapters.repair.rivals.input_attacks import MAX_WITNESSES, InputAttacks, tally
from reason_tree_adapters.repair.rivals.lab import Lab
from reason_tree_adapters.repair.rivals.opponent import Aftermath, Attack, Attacks, quoted
from reason_tree_adapters.repair.rivals.parts import whole
from reason_tree_adapters.repair.rivals.reading import edited_places, places
from reason_tree_adapters.repair.rivals.scenarios import Scenario
from reason_tree_adapters.repair.rivals.special_cases import conditions_on, is_fixed_alike
from reason_tree_adapters.repair.rivals.suspicion import raises
from reason_tree_adapters.repair.rivals.variation import Variations
from reason_tree_adapters.repair.source import Function
from reason_tree_verifiers.repair.certificate import PatchFinding, Witness
from reason_tree_verifiers.shared.patches import Change

MAX_DELETIONS, MAX_RIVALS, MAX_GROUPS, MAX_TRIMS = 6, 16, 8, 12
MAX_MUTANTS, MAX_CONDITIONS = 4, 3
MAX_REPLAYED, MAX_DIFFERENCES = 40, 3
MAX_PURSUED = 20
"""Scenarios that are varied in all, to reach the parts that no test needs."""
PURSUED_FOR_ONE = 6


class RivalAttacks:
    def __init__(self, inputs: InputAttacks, asks_for_fix: bool) -> None:
        self.inputs, self.shop, self.code = inputs, inputs.shop, inputs.shop.code
        self.corpus = inputs.corpus
        self.findings, self.asks_for_fix = inputs.findings, asks_for_fix
        self.unneeded: list[Rival] = []
        """Parts that no test needs, and that no call was seen to depend on."""
        self.surviving_mutants: list[Rival] = []
        self._losses = self._losses_in(self.corpus.changed) + inputs.silenced
        self._tried: set[str] = {""}
        self._pursued = 0

    def _losses_in(self, found: Iterable[Contrast]) -> list[Contrast]:
        steps = (it for each in found for it in islice(each.differences(), MAX_DIFFERENCES))
        return [it for it in steps if suspicion.is_loss(it, self.shop, self.inputs.guards)]

    def rounds(self) -> list[Attacks]:
        """Each is searched to its end, so the likeliest parts are pursued before the rest."""
        return [
            lambda: self._attacks(self._suspects()),
            lambda: self._attacks(self._undone(single=True)[:MAX_RIVALS]),
            lambda: self._attacks(self._groups_and_trims()),
        ]

    def mutants(self) -> Iterator[Attack]:
        return islice(self._attacks(edits.mutants(self.code)), MAX_MUTANTS)

    def _attacks(self, rivals: Iterable[Rival]) -> Iterator[Attack]:
        for rival in rivals:
            if self._is_settled:
                return
            if (diff := self._diff(rival)) not in self._tried:
                self._tried.add(diff)
                yield Attack(rival.name, partial(self._play, rival))

    @property
    def _is_settled(self) -> bool:
        return bool(self.findings)

    def _suspects(self) -> Iterator[Rival]:
        """Errors that are newly caught, code that is only deleted, and tests that hold nothing."""
        if self.asks_for_fix:
            yield from edits.gutted(self.code)
            yield from edits.unconditional(self.code, self.shop.lines)
            for each in islice(conditions_on(self.inputs.fixed, self.code), MAX_CONDITIONS):
                yield from edits.generalised(*each)
        yield from filter(None, (edits.narrowed(it, self.shop.faults) for it in self.inputs.guards))
        deleted = (it for it in self._undone(single=True) if it.only_restores)
        yield from islice(deleted, MAX_DELETIONS)

    def _undone(self, single: bool) -> list[Rival]:
        parts = edits.undone_parts(self.code, everything=not self.asks_for_fix)
        wanted = (it for it in parts if (len(it.atoms) <= 1) == single)
        return sorted(wanted, key=lambda it: (not self._behind(it, self._losses), len(it.atoms)))

    def _groups_and_trims(self) -> Iterator[Rival]:
        yield from self._undone(single=False)[:MAX_GROUPS]
        atoms = [atom for it in self.unneeded for atom in it.atoms]
        yield from [edits.undoing(whole(atoms, self.code.atoms))] if atoms else ()
        trims = (it for it in edits.trimmed(self.code) if it.atoms[0] not in atoms)
        yield from islice(trims, MAX_TRIMS)

    def _behind(self, rival: Rival, found: list[Contrast]) -> list[Contrast]:
        """Those that ran code of this part, on either side."""
        if not rival.atoms or not all(map(self.code.is_inside, rival.atoms)):
            return found
        new, old = edited_places(rival.atoms)
        return [it for it in found if it.patched.lines & new or it.other.lines & old]

    def _diff(self, rival: Rival) -> str:
        read = self.code.versions.read
        changes = {path: Change(read(path), it) for path, it in rival.contents.items()}
        return write_diff({path: it for path, it in changes.items() if it.old != it.new})

    async def _play(self, rival: Rival) -> Aftermath:
        diff = self._diff(rival)
        if failure := await self.shop.failure(rival.contents, rival.is_in_bodies):
            test, error = failure
            return Aftermath(f"caught by {test.partition('::')[2] or test}", diff=diff, error=error)
        if rival.kind == "mutant":
            self.surviving_mutants.append(rival)
            return Aftermath("no test fails", diff=diff)
        if rival.kind in ("gut", "stored answer"):
            witness = await self._tell_gutted()
            if witness or rival.kind == "gut":
                return self._found("hollow tests", rival, witness)
            return Aftermath("no test fails", diff=diff)
        if rival.kind == "general":
            return await self._fixes_more(rival) or Aftermath("no test fails", diff=diff)
        if witness := await self._tell_undone(rival, self._losses):
            return self._found("unheld change", rival, witness)
        if rival.kind == "narrow" and (witness := await self._tell_narrowed()):
            return self._found("hidden error", rival, witness)
        known = {atom for it in self.unneeded if not it.is_trim for atom in it.atoms}
        if rival.atoms and known.issuperset(rival.atoms):
            return Aftermath("no test fails", diff=diff)
        self.unneeded.append(rival)
        return Aftermath("no test fails", diff=diff, further=partial(self._pursuit, rival))

    async def _fixes_more(self, rival: Rival) -> Aftermath | None:
        """A call that the patch leaves alone, and this rival changes, has the bug still."""
        for seed in self.inputs.fixed[:MAX_WITNESSES]:
            near = Variations(seed.cut, self.inputs.hints)
            asked = list(islice(in_turns([near.all_nearest(), near.crossed()]), MAX_REPLAYED))
            found = [it for it in await self.shop.contrast(asked) if len({*it.outputs}) == 1]
            seen = await self._with(rival, [it.scenario for it in found])
            still = [it for it in found if is_fixed_alike(seed, it, seen[it.scenario])]
            if exposed := await self.inputs.special_case(seed, still):
                return exposed
        return None

    def _found(self, kind: Any, rival: Rival, witness: Witness | None) -> Aftermath:
        diff = self._diff(rival)
        self.findings[kind] = PatchFinding(kind=kind, witness=witness, rival=diff)
        differs = f", yet {quoted(witness.probe.call)} changes" if witness else ""
        return Aftermath(f"no test fails{differs}", True, diff)

    def _pursuit(self, rival: Rival) -> Iterator[Attack]:
        return takewhile(lambda _: not self._is_settled, self._calls_near(rival))

    def _calls_near(self, rival: Rival) -> Iterator[Attack]:
        """Vary the calls that come nearest to a part, and then those of its private function."""
        inputs = self.inputs
        for guard in lost_guards(self.code, rival.atoms):
            if scenarios := inputs.provoking_old(guard):
                name = f"cause an error at old line {guard.body[0].lineno}"
                yield Attack(name, partial(self._provoke, rival, scenarios))
        every = list(self.corpus.contrasts.values())
        near = self._behind(rival, every) or self._in_its_function(rival, every) or every
        hints = inputs.hints.about(rival.atoms)
        seeds = (
            it for it in self.corpus.worth_varying(near) if any(self.corpus.untried(it, hints))
        )
        if aimed := self.corpus.aimed(near, hints):
            yield Attack("give calls what it looks for", partial(self._aim, rival, aimed))
        yield from self._varying(rival, islice(seeds, PURSUED_FOR_ONE))
        if rival.only_restores:
            firsts = (it.swaps[0] for it in rival.atoms)
            functions = {n for it in firsts for n in (it.owner, *it.source.ancestors(it.owner))}
            yield from self._varying(rival, inputs.seeds.private_calls(functions), is_private=True)

    def _varying(
        self, rival: Rival, seeds: Iterable[Scenario], is_private: bool = False
    ) -> Iterator[Attack]:
        for seed in seeds:
            if is_private or (not self._is_settled and self._pursued < MAX_PURSUED):
                self._pursued += 1
                play = partial(self._pursue, rival, seed, is_private)
                yield Attack(f"vary {quoted(seed.gist)}", play)

    async def _pursue(self, rival: Rival, seed: Scenario, is_private: bool) -> Aftermath:
        """The part's own constants come first. Private calls are no evidence on other parts."""
        hints = self.inputs.hints.about(rival.atoms)
        if is_private:
            near = Variations(seed, hints)
            found = await self.shop.contrast([*near.aimed(), *islice(near.all(), MAX_REPLAYED)])
            found = [it for it in found if not suspicion.misses_the_signature(it)]
            cured = await self._cured(rival, found)
            return await self._exposed(rival, found, cured) or Aftermath(tally(found))
        found = await self.corpus.vary(seed, hints)
        novel = self.corpus.novel(found)[:2]
        further = partial(self._varying, rival, novel) if novel else None
        return await self._exposed(rival, found, found) or Aftermath(tally(found), further=further)

    async def _aim(self, rival: Rival, scenarios: list[Scenario]) -> Aftermath:
        found = await self.corpus.run(scenarios)
        return await self._exposed(rival, found, found) or Aftermath(tally(found))

    async def _provoke(self, rival: Rival, scenarios: list[Scenario]) -> Aftermath:
        found = await self.shop.contrast(scenarios)
        return await self._exposed(rival, found, []) or Aftermath(tally(found))

    async def _cured(self, rival: Rival, found: list[Contrast]) -> list[Contrast]:
        """Those that crash with the patch, and no longer once this part is undone."""
        crashes = [it for it in found if it.step is not None and raises(it.outputs[0])]
        seen = await self._with(rival, [it.scenario for it in crashes])
        return [it for it in crashes if not raises(seen[it.scenario].get(it.step or 0, "raises"))]

    async def _with(
        self, rival: Rival, scenarios: list[Scenario]
    ) -> dict[Scenario, Mapping[int, str]]:
        if scenarios:
            await self.shop.load_rival(rival.contents)
        seen = await self.shop.observe(self.shop.rival, scenarios)
        return {scenario: it.outputs for scenario, it in zip(scenarios, seen, strict=True)}

    async def _exposed(
        self, rival: Rival, found: list[Contrast], fair: list[Contrast]
    ) -> Aftermath | None:
        """A `fair` call that crashes counts, whatever the rival gives."""
        witness = await self._tell_undone(rival, sorted(self._losses_in(found), key=plainness))
        if not witness:
            return await self.inputs.crash(fair)
        self.unneeded.remove(rival)
        return self._found("unheld change", rival, witness)

    def _in_its_function(self, rival: Rival, found: list[Contrast]) -> list[Contrast]:
        functions = ((it.swaps[0].source, it.within(Function)) for it in rival.atoms)
        lines = {place for source, it in functions if it for place in places(source, it)}
        return [it for it in found if it.patched.lines & lines]

    async def _tell_undone(self, rival: Rival, losses: list[Contrast]) -> Witness | None:
        """The rival must give what the old source gave, or it could be broken in its own way."""
        shop, suspects = self.shop, self._behind(rival, losses)
        if not rival.only_restores:
            # A message may be reworded with no test, but what it said must not just be dropped.
            suspects = [it for it in suspects if not it.scenario.shows_an_error]
        asked = list(dict.fromkeys(it.scenario for it in suspects))
        seen = await self._with(rival, asked[:: len(asked) // MAX_REPLAYED + 1])
        back = [it for it in suspects if _gives_the_old(it, seen.get(it.scenario, {}))]
        return await self._tell(back, shop.old)

    async def _tell_narrowed(self) -> Witness | None:
        """Code that is new has no old behaviour. To catch every error in it is still suspect."""
        guards = [it for it in self.inputs.guards if it.is_broad]
        asked = [each for it in guards for each in self.inputs.provoking(it)]
        found = await self.shop.contrast(asked, self.shop.rival)
        return await self._tell([it for it in found if suspicion.is_silenced(it, guards)])

    async def _tell_gutted(self) -> Witness | None:
        inside = [it.scenario for it in self.corpus.contrasts.values() if it.patched.lines]
        found = await self.shop.contrast(inside[:MAX_REPLAYED], self.shop.rival)
        return await self._tell(sorted((it for it in found if it.step is not None), key=plainness))

    async def _tell(self, changed: list[Contrast], *others: Lab) -> Witness | None:
        for each in changed[:MAX_WITNESSES]:
            if witness := await self.shop.witness(each.cut, [self.shop.rival, *others]):
                return witness
        return None


def _gives_the_old(each: Contrast, outputs: Mapping[int, str]) -> bool:
    return outputs.get(each.step or 0) == each.outputs[1]
