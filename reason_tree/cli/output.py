"""Where commands write: results to standard output, the rest to standard error."""

import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from reason_tree.contract import Domain, InputError, Result
from reason_tree.contract.writing import writing
from reason_tree.trust.storage import error_line
from reason_tree.trust.wording import printable, quoted

if TYPE_CHECKING:
    from reason_tree.trust.audit import Audit

_PRECEDENCE = (130, 70, 2, 1, 3, 4, 0)


def status_of(row: Result | InputError) -> int:
    if isinstance(row, InputError):
        return 70 if row.code == "fault" else 2
    if row.search.stopped_by == "interrupt":
        return 130
    if row.label == "verified":
        return 0 if row.outcome == "solved" else 1
    return 3 if row.label == "unverified" else 4


def gravest(statuses: Iterable[int]) -> int:
    return min(statuses, key=_PRECEDENCE.index, default=0)


def _tell(text: str) -> None:
    """A note that cannot be written costs neither the result nor its exit status."""
    with suppress(OSError):
        print(text, end="", file=sys.stderr, flush=True)


def _drawn(result: Result, domain: Domain[Any] | None, recorded: bool) -> str:
    from rich.console import Console

    from reason_tree.view.terminal import full_view

    console = Console()
    with writing("standard output"), console.capture() as capture:
        console.print(full_view(result, domain, recorded), crop=False)
    return capture.get().removesuffix("\n")


class Output:
    def __init__(self, json: bool) -> None:
        self.json = json
        self._started = self._reported = time.monotonic()
        self._progress_shown = False

    def line(self, text: str) -> None:
        self.clear_progress()
        with writing("standard output"):
            sys.stdout.buffer.write(text.encode("utf-8", "replace") + b"\n")
            sys.stdout.buffer.flush()

    def result(self, result: Result, domain: Domain[Any] | None, recorded: bool = False) -> None:
        """The answer first. Its warnings follow, even if it could not be written."""
        try:
            self.line(result.model_dump_json() if self.json else _drawn(result, domain, recorded))
        finally:
            self.warnings(result)

    def note(self, text: str) -> None:
        self.clear_progress()
        _tell(f"{printable(quoted(text))}\n")

    def warnings(self, result: "Result | Audit") -> None:
        for warning in result.warnings:
            self.note(f"warning: {warning}")

    def error(self, error: InputError) -> None:
        if self.json:
            with suppress(InputError):  # Standard output may be what has failed.
                return self.line(error_line(error))
        return self.note(f"error: {error.message}")

    def progress(self, text: str) -> None:
        """After a second, one line that rewrites itself; in a log, a line every ten seconds."""
        now, terminal = time.monotonic(), sys.stderr.isatty()
        if now - self._started < 1 or now - self._reported < (0.1 if terminal else 10):
            return
        self._reported, self._progress_shown = now, terminal
        text = f"{text}, {now - self._started:.0f} s"
        _tell(f"\r{text}\x1b[K" if terminal else f"{text}\n")

    def clear_progress(self) -> None:
        if self._progress_shown:
            self._progress_shown = False
            _tell("\r\x1b[K")
