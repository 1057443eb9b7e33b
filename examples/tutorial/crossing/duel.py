from dataclasses import replace

from . import adapter
from .problem import River


class Duel(adapter.Crossings):
    exhaustive = True

    def our_turn(self, near):
        return near.boat

    def actions(self, near):
        return [crew for crew in super().actions(near) if near.boat or len(crew) == 1]


domain = replace(
    adapter.domain,
    name="river-duel",
    summary="We choose who goes over. An opponent chooses the one who rows back.",
    adapter=lambda run: Duel(run.problem),
    strategy="proof",
    verifier="replay",
    examples=lambda folder: [River(boat=3), River(boat=2)],
)
