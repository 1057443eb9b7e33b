import asyncio
from dataclasses import replace

from . import adapter
from .verifier import verifier


class Inspected(adapter.Crossings):
    concurrency = 4

    async def check(self, near):
        await asyncio.sleep(0.02)  # Ask your service or simulator here.
        return super().check(near)


domain = replace(
    adapter.domain,
    name="river-inspected",
    summary="A slow inspector looks at both banks after each crossing.",
    adapter=lambda run: Inspected(run.problem),
    verifier=verifier,
)
