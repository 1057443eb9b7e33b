"""One result in a terminal: the answer first, then its picture, its tree and its cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment

from reason_tree.contract import Domain, Picture, Result, Table
from reason_tree.trust.wording import brief, caution_of, cost_of, heading, quoted
from reason_tree.view.clock import in_own_zone
from reason_tree.view.layout import Line, labelled, line, prose
from reason_tree.view.terminal_pictures import INDENT, draw, indented
from reason_tree.view.terminal_tree import tree_lines
from reason_tree.view.text import answer_of, checked, effort_of, pictures_of, why_of

SHOWN_LINES = 5
MAX_REPEATED_LINES = 20

_AS_RECORDED = "`reason-tree verify` checks the outcome, answer and claim, and nothing below."


@dataclass(frozen=True)
class FullView:
    """Print it with `crop=False`: a line of code may be wider than the terminal."""

    result: Result
    pictures: Sequence[Picture]
    recorded: bool

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        parts = filter(None, self._parts(options.max_width))
        for each in [*self._title(options.max_width), *(it for p in parts for it in [[], *p])]:
            yield from [*each, Segment.line()]

    def _title(self, width: int) -> list[Line]:
        result = self.result
        colour = {"solved": "green", "unknown": "yellow"}.get(result.outcome, "red")
        parts = [(brief(result.domain, 40), "")]
        if result.objective:
            parts += [(cost_of(result), "bold" + " yellow" * (not result.objective.optimal))]
        lines = [line(heading(result).upper(), f"bold {colour}")]
        for text, style in parts + [("as recorded", "dim")] * self.recorded:
            lines += [[]] * (Segment.get_line_length(lines[-1]) + 2 + len(text) > width)
            lines[-1] += line(f"  {text}", style)
        return lines

    def _parts(self, width: int) -> Iterator[list[Line]]:
        result, room = self.result, width - INDENT
        yield indented(labelled(self._facts(), room))
        if self.recorded and result.claim:
            yield indented(prose(quoted(_AS_RECORDED), room, "dim"))
        yield from (draw(picture, width) for picture in self.pictures)
        yield indented(tree_lines(result, room))
        if result.narration.source == "model":
            by = f"Narration by {result.narration.model}, not part of the proof:"
            yield indented(prose(by, room, "bold") + prose(result.narration.text, room))
        yield indented(prose(effort_of(result), room, "dim"))

    def _facts(self) -> list[tuple[str, str]]:
        result = self.result
        name = {"solved": "Answer", "refuted": "Wrong answer"}.get(result.outcome, "Unproven")
        if result.label == "underdetermined":
            name = "Left open"
        words = [("Why", why_of(result)), ("Claim", result.claim), ("Caution", caution_of(result))]
        words += [("" if index else "To settle", text) for index, text in enumerate(result.settle)]
        answer = in_own_zone(self._answer(), self.pictures)
        rows = [(label, quoted(text or "")) for label, text in words]
        # Most of a long wrong answer is right, so what is wrong with it comes first.
        rows.insert(2 if result.outcome == "refuted" and "\n" in answer else 0, (name, answer))
        return [row for row in rows if row[1]]

    def _answer(self) -> str:
        """Whole, unless it would bury what is wrong with it, or a table below gives it again."""
        lines = answer_of(self.result).split("\n")
        tables = [it for it in self.pictures if isinstance(it, Table)]
        is_tabled = any(len(it.rows) * (len(it.columns) - 1) >= len(lines) for it in tables)
        is_wrong = self.result.outcome == "refuted" and len(lines) > SHOWN_LINES + 1
        if is_wrong or (is_tabled and len(lines) > MAX_REPEATED_LINES):
            rest = len(lines) - SHOWN_LINES
            lines[SHOWN_LINES:] = [f"and {rest:,} more lines, in --json and --html"]
        return "\n".join(lines)


def full_view(result: Result, domain: Domain[Any] | None, recorded: bool = False) -> FullView:
    return FullView(result, [*map(checked, pictures_of(result, domain))], recorded)
