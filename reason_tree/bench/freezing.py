"""Turn a data file and a selection rule into a development split, a holdout and a manifest."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import Field

from reason_tree.batch.pools import Tick
from reason_tree.bench.cases import read_cases
from reason_tree.bench.manifest import (
    NAME,
    Condition,
    DataSource,
    DataSplit,
    HoldoutProblem,
    Key,
    Manifest,
    Pinned,
    SelectionRule,
)
from reason_tree.bench.selection import Numbered, draw, fingerprint
from reason_tree.contract import Case, Domain, InputError, Record
from reason_tree.contract.writing import write_whole, writing
from reason_tree.trust.serialization import jsonable, root_of

USUAL_SIZE = 200
MAX_SIZE = 100_000


class Selection(Record):
    name: str | None = Field(
        default=None, pattern=NAME, description="The benchmark's name. By default, DATA's."
    )
    credit: str = Field(default="", description="Who made the data, and its licence.")
    where: list[str] = Field(
        default=[], description="Keep cases whose facts fit, such as 'rating>=1800'. May repeat."
    )
    exclude: list[Path] = Field(
        default=[], description="Leave out the problems of this data file. May repeat."
    )
    holdout: int | None = Field(
        default=None,
        ge=1,
        le=MAX_SIZE,
        description=f"Cases to hold out. By default half of them, up to {USUAL_SIZE}.",
    )
    dev: int | None = Field(
        default=None,
        ge=0,
        le=MAX_SIZE,
        description="Cases for development. By default, up to as many as are held out.",
    )
    seed: int = Field(default=1, description="Decides the draw.")
    first: bool = Field(default=False, description="Take the first cases, and draw none.")
    into: Path = Field(
        default=Path(), description="The folder for holdouts/ and manifests/. By default, this one."
    )


def freeze(
    domain: Domain[Any], data: Path, flags: Selection, conditions: list[Condition], tick: Tick
) -> tuple[Path, Manifest]:
    name = flags.name or _name_after(data)
    path = flags.into / "manifests" / f"{name}.json"
    if path.exists():
        raise InputError(f"{path} is frozen already; give another --name", "exists", "name")
    source = Pinned.of(data, data.name)
    rule = SelectionRule(
        where=flags.where,
        exclude=[Pinned.of(other, other.name) for other in flags.exclude],
        seed=None if flags.first else flags.seed,
    )

    def cases(file: Path) -> Iterator[Case[Any]]:
        for case in read_cases(domain, file):
            tick()
            yield case

    excluded = {fingerprint(case) for other in flags.exclude for case in cases(other)}
    most = flags.holdout or USUAL_SIZE
    size = most + (most if flags.dev is None else flags.dev)
    drawn, rows = draw(cases(data), rule.where, excluded, rule.seed, size)
    parts = _divide(drawn, flags, f"of the {rows:,} cases in {data}")
    manifest = Manifest(
        format=1,
        name=name,
        domain=domain.name,
        source=DataSource(**dict(source), credit=flags.credit, rows=rows),
        rule=rule,
        conditions=conditions,
        splits={
            part: _write_split(flags.into, f"holdouts/{name}/{part}", members)
            for part, members in parts.items()
            if members
        },
    ).sealed()
    _write(path, [manifest.text()])
    return path, manifest


def _name_after(data: Path) -> str:
    return "-".join("".join(c if c.isalnum() else " " for c in data.stem).split())[:64] or "cases"


def _divide(drawn: list[Numbered], flags: Selection, among: str) -> dict[Any, list[Numbered]]:
    rest = len(drawn) // 2 if flags.dev is None else flags.dev
    held = flags.holdout or max(len(drawn) - rest, 1)
    if len(drawn) < (needed := held + (flags.dev or 0)):
        raise InputError(
            f"{len(drawn):,} {among} are distinct and fit the rule, short of {needed:,}; "
            "widen --where, or lower --holdout or --dev"
        )
    return {"holdout": drawn[:held], "dev": drawn[held:]}


def _write_split(folder: Path, stem: str, drawn: list[Numbered]) -> DataSplit:
    problems, keys = [], []
    for number, case in drawn:
        name = str(getattr(case.problem, "id", None) or f"case {number}")
        root = root_of(case.problem)
        where = {"root": Path(os.path.relpath(root, folder)).as_posix()} if root else {}
        problems.append(HoldoutProblem(id=name, problem=jsonable(case.problem), **where))
        keys.append(Key(id=name, key=jsonable(case.key), facts=jsonable(case.facts)))

    def pinned(path: str, rows: Iterable[Record]) -> Pinned:
        _write(folder / path, (row.model_dump_json(exclude_unset=True) + "\n" for row in rows))
        return Pinned.of(folder / path, path)

    return DataSplit(
        problems=pinned(f"{stem}.jsonl", problems),
        key=pinned(f"{stem}.key.jsonl", keys),
        ids=[problem.id for problem in problems],
    )


def _write(path: Path, lines: Iterable[str]) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, "".join(lines))
