"""Find rows that are sums of other rows, by their arithmetic. Words only add to the evidence.

Evidence is counted in digits. A total of 147 from 100, 40 and 7 is one of about 147 values that
it might have had by chance, so it counts log10(147). That 10 and 20 make 30 counts log10(3).
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from math import gcd, log10
from typing import NamedTuple

from reason_tree_verifiers.shared.duckdb_session import identifier
from reason_tree_verifiers.shared.duckdb_session.database import Database, is_number

FIRST_ROWS = 5000
"""The rest of a table is searched only if these rows hold a total."""
MAX_COLUMNS = 12
LOOKAHEAD = 200
LIKELY, POSSIBLE = 2.0, 1.0
"""The evidence, in digits, for a question and for a warning, where totals cover the table."""
ALONE = 3.5
"""The evidence for a warning about totals that leave much of the table out."""

_WHOLES = (1_000_000, 100_000_000)
"""Shares and percentages add up to 1 or 100 by design, so a 1 or a 100 beside them shows little."""
_WORDS = re.compile(
    r"\b((sub|sous|grand)[- ]?)?(tota(l[esi]?|ls|les|ux|al|lt)|sum|suma|soma|somme|summa|toplam"
    r"|\w*summe|\w*gesamt\w*|\w*ergebnis|razem|celkem|yhteensä|összesen|i alt|jumlah|итого?|всего"
    r"|σύνολο|المجموع|الإجمالي)\b|[合小総总總]計|[合小总]计|汇总|集計|합계|소계|총계",
    re.IGNORECASE,
)


class TableRow(NamedTuple):
    numbers: tuple[int, ...]
    """In millionths, with 0 for an empty cell."""
    cells: tuple[str | None, ...]
    """Those of the other columns."""
    is_heading: bool = False
    """It has no number, not even a 0."""


class Subtotal(NamedTuple):
    row: int
    first: int
    """The first row that it covers."""
    evidence: float
    worded: bool


class Subtotals(NamedTuple):
    rows: list[int]
    likely: bool


def find_subtotals(db: Database, table: str) -> Subtotals | None:
    """Rows count from 0. A total may stand below its terms or, as in a pivot table, above them."""
    found = _search(rows := _rows(db, table, FIRST_ROWS))
    if found and len(rows) == FIRST_ROWS:
        return _search(_rows(db, table, db.count(table)))
    return found


def _rows(db: Database, table: str, limit: int) -> list[TableRow]:
    kinds = db.columns(table)
    numeric = [identifier(name) for name, kind in kinds.items() if is_number(kind)]
    other = [identifier(name) for name, kind in kinds.items() if not is_number(kind)]
    if len(numeric) > MAX_COLUMNS:  # Amounts are seldom in the middle of a wide table alone.
        numeric = numeric[: MAX_COLUMNS // 2] + numeric[-MAX_COLUMNS // 2 :]
    selected = [f"TRY(({each}::DECIMAL(30,6) * 1000000)::HUGEINT)" for each in numeric]
    selected += [f"left({each}::TEXT, 80)" for each in other[:MAX_COLUMNS]]
    found = db.rows(f"SELECT {', '.join(selected)} FROM {table} LIMIT {limit}") if numeric else []
    split = ((row[: len(numeric)], row[len(numeric) :]) for row in found)
    return [TableRow(tuple(n or 0 for n in own), rest, set(own) == {None}) for own, rest in split]


def _says_total(cell: str | None) -> bool:
    """In a longer text, the word counts only at the start or the end."""
    words = (cell or "").split()
    return bool(_WORDS.search(" ".join(words if len(words) < 5 else [words[0], words[-1]])))


def _search(rows: list[TableRow]) -> Subtotals | None:
    says_total = cache(_says_total)
    worded = [any(map(says_total, row.cells)) for row in rows]
    best: tuple[float, Subtotals | None] = 0, None
    for step in (1, -1):
        for column in range(len(rows[0].numbers) if rows else 0):
            totals = list(_scan(rows[::step], worded[::step], column))
            weight, kept, likely = _weigh(totals, rows[::step], column)
            if kept and weight > best[0]:
                places = {range(len(rows))[::step][each.row] for each in kept}
                if any(each.worded for each in kept):  # The total of nothing is a total too.
                    places |= {
                        n for n, row in enumerate(rows) if worded[n] and not any(row.numbers)
                    }
                best = weight, Subtotals(sorted(places), likely)
    return best[1] or _label_that_sums_the_rest(rows)


def _scan(rows: list[TableRow], worded: list[bool], column: int) -> Iterator[Subtotal]:
    """Each row that is the sum of the rows above it, back to where some group starts.

    A group starts at the top, after a total, and after a heading with no numbers. Totals are left
    out of the running sum, so a total of totals is found like any other.
    """
    values = [row.numbers[column] for row in rows]
    is_signed, unit = min(values) < 0 < max(values), gcd(*values)
    terms: list[int] = []  # The rows with a value that are not totals.
    running, starts, anywhere, latest = 0, {0: 0}, {0: 0}, (0, 0)
    for index, value in enumerate(values):
        start = starts.get(running - value) if value else None
        if value and start is None and worded[index]:
            start = _rounded(value, running, len(terms), latest, anywhere)
        own = terms[start:] if start is not None else []
        if is_signed and not worded[index] and abs(value) < len(own) * unit:
            own = []  # Too likely by chance to be worth weighing.
        if own and (worded[index] or not _is_a_term(values, worded, index, running - latest[0])):
            evidence = _evidence(rows[index], [rows[each] for each in own], column)
            if is_signed:  # A sum that goes up and down has many chances to meet a value.
                evidence -= log10(len(own) * len(starts))
            yield Subtotal(index, own[0], evidence, worded[index])
        elif value:
            terms.append(index)
            running += value
            anywhere[running] = len(terms)
            continue
        elif not rows[index].is_heading:
            continue
        starts[running], latest = len(terms), (running, len(terms))


def _rounded(
    value: int, running: int, terms: int, latest: tuple[int, int], anywhere: dict[int, int]
) -> int | None:
    """Where the terms of a row that calls itself a total start. Each term may have been rounded."""
    unit = gcd(value, running, 1_000_000)
    for before, start in (latest, (0, 0)):
        slack = min(unit * (terms - start) // 2, abs(value) // 200)
        if abs(running - before - value) <= slack:
            return start
    found = anywhere.get(running - value)
    return found if found is not None and terms - found > 1 and abs(value) > 50 * unit else None


def _is_a_term(values: list[int], worded: list[bool], index: int, group_sum: int) -> bool:
    """In 10, 20, 30, 60 the 30 is a term, since the group's own total follows."""
    above, own, *below = values[index - 1 : index + 2]
    if above != own and below == [above + own]:
        return True  # In a series such as 2, 3, 5, 8, every number is a sum.
    for later in range(index + 1, min(index + LOOKAHEAD, len(values))):
        group_sum += values[later - 1]
        slack = abs(values[later]) // 200 if worded[later] else 0
        if values[later] and abs(values[later] - group_sum) <= slack:
            return True
    return False


