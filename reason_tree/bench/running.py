"""Answer a split's problems without reading its key. A killed run resumes from its files."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.metadata import entry_points
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reason_tree.batch.journal import open_journal
from reason_tree.batch.pools import Pool
from reason_tree.batch.workers import Job, Row, run_all
from reason_tree.bench.attempt import Attempt
from reason_tree.bench.manifest import Condition, DataSplit, HoldoutProblem, Manifest
from reason_tree.contract import Domain, InputError, Record, read_text
from reason_tree.contract.errors import invalid
from reason_tree.contract.writing import write_whole, writing
from reason_tree.run.settings import Settings
from reason_tree.trust.plugins import ADAPTERS, VERIFIERS
from reason_tree.trust.serialization import restore


class Stamp(Record):
    """What a file of results came from. A run with a different stamp may not add to it."""

    seal: str
    split: str
    model: str | None
    code: str


@dataclass(frozen=True)
class Bench:
    manifest: Manifest
    domain: Domain[Any]
    folder: Path
    """The folder that holds manifests/ and holdouts/."""
    part: Any
    size: int
    """How many of the split's cases take part."""
    output: Path

    @property
    def split(self) -> DataSplit:
        return self.manifest.splits[self.part]

    def results(self, condition: Condition) -> Path:
        return self.output / f"{condition.name}.jsonl"

    def problems(self) -> Iterator[Any]:
        for question in islice(self.split.problems.read(HoldoutProblem, self.folder), self.size):
            root = (self.folder / (question.root or "")).resolve()
            try:
                yield restore(self.domain.problem, question.problem, root)
            except ValidationError as error:
                where = f"{self.split.problems.path}, {question.id}"
                raise InputError(invalid(error, where).message, "mismatch") from None

    def confirm_data(self) -> None:
        self.split.problems.confirm(self.folder)
        for _ in self.problems():  # Restoring a problem confirms its outside files.
            pass

    def stamp(self, condition: Condition) -> Stamp | None:
        """The stamp of this condition's saved results, if there are any."""
        results = self.results(condition)
        if not results.exists() or not results.stat().st_size:
            return None
        try:
            stamp = Stamp.model_validate_json(read_text(self._stamp_file(condition)))
        except (InputError, ValidationError):
            raise _mismatch(results, "something else") from None
        if (stamp.seal, stamp.split) != (self.manifest.seal, self.part):
            raise _mismatch(results, "another manifest or split")
        return stamp

    def missing(self, condition: Condition) -> set[int]:
        """The numbers of the cases that have no result yet."""
        missing = set(range(1, self.size + 1))
        if self.stamp(condition):
            with open_journal(self.results(condition), resume=True) as journal:
                missing.difference_update(map(case_of, journal.finished()))
        return missing

    def forget(self, conditions: list[Condition]) -> None:
        """Discard these conditions' results, and any that another manifest left here."""
        for condition in self.manifest.conditions:
            with suppress(InputError):
                if self.stamp(condition) and condition not in conditions:
                    continue
            with writing(self.results(condition)):
                self.results(condition).unlink(missing_ok=True)

    def run(
        self,
        condition: Condition,
        settings: Settings,
        pool: Callable[[], Pool | None],
        progress: Callable[[str], None],
    ) -> None:
        missing, before = self.missing(condition), self.stamp(condition)
        model = settings.model or (f"replay of {settings.replay.name}" if settings.replay else None)
        stamp = Stamp(seal=self.manifest.seal, split=self.part, model=model, code=self.code)
        if before and before.model != stamp.model:
            raise _mismatch(self.results(condition), f"the model {before.model}")
        if not missing:
            return
        if before and before.code != stamp.code:
            raise _mismatch(self.results(condition), "other code")
        write_whole(self._stamp_file(condition), stamp.model_dump_json() + "\n")
        job = Job(self.domain.name, condition.options, settings)
        attempt = Attempt(job, condition, self.folder)
        entries = ((n, problem) for n, problem in enumerate(self.problems(), 1) if n in missing)

        def tick() -> None:
            progress(f"{condition.name}: {self.size - len(missing):,} of {self.size:,}")

        with open_journal(self.results(condition), resume=True) as journal:
            for row in journal.recording(run_all(attempt, entries, pool(), tick, in_order=False)):
                missing.remove(case_of(row))
                tick()

    @cached_property
    def code(self) -> str:
        """A digest of the Python source of the controller and of this domain's packages."""
        files = set(Path(__file__).parents[1].rglob("*.py"))
        for group in (ADAPTERS, VERIFIERS):
            for entry in entry_points(group=group, name=self.domain.name):
                file = Path(import_module(entry.module.partition(".")[0]).__file__ or "")
                files |= set(file.parent.rglob("*.py")) if file.stem == "__init__" else {file}
        digests = sorted(hashlib.sha256(file.read_bytes()).digest() for file in files)
        return hashlib.sha256(b"".join(digests)).hexdigest()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second run out of the folder. SQLite's lock is portable, and a kill frees it."""
        with writing(self.output):
            self.output.mkdir(parents=True, exist_ok=True)
            (self.output / ".lock").touch()
        with closing(sqlite3.connect(self.output / ".lock", timeout=0)) as lock:
            try:
                lock.execute("PRAGMA journal_mode=OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                message = f"another run is writing to {self.output}; wait, or give another -o"
                raise InputError(message, "busy") from None
            yield

    def _stamp_file(self, condition: Condition) -> Path:
        return self.output / f"{condition.name}.stamp.json"


def case_of(row: Row) -> int:
    """Rows are saved as they finish, so each carries the number of its case."""
    number = row.row if isinstance(row, InputError) else row.details.get("bench", {}).get("case")
    if not isinstance(number, int):
        raise InputError("a saved row is not one that `bench` wrote; add --restart", "resume")
    return number


def _mismatch(results: Path, what: str) -> InputError:
    message = f"{results} came from {what}; add --restart to discard it, or give another -o"
    return InputError(message, "mismatch")
