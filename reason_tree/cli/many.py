"""A file of many problems: stream the rows, keep the finished ones, and count them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from reason_tree.batch.journal import Journal, as_line, open_journal
from reason_tree.batch.pools import Pool, open_pool
from reason_tree.batch.workers import Job, Row, run_all
from reason_tree.cli.output import Output, gravest, status_of
from reason_tree.cli.pages import Files
from reason_tree.cli.summary import summary
from reason_tree.contract import InputError, Result
from reason_tree.run.controller import Controller, verifier_of
from reason_tree.trust.audit import Saved, audit
from reason_tree.trust.serialization import jsonable, root_of
from reason_tree.trust.threads import block_on
from reason_tree.trust.wording import heading
from reason_tree.view.text import one_line


def run_many(job: Job, problems: Iterator[Any], files: Files, output: Output) -> int:
    jobs = job.settings.jobs or 1
    if jobs > 1 or files.scheduler:
        job = replace(job, settings=job.settings.model_copy(update={"jobs": 1}))
    counts: Counter[str] = Counter()
    statuses = set()

    def tick() -> None:
        output.progress(f"{counts.total():,} done")

    with ExitStack() as stack:
        summarise = stack.enter_context(summary(files.csv)) if files.csv else None
        journal = (
            stack.enter_context(open_journal(files.output, files.resume)) if files.output else None
        )
        pool = stack.enter_context(open_pool(jobs, files.scheduler))
        stack.callback(lambda: output.note(_tally(counts)))
        warn_if_idle(pool, output)
        rows = run_all(job, problems, pool, tick)
        if journal:
            rows = chain(_kept(journal, job, problems), journal.recording(rows))
        for number, row in enumerate(rows, 1):
            counts[heading(row) if isinstance(row, Result) else "errors"] += 1
            statuses.add(status_of(row))
            if summarise:
                summarise(row)
            output.line(as_line(row) if output.json else one_line(number, row))
            tick()
            if status_of(row) == 130:
                break
        if journal and journal.rows.holds_old_rows:
            output.note(f"No problem got a result, so {journal.path} is left as it was.")
    return gravest(statuses)


def run_on_cluster(job: Job, problem: Any, scheduler: str, output: Output) -> Result:
    with open_pool(None, scheduler) as pool:
        warn_if_idle(pool, output)
        [row] = run_all(job, [problem], pool, lambda: output.progress("working"))
    if isinstance(row, InputError):
        raise row
    return row


def warn_if_idle(pool: Pool | None, output: Output) -> None:
    if pool and not pool.size():
        output.note("warning: the scheduler has no workers yet; waiting for one")


def _kept(journal: Journal, job: Job, problems: Iterator[Any]) -> Iterator[Row]:
    """The finished rows, each shown to belong to this input and these settings."""
    for number, (row, problem) in enumerate(zip(journal.finished(), problems, strict=False), 1):
        if isinstance(row, Result):
            now, then = job.controller(problem), row.search
            if now.domain.interpret and not isinstance(problem, InputError):
                block_on(now.interpret)
            if (row.domain, row.problem) != (job.domain, jsonable(now.problem, repr)):
                raise _mismatch(journal.path, number, "another problem")
            alike = (then.budget, then.strategy) == (now.budget, now.strategy())
            if row.outcome == "refuted" or not alike:
                raise _mismatch(journal.path, number, "another command, budget or strategy")
            if row.claim and not _stands(row, now):
                raise _mismatch(journal.path, number, "a claim that the verifier does not confirm")
        elif row.code != "fault" and row.row != getattr(problem, "row", None):
            raise _mismatch(journal.path, number, "an error that the input no longer has")
        yield row


def _stands(row: Result, now: Controller[Any]) -> bool:
    """The file may have been edited. Any code that this runs is named by the user's own input."""
    saved = Saved.model_validate(dict(row))
    root = root_of(now.problem) or Path()
    timeout = now.settings.verify_timeout
    work = partial(
        audit,
        saved,
        verifier_of(now.domain, now.options),
        root=root,
        run_code=True,
        timeout=timeout,
    )
    return bool(block_on(work))


def _mismatch(path: Path, number: int, what: str) -> InputError:
    message = f"cannot resume: row {number} of {path} is for {what}. Name a new file with -o"
    return InputError(message, "resume", row=number)


def _tally(counts: Counter[str]) -> str:
    parts = "; ".join(f"{count:,} {name}" for name, count in counts.most_common())
    return f"{counts.total():,} problem{'s' * (counts.total() != 1)}: {parts or 'none finished'}"
