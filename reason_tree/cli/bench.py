"""`bench`."""

import argparse
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from reason_tree.batch.pools import Pool, open_pool
from reason_tree.bench.manifest import Condition, Frozen, Local, load
from reason_tree.bench.plots import plots
from reason_tree.bench.running import Bench
from reason_tree.bench.scoring import Scorecard, score
from reason_tree.bench.tables import markdown
from reason_tree.cli.arguments import Parser, build
from reason_tree.cli.many import warn_if_idle
from reason_tree.cli.output import Output
from reason_tree.cli.pages import Files
from reason_tree.contract import InputError, Record, did_you_mean, validate
from reason_tree.contract.writing import write_whole, writing
from reason_tree.run.problems import options_of
from reason_tree.run.settings import Settings
from reason_tree.trust.plugins import load_domain


class BenchFlags(Record):
    split: Literal["holdout", "dev"] = Field(default="holdout", description="The cases to run.")
    only: list[str] = Field(default=[], description="Run just this condition. May repeat.")
    limit: int | None = Field(default=None, ge=1, description="Take only the first N cases.")
    by: str | None = Field(
        default=None, description="Break accuracy down by this fact. By default, rating."
    )
    output: Path | None = Field(
        default=None, description="The folder for results. By default, runs/NAME/SPLIT."
    )
    restart: bool = Field(default=False, description="Discard earlier results, and run again.")
    run_code: bool = Field(default=False, description="Run the programs that the manifest names.")
    scheduler: str | None = Files.model_fields["scheduler"]  # type: ignore[assignment]


def parser() -> Parser:
    found = Parser("bench", "MANIFEST [options]")
    found.add_model(BenchFlags, "run")
    found.add_model(Local, "machine and model")
    found.add_model(Frozen, "frozen, and refused if they differ from the manifest")
    return found


def bench(arguments: list[str]) -> int:
    parsed = parser().read(arguments)
    if len(parsed.words) != 1:
        parser().error("give one manifest")
    flags, output = build(BenchFlags, parsed), Output(parsed.json)
    local = validate(Settings, dict(build(Local, parsed))).with_environment()
    run = _open(Path(parsed.words[0]), flags)
    chosen = _chosen(run, flags.only)
    _refuse_other_settings(parsed, chosen)
    run.confirm_data()
    skipped = {c.name: why for c in chosen if (why := _why_skip(run, c, flags, local))}
    ready = [(c, c.settings_for(run.domain, local)) for c in chosen if c.name not in skipped]

    with run.locked():
        with ExitStack() as stack:

            @cache
            def pool() -> Pool | None:
                opened = stack.enter_context(open_pool(local.jobs, flags.scheduler))
                warn_if_idle(opened, output)
                return opened

            if flags.restart:
                pool()  # Discard nothing if the workers cannot be had.
                run.forget([condition for condition, _ in ready])
            for condition, settings in ready:
                run.run(condition, settings, pool, output.progress)
        report = _report(run, flags, skipped)
    output.line(report.model_dump_json() if output.json else markdown(report))
    output.note(f"Results, report and plots are in {run.output}")
    if any(each.false_verified for each in report.conditions):
        return 1
    errors = {code for each in report.conditions for code in each.errors}
    return 70 if "fault" in errors else 2 if errors else 0


def _open(path: Path, flags: BenchFlags) -> Bench:
    manifest = load(path)
    if flags.split not in manifest.splits:
        raise InputError(f"{path} has no {flags.split} split", "usage", "split")
    frozen = len(manifest.splits[flags.split].ids)
    return Bench(
        manifest,
        load_domain(manifest.domain),
        folder=path.resolve().parent.parent,
        part=flags.split,
        size=min(flags.limit or frozen, frozen),
        output=flags.output or Path("runs", manifest.name, flags.split),
    )


def _chosen(run: Bench, only: list[str]) -> list[Condition]:
    known = {condition.name: condition for condition in run.manifest.conditions}
    for name in only:
        if name not in known:
            hint = did_you_mean(name, known) or f" The conditions are: {', '.join(known)}."
            raise InputError(f"--only: there is no condition {name!r}.{hint}", "usage", "only")
    return [known[name] for name in dict.fromkeys(only or known)]


def _refuse_other_settings(parsed: argparse.Namespace, conditions: list[Condition]) -> None:
    for name, value in build(Frozen, parsed).model_dump(exclude_unset=True).items():
        for condition in conditions:
            if (frozen := condition.pinned.get(name)) != value:
                raise InputError(
                    f"--{name.replace('_', '-')} differs from the manifest, where {condition.name} "
                    f"has {'the default' if frozen is None else frozen}; freeze a new benchmark",
                    "mismatch",
                    name,
                )


def _why_skip(run: Bench, condition: Condition, flags: BenchFlags, local: Settings) -> str | None:
    """A manifest is data: by itself it can start no program and call no model."""
    if condition.needs_model and not local.names_model:
        return "it needs --model"
    programs = [
        f"--{name} {value}"
        for name, field in options_of(run.domain).model_fields.items()
        if isinstance(marks := field.json_schema_extra, dict) and marks.get("runs")
        for spelling, value in condition.options.items()
        if spelling in (name, field.alias)
    ]
    if (named := condition.peer or " ".join(programs)) and not flags.run_code:
        return f"it needs --run-code, for `{named}`"
    return None


def _report(run: Bench, flags: BenchFlags, skipped: dict[str, str]) -> Scorecard:
    """Report on each complete condition, those of earlier runs included."""
    complete, warnings = [], []
    for condition in run.manifest.conditions:
        name = condition.name
        if (stamp := run.stamp(condition)) and not run.missing(condition):
            complete.append(condition)
            if stamp.code != run.code:
                warnings.append(f"{name} ran on code that has changed since; see --restart.")
        elif name in skipped:
            warnings.append(f"{name} was not run: {skipped[name]}.")
    if not complete or (flags.only and skipped.keys() - {c.name for c in complete}):
        raise InputError(" ".join(warnings), "usage")
    report = score(run, complete, flags.by, warnings)
    with writing(run.output):
        for stale in [*run.output.glob("by-*.svg"), *run.output.glob("budget.svg")]:
            stale.unlink()
    files = {"report.json": report.model_dump_json(), "report.md": markdown(report)}
    for name, text in (files | plots(report, complete)).items():
        write_whole(run.output / name, text.rstrip() + "\n")
    return report
