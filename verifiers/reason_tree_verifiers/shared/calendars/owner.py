"""A calendar's owner, and whether an event takes up their time."""

import re
from contextlib import suppress
from typing import NamedTuple

from reason_tree_verifiers.shared.calendars.lines import Component, UnreadableEntry
from reason_tree_verifiers.shared.times.clock import Interval

_SHOWN_AS_BUSY = ("BUSY", "OOF", "OUTOFOFFICE", "TENTATIVE")


class Owner(NamedTuple):
    """All that a calendar's reading depends on, beside its bytes."""

    name: str
    zone: str | None
    floating_zone: str | None
    email: str | None
    edition: int
    tentative_blocks: bool
    declined_blocks: bool
    window: Interval

    def is_blocked_by(self, event: Component) -> bool:
        status = event.word("STATUS").upper()
        shown = event.word("X-MICROSOFT-CDO-BUSYSTATUS").upper()
        shown = shown or event.word("X-MICROSOFT-MSNCALENDAR-BUSYSTATUS").upper()
        if status == "CANCELLED" or shown == "FREE":
            return False
        elsewhere = re.fullmatch(r"WORKING[-_ ]?ELSEWHERE", shown)
        if self.edition > 1 and (elsewhere or status == "CANCELED"):
            return False
        if event.word("TRANSP").upper() == "TRANSPARENT" and shown not in _SHOWN_AS_BUSY:
            return False
        replies = self._replies(event)
        if replies and replies <= self._refusals:
            return self.declined_blocks
        tentative = "TENTATIVE" in (status, shown) or replies == {"TENTATIVE"}
        return self.tentative_blocks or not tentative

    def may_have_declined(self, event: Component) -> bool:
        """Whether their email, if it were given, could free this time."""
        if self.email or self.declined_blocks:
            return False
        lines = [text.upper().replace('"', "") for text in event.raw.get("ATTENDEE", ())]
        return any(f"={refusal}" in text for text in lines for refusal in self._refusals)

    @property
    def _refusals(self) -> set[str]:
        return {"DECLINED", "DELEGATED"} if self.edition > 1 else {"DECLINED"}

    def _replies(self, event: Component) -> set[str]:
        """Their own, among the attendees'."""
        email = (self.email or "").casefold()
        if email and any(email in text.casefold() for text in event.raw.get("ATTENDEE", ())):
            with suppress(UnreadableEntry):
                return {
                    str(line.parameters.get("PARTSTAT")).upper()
                    for line in event.each("ATTENDEE")
                    if line.value.casefold().removeprefix("mailto:") == email
                    or str(line.parameters.get("EMAIL")).casefold() == email
                }
        return set()
