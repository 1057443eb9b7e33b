"""The hard limits on calls and tokens. A call is paid for before it is sent."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio

from reason_tree.search.meter import OutOfBudget


@dataclass
class Charge:
    tokens: int
    """What is set aside. Set it to what the call used, if the server says."""


class Allowance:
    def __init__(self, calls: int | None, tokens: int | None) -> None:
        self.calls = sys.maxsize if calls is None else calls
        self.tokens = sys.maxsize if tokens is None else tokens
        self._under_way = 0
        self._returned = anyio.Event()

    @asynccontextmanager
    async def spend(self, least: int, most: int) -> AsyncIterator[Charge]:
        """Set aside one call, and up to `most` tokens.

        Calls under way usually hand tokens back, so wait for them before giving up.
        """
        while self.calls < 1 or self.tokens < least:
            if not self._under_way:
                raise OutOfBudget("calls" if self.calls < 1 else "tokens")
            await self._returned.wait()
        reserved = min(most, self.tokens)
        charge = Charge(reserved)
        self.calls -= 1
        self.tokens -= reserved
        self._under_way += 1
        try:
            yield charge
        finally:
            self.tokens += reserved - charge.tokens
            self._under_way -= 1
            self._returned.set()
            self._returned = anyio.Event()
