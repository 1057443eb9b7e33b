"""Choose among patches that pass: set aside those with a finding, and group the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reason_tree.contract import Branch, Run
from reason_tree_adapters.inputs.diffs import write_diff
from reason_tree_adapters.repair.rivals.contrast import Contrast, plainness
from reason_tree_adapters.repair.rivals.input_attacks import MAX_WITNESSES
from reason_tree_adapters.repair.rivals.inquiry import Inquiry
from reason_tree_adapters.repair.rivals.suspicion import raises
from reason_tree_verifiers.repair.certificate import Disagreement, PatchFinding, Witness
from reason_tree_verifiers.repair.problem import RepairProblem
from reason_tree_verifiers.shared.patches import Changes
from reason_tree_verifiers.shared.sandbox import Sandbox

MAX_COMPARED = 300
"""Scenarios on which patches are compared."""


@dataclass
class PatchChoice:
    """`patches` are by name, the likeliest first."""

    run: Run[RepairProblem]
    sandbox: Sandbox
    patches: Mapping[str, Changes]
    inquiries: dict[str, Inquiry] = field(default_factory=dict)
    groups: list[list[str]] = field(default_factory=list)
    """Patches that gave the same on every call. The first group is the chosen patch's."""
    witnesses: dict[str, Witness] = field(default_factory=dict)
    """What tells the first of each other group from the chosen patch."""

    async def choose(self) -> str:
        """The first with no finding; or if each has one, the first."""
        for name in self.patches:
            if not await self._findings(name, leads=True):
                return name
        return next(iter(self.patches))

    async def disagreement(self, chosen: str) -> Disagreement | None:
        """With another patch that has no finding either."""
        for name, witness in self.witnesses.items():
            if not await self._findings(name):
                diffs = write_diff(self.patches[chosen]), write_diff(self.patches[name])
                outputs = witness.patched, witness.other
                return Disagreement(patches=diffs, input=witness.probe, outputs=outputs)
        return None

    @property
    def details(self) -> dict[str, Any]:
        aside = {name: it.findings[0] for name, it in self.inquiries.items() if it.findings}
        reasons = {name: _reason(it) for name, it in aside.items()}
        return {"patches": len(self.patches), "groups": self.groups, "set_aside": reasons}

    def marked(self, tree: Branch, chosen: str) -> Branch:
        """The search's tree, which favours the first patch that passed, with this choice in it."""
        aside = self.details["set_aside"]
        for branch in tree.children:
            if branch.action == chosen:
                branch.fate = "survived"
            elif branch.action in aside:
                branch.fate, branch.note = "refuted", aside[branch.action]
            elif branch.fate == "survived" and chosen in (it.action for it in tree.children):
                branch.fate = "open"
        tree.children.sort(key=lambda it: it.fate != "survived")
        return tree

    async def _findings(self, name: str, leads: bool = False) -> list[PatchFinding]:
        seconds = self.run.options.rivals_timeout / min(len(self.patches), 2)
        async with Inquiry.open(self.run, self.sandbox, self.patches[name], seconds) as inquiry:
            await inquiry.attack(with_mutants=False)
            self.inquiries[name] = inquiry
            if leads and not inquiry.findings:
                await self._group(name, inquiry)
        return inquiry.findings

    async def _group(self, leader: str, inquiry: Inquiry) -> None:
        shop, groups = inquiry.shop, {frozenset[object](): [leader]}
        asked = [it for it in inquiry.contrasts if it.patched.lines]
        asked = asked[:: len(asked) // MAX_COMPARED + 1]
        for name in (it for it in self.patches if it not in self.inquiries and asked):
            files = {path: change.new for path, change in self.patches[name].items()}
            await shop.load_rival({**shop.code.old_version, **files})
            seen = await shop.observe(shop.rival, [it.scenario for it in asked])
            pairs = (
                Contrast(it.scenario, it.patched, other)
                for it, other in zip(asked, seen, strict=True)
            )
            found = [it for it in pairs if it.step is not None]
            behaviour = frozenset[object]((it.scenario, it.outputs) for it in found)
            groups.setdefault(behaviour, []).append(name)
            # Two values say more than a value and an error, which may come of a bad input.
            found.sort(key=lambda it: (any(map(raises, it.outputs)), plainness(it)))
            for each in found[:MAX_WITNESSES] if groups[behaviour] == [name] else ():
                if witness := await shop.witness(each.cut, [shop.rival]):
                    self.witnesses[name] = witness
                    break
        self.groups = list(groups.values())


def _reason(finding: PatchFinding) -> str:
    shown = finding.beside or finding.witness
    return finding.kind + (f": {shown.probe} {shown.patched}"[:300] if shown else "")