def _evidence(total: TableRow, terms: Sequence[TableRow], column: int) -> float:
    """It grows with each column that adds up, and with an empty cell where every term has one."""
    digits, misses, seen = 0.0, 0, set()
    for index, value in enumerate(total.numbers):
        values = tuple(term.numbers[index] for term in terms)
        if value and (index == column or sum(values) == value):
            if values not in seen and value not in _WHOLES:
                digits += log10(abs(value) / gcd(value, *values))
            seen.add(values)
        elif value and set(values) != {value}:  # Such as an id or a price. A group's key is fine.
            misses += 1
    cells = zip(total.cells + total.numbers, *(t.cells + t.numbers for t in terms), strict=True)
    has_gap = len(terms) > 1 and any(not own and all(others) for own, *others in cells)
    return digits + has_gap - (misses >= len(seen) and not has_gap)


def _weigh(
    totals: list[Subtotal], rows: list[TableRow], column: int
) -> tuple[float, list[Subtotal], bool]:
    """How strong the case is, the totals that it holds for, and whether it is likely."""
    covered, reach = 0, len(rows)
    for total in reversed(totals):  # Nested totals cover the same rows, which count once.
        spanned = rows[total.first : min(total.row + 1, reach)]
        covered += sum(bool(row.numbers[column]) for row in spanned)
        reach = min(reach, total.first)
    covers = covered >= 0.8 * sum(bool(row.numbers[column]) for row in rows)
    evidence = sum(total.evidence for total in totals)
    if worded := [total for total in totals if total.worded]:
        kept = [each for each in totals if each.worded or each.evidence >= POSSIBLE]
        return 100 * len(worded) + evidence, kept, covers or any(t.evidence > 0 for t in worded)
    # In a long table, many small coincidences must not add up to a case.
    if covers and evidence >= max(POSSIBLE, len(totals) / 3):
        return 10 + evidence, totals, evidence >= LIKELY
    kept = [total for total in totals if total.evidence >= ALONE]
    return 1, kept, False


def _label_that_sums_the_rest(rows: list[TableRow]) -> Subtotals | None:
    """Such as the rows of `World` among those of each country, wherever they stand."""
    for place in range(len(rows[0].cells) if rows else 0):
        for column in range(len(rows[0].numbers)):
            sums = Counter[str | None]()
            for row in rows:
                sums[row.cells[place]] += row.numbers[column]
            label, largest = sums.most_common(1)[0]
            if sum(map(bool, sums.values())) > 2 and 2 * largest == sums.total() > 0:
                own = [index for index, row in enumerate(rows) if row.cells[place] == label]
                worded = _says_total(label)
                if worded or log10(largest / gcd(*sums.values())) >= LIKELY:
                    return Subtotals(own, worded)
    return None
