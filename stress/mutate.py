"""Mutation testing: does some test fail when one decision in the code is changed?"""

import mmap
import os
import shutil
import subprocess
import sys
import tomllib
from argparse import ArgumentParser
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import pytest

from stress import REPOSITORY
from stress.hunt import Hunt, Progress
from stress.mutants import Mutant, instrument

AREAS = REPOSITORY / "stress/survivors"
SOURCE_ROOTS = (".", "adapters", "verifiers")


@dataclass
class Area:
    """A file in stress/survivors."""

    sources: list[str]
    tests: list[str]
    skip: list[str] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def read(path: Path) -> "Area":
        return Area(**tomllib.loads(path.read_text("utf-8")))

    def weave(self, root: Path, switches: Path) -> tuple[list[Mutant], dict[Path, str]]:
        """The mutants, and the text of each source with them compiled in."""
        mutants: list[Mutant] = []
        files = sorted({file for pattern in self.sources for file in root.glob(pattern)})
        return mutants, {
            file: instrument(
                file.read_text("utf-8"), "/".join(file.parts[-2:]), switches, mutants, self.skip
            )
            for file in files
        }


def _copy(root: Path, copy: Path) -> None:
    """Neither a mutant nor an edit made meanwhile can cross between the two trees."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=root, text=True).split("\0"):
        if (root / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / name, copy / name)


def _enter(copy: Path) -> None:
    roots = [str(copy / each) for each in SOURCE_ROOTS]
    sys.path[:0] = roots
    os.environ["PYTHONPATH"] = os.pathsep.join(roots)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.chdir(copy)


def _report(area: Area, mutants: list[Mutant], progress: Progress, only: str) -> bool:
    counts: Counter[str] = Counter()
    for mutant in mutants:
        fate = progress.fate(mutant)
        if mutant.name in area.reasons and not progress.caught(mutant):
            fate = "explained"
        elif fate in ("survived", "not reached") and only in mutant.name:
            print(f"'{mutant.name}' = \"\"  # {fate}")
        counts[fate] += 1
    print(f"{len(mutants):,} mutants:", ", ".join(f"{n:,} {fate}" for fate, n in counts.items()))
    return counts.keys() <= {"killed", "timed out", "explained"}


def _stale(area: Area, root: Path, mutants: list[Mutant], progress: Progress) -> list[str]:
    """What the area's file says that no longer fits the code, as after a rename."""
    fates = {mutant.name: progress.fate(mutant) for mutant in mutants}
    return [
        *(f"No source matches {each}" for each in area.sources if not any(root.glob(each))),
        *(f"No mutant has this name: {name}" for name in area.reasons if name not in fates),
        *(f"A test now kills this: {name}" for name in area.reasons if fates.get(name) == "killed"),
    ]


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("area", help="the name of a file in stress/survivors, or a path")
    parser.add_argument("--only", default="", help="run the mutants whose names hold this")
    parser.add_argument("--tests", nargs="+", help="in place of the area's, for this run")
    parser.add_argument("--patience", type=float, help="CPU seconds of tests for each mutant")
    parser.add_argument(
        "--fresh", action="store_true", help="forget earlier runs, try every mutant"
    )
    parser.add_argument("--list", action="store_true", help="run nothing; report what is known")
    parser.add_argument("--root", type=Path, default=REPOSITORY, help="the git working tree")
    given = parser.parse_args()
    path = Path(given.area) if given.area.endswith(".toml") else AREAS / f"{given.area}.toml"
    area = Area.read(path)
    log = Path(gettempdir(), f"reason-tree-mutants-{os.getuid()}", f"{path.stem}.jsonl")
    progress = Progress(log)
    with TemporaryDirectory() as scratch:
        copy, switches = Path(scratch, "tree").resolve(), Path(scratch, "switches")
        _copy(given.root, copy)
        mutants, woven = area.weave(copy, switches)
        waiting = [mutant for mutant in mutants if given.only in mutant.name]
        if given.fresh:
            for mutant in waiting:
                progress.record(mutant, "not run", [])
        else:
            waiting = [m for m in waiting if not (progress.caught(m) or m.name in area.reasons)]
        if waiting and not given.list:
            for file, text in woven.items():
                file.write_text(text, "utf-8")
            switches.write_bytes(bytes(2 * len(mutants)))
            _enter(copy)
            with switches.open("r+b") as stream:
                board = mmap.mmap(stream.fileno(), 0)
            hunt = Hunt(waiting, board, progress, list(woven), given.patience)
            options = ["-qq", "--tb=line", "-pno:cacheprovider", f"--basetemp={scratch}/tests"]
            pytest.main([*options, *(given.tests or area.tests)], [hunt])
    stale = _stale(area, given.root, mutants, progress)
    for line in stale:
        print(line)
    return not _report(area, mutants, progress, given.only) or bool(stale)


if __name__ == "__main__":
    sys.exit(main())
