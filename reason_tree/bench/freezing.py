"""A data file and a rule, to a development split, a holdout and a manifest."""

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
from reason_tree.bench.selection import Draw, Numbered, fingerprint
from reason_tree.contract import Case, Domain, InputError, Record
from reason_tree.contract.writing import write_whole, writing
from reason_tree.trust.serialization import jsonable, outside_files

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
    domain: Domain[Any], data: Path, wish: Selection, conditions: list[Condition], tick: Tick
) -> tuple[Path, Manifest]:
    name = wish.name or _name_after(data)
    path = wish.into / "manifests" / f"{name}.json"
    if path.exists():
        raise InputError(f"{path} is frozen already; give another --name", "exists", "name")
    source = Pinned.of(data, data.name)
    rule = SelectionRule(
        where=wish.where,
        exclude=[Pinned.of(other, other.name) for other in wish.exclude],
        seed=None if wish.first else wish.seed,
    )

    def cases(file: Path) -> Iterator[Case[Any]]:
        for case in read_cases(domain, file):
            tick()
            yield case

    excluded = {fingerprint(case) for other in wish.exclude for case in cases(other)}
    most = wish.holdout or USUAL_SIZE
    draw = Draw(rule.where, excluded, rule.seed, most + (most if wish.dev is None else wish.dev))
    parts = _divide(draw.take(cases(data)), wish, f"of the {draw.rows:,} cases in {data}")
    manifest = Manifest(
        format=1,
        name=name,
        domain=domain.name,
        source=DataSource(**dict(source), credit=wish.credit, rows=draw.rows),
        rule=rule,
        conditions=conditions,
        splits={
            part: _write_split(wish.into, f"holdouts/{name}/{part}", drawn)
            for part, drawn in parts.items()
            if drawn
        },
    ).sealed()
    _write(path, [manifest.text()])
    return path, manifest


def _name_after(data: Path) -> str:
    return "-".join("".join(c if c.isalnum() else " " for c in data.stem).split())[:64] or "cases"


def _divide(drawn: list[Numbered], wish: Selection, among: str) -> dict[Any, list[Numbered]]:
    rest = len(drawn) // 2 if wish.dev is None else wish.dev
    held = wish.holdout or max(len(drawn) - rest, 1)
    if len(drawn) < (needed := held + (wish.dev or 0)):
        raise InputError(
            f"{len(drawn):,} {among} are distinct and fit the rule, short of {needed:,}; "
            "widen --where, or lower --holdout or --dev"
        )
    return {"holdout": drawn[:held], "dev": drawn[held:]}


def _write_split(folder: Path, stem: str, drawn: list[Numbered]) -> DataSplit:
    questions, keys = [], []
    for number, case in drawn:
        name = str(getattr(case.problem, "id", None) or f"case {number}")
        root = next((file.root for file in outside_files(case.problem)), None)
        where = {"root": Path(os.path.relpath(root, folder)).as_posix()} if root else {}
        questions.append(HoldoutProblem(id=name, problem=jsonable(case.problem), **where))
        keys.append(Key(id=name, key=jsonable(case.key), facts=jsonable(case.facts)))

    def pinned(path: str, rows: Iterable[Record]) -> Pinned:
        _write(folder / path, (row.model_dump_json(exclude_unset=True) + "\n" for row in rows))
        return Pinned.of(folder / path, path)

    return DataSplit(
        problems=pinned(f"{stem}.jsonl", questions),
        key=pinned(f"{stem}.key.jsonl", keys),
        ids=[question.id for question in questions],
    )


def _write(path: Path, lines: Iterable[str]) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, "".join(lines))
