"""An oracle for sql. SQLite runs the queries, and plain Python reads tables and short forms."""

import csv
import re
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from stress import Said, TooHard


class Output(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]

    def column(self, name: str) -> list[Any]:
        at = self.columns.index(name.lower())
        return [row[at] for row in self.rows]

    def agrees(self, other: "Output") -> bool:
        by_name = set(self.columns) == set(other.columns)
        theirs = zip(*map(other.column, self.columns), strict=True) if by_name else other.rows
        return Counter(self.rows) == Counter(theirs)


class OracleRun(NamedTuple):
    output: Output | None
    broken: set[str]
    untested: bool

    @property
    def passes(self) -> bool:
        return self.output is not None and not self.broken and not self.untested


def oracle(said: Said) -> bool:
    invariants, claim = said.problem.get("invariants") or {}, said.claim
    names = ", ".join(map(repr, invariants))
    with closing(sqlite3.connect(":memory:")) as db:
        for name, source in said.problem["tables"].items():
            _store(db, name, _table(said.root, name, source))
        queries = {repr(name): q for name, q in (said.problem.get("candidates") or {}).items()}
        if said.answer and said.answer["candidate"] is None:
            queries = {"the query": said.answer["query"]} | queries
        runs = {title: _try(db, query, invariants) for title, query in queries.items()}

    if said.outcome == "refuted":
        mine = runs.get("the query")
        if mine is None or mine.output is None:
            return mine is not None and bool(re.search("does not run|may not be run", claim))
        return any(claim.endswith(f" breaks the invariant {name!r}.") for name in mine.broken)
    outputs = {title: t.output for title, t in runs.items() if t.output and t.passes}
    if said.label == "underdetermined":
        return said.answer is None and _is_a_gap(claim, names, outputs)
    if not (invariants and outputs and said.outcome == "solved"):
        return False
    (title, output), *rivals = outputs.items()
    fates = Counter(map(_fate, (run for each, run in runs.items() if each != title)))
    told = re.findall(r"(\d+) (agreed|broke|did not run|could not)", claim)
    return (
        said.answer["query"] == queries[title]
        and title in ("the query", repr(said.answer["candidate"]))
        and f" for {title}: {names}. It returns the same {len(output.rows)} row" in claim
        and any(cell is not None for row in output.rows for cell in row)
        and all(output.agrees(rival) for _, rival in rivals)
        and {fate: int(number) for number, fate in told} == fates
    )


def _is_a_gap(claim: str, names: str, outputs: dict[str, Output]) -> bool:
    pair = re.fullmatch(
        r"On this data, (.+) and (.+) both pass every invariant \((.+)\) and .*", claim
    )
    if pair and not all(title.startswith("'") for title in pair.group(1, 2)):
        raise TooHard  # Only the certificate holds a query that was submitted or proposed.
    if not pair or pair[3] != names or not {pair[1], pair[2]} <= outputs.keys():
        return False
    return not outputs[pair[1]].agrees(outputs[pair[2]])


def _fate(run: OracleRun) -> str:
    if run.output is None:
        return "did not run"
    return "broke" if run.broken else "could not" if run.untested else "agreed"


def _try(db: sqlite3.Connection, query: str, invariants: dict[str, Any]) -> OracleRun:
    db.execute("DROP TABLE IF EXISTS result")
    try:
        output = _run(db, query)
    except sqlite3.Error:
        return OracleRun(None, set(), False)
    _store(db, "result", output)
    verdicts = {}
    for name, invariant in invariants.items():
        with suppress(sqlite3.Error, ValueError, TypeError):
            verdicts[name] = _holds(db, invariant, output)
    broken = {name for name, holds in verdicts.items() if not holds}
    return OracleRun(output, broken, len(verdicts) < len(invariants))


def _holds(db: sqlite3.Connection, invariant: Any, output: Output) -> bool:
    def value(stated: Any) -> float:
        return float(_run(db, stated).rows[0][0] if isinstance(stated, str) else stated)

    def within(number: float, span: dict[str, Any]) -> bool:
        low, high = (number if span.get(end) is None else span[end] for end in ("min", "max"))
        return float(low) <= number <= float(high)

    if isinstance(invariant, str):
        return not _run(db, invariant).rows
    [(form, given)] = [item for item in invariant.items() if item[1] is not None]
    if form in ("unique", "not_null"):
        keys = list(
            zip(*map(output.column, [given] if isinstance(given, str) else given), strict=True)
        )
        return len(set(keys)) == len(keys) if form == "unique" else not any(None in k for k in keys)
    if form == "row_count":
        count = len(output.rows)
        return within(count, given) if isinstance(given, dict) else count == value(given)
    values = [each for each in output.column(given["column"]) if each is not None]
    if form == "accepted_range":
        return all(within(each, given) for each in values)
    return bool(abs(sum(values) - value(given["equals"])) <= float(given.get("tolerance", 0)))


def _run(db: sqlite3.Connection, query: str) -> Output:
    if not query.upper().startswith("SELECT"):
        raise sqlite3.ProgrammingError
    cursor = db.execute(query)
    return Output([each[0].lower() for each in cursor.description], cursor.fetchall())


def _store(db: sqlite3.Connection, name: str, table: Output) -> None:
    db.execute(f"CREATE TABLE [{name}] ([{'], ['.join(table.columns)}])")
    db.executemany(
        f"INSERT INTO [{name}] VALUES ({','.join('?' * len(table.columns))})", table.rows
    )


def _table(root: Path, name: str, source: dict[str, Any]) -> Output:
    path = root / (source.get("file") or source)["path"]
    if path.suffix == ".db":
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
            [(only,)] = db.execute("SELECT name FROM sqlite_master")
            return _run(db, f"SELECT * FROM [{only}]")
    text = path.read_text("utf-8-sig")
    lines = csv.reader(text.splitlines(), delimiter=";" if ";" in text else ",")
    header, *rows = (cells for cells in lines if len(cells) > 1)
    rows = rows[: len(rows) - int(source.get("footer") or 0)]
    if any(len(row) != len(header) or row == header or not row[0].isdigit() for row in rows):
        raise TooHard
    return Output(header, [tuple(map(_cell, row)) for row in rows])


def _cell(text: str) -> float | str | None:
    if re.fullmatch(r"-?0\d.*", text):
        raise TooHard
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return text or None
