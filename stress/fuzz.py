"""Fuzz a parser. Anything but a value or a clean refusal is a finding, and so is a slow input."""

import os
import re
import signal
import traceback
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from math import inf
from pathlib import Path
from random import Random
from shutil import rmtree
from tempfile import mkdtemp
from time import process_time

from stress import Target, suppliers

SLOW_SECONDS = 2
MAX_BYTES = 8192

_AWKWARD = [
    *"\0\t\r\n \"'\\,;:=#%-+*/.()[]{}<>|&!?@",
    *("\r\n", "\ufeff", "\xa0", "\u2028", "−", "²", "½", "٣", "İ", "ß", "😀"),
    *("0", "-1", "1e999", "1/0", "nan", "inf", "null", "24:00", "9999", "9" * 20, "9" * 4400),
]


class Slow(BaseException):
    """No `except Exception` in a parser can swallow it."""


class Trial:
    """Feeds inputs to a target, and keeps the shortest input for each kind of finding."""

    def __init__(self, target: Target, folder: Path) -> None:
        from reason_tree import InputError

        self.target, self.folder = target, folder
        self.seeds = [seed.encode() if isinstance(seed, str) else seed for seed in target.seeds]
        self.counts: Counter[str] = Counter()
        self.findings: dict[str, bytes] = {}
        self._refusals: tuple[type[Exception], ...] = (InputError, *target.refusals)

    def feed(self, data: bytes, timed: bool = True) -> None:
        given: str | Path = data.decode(errors="replace")
        if self.target.suffix is not None:
            given = self.folder / f"input{self.target.suffix}"
            given.write_bytes(data)
        before = signal.signal(signal.SIGPROF, _too_slow)
        try:
            signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS if timed else 0)
            self.target.parse(given)
            self.counts["read"] += 1
        except self._refusals:
            self.counts["refused"] += 1
        except (Exception, Slow) as error:
            self.counts["failed"] += 1
            frame = traceback.extract_tb(error.__traceback__)[-1]
            kind = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
            self.findings[kind] = min(self.findings.get(kind, data), data, key=len)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, before)


def _too_slow(*ignored: object) -> None:
    raise Slow


def garble(data: bytes, seeds: Sequence[bytes], rng: Random) -> bytes:
    """A few edits of whole tokens, which get further into a grammar than edits of bytes."""
    tokens = _tokens(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randint(0, len(tokens))
        end = start + rng.choice([0, 1, 1, 2, 8])
        donor = _tokens(rng.choice(seeds))
        at = rng.randint(0, len(donor))
        tokens[start:end] = rng.choice(
            [
                [],
                donor[at : at + 1],
                donor[at : at + rng.randint(1, 12)],
                [rng.choice(_AWKWARD).encode()],
                tokens[start:end] * rng.choice([2, 2, 50, 1500]),
            ]
        )
    return b"".join(tokens)[:MAX_BYTES]


def _tokens(data: bytes) -> list[bytes]:
    return re.findall(rb"[0-9]+|[A-Za-z_]+|[\x80-\xff]+|.", data, re.DOTALL)


def seeded(target: Target, count: int, folder: Path, seconds: float = inf) -> Trial:
    """The same inputs every time, with no guidance; fewer of them if `seconds` of CPU run out."""
    trial, rng = Trial(target, folder), Random(0)
    for seed in trial.seeds:
        trial.feed(seed)
    deadline = process_time() + seconds
    for _ in takewhile(lambda _: process_time() < deadline, range(count)):
        trial.feed(garble(rng.choice(trial.seeds), trial.seeds, rng))
    return trial


def targets(names: Sequence[str] = ()) -> dict[str, Target]:
    modules = suppliers("FUZZ", names).values()
    return {name: target for module in modules for name, target in module.FUZZ.items()}


def _squeezed(data: bytes) -> bytes:
    """With each long run of one piece written once, and its count."""
    run = re.compile(rb"(.{1,20}?)\1{20,}", re.DOTALL)
    return run.sub(lambda it: b"<%b x %d>" % (it[1], len(it[0]) // len(it[1])), data)


def main() -> None:
    import atheris

    parser = ArgumentParser(description=__doc__)
    parser.add_argument("target", metavar="[DOMAIN.]TARGET")
    parser.add_argument("--seconds", type=float, default=120, help="of this process's CPU time")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    *domain, name = given.target.split(".")
    folder = Path(mkdtemp())
    # Only the product's own code guides the search. The seeds bring in what it imports late.
    with atheris.instrument_imports(
        ["reason_tree", "reason_tree_adapters", "reason_tree_verifiers"]
    ):
        if name not in (known := targets(domain)):
            parser.error(f"the targets are: {', '.join(known)}")
        trial = Trial(known[name], folder)
        for seed in trial.seeds:
            trial.feed(seed, timed=False)  # Instrumenting those imports takes seconds.
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(trial.seeds):
        (corpus / str(number)).write_bytes(seed)
    deadline = process_time() + given.seconds

    def feed(data: bytes) -> None:
        trial.feed(data)
        if process_time() > deadline:  # libFuzzer never returns, and counts only wall time.
            print(f"{name}: {trial.counts.total():,} inputs, {dict(trial.counts)}", flush=True)
            for kind, shortest in trial.findings.items():
                print(f"  {kind}: {_squeezed(shortest)!r:.1000}", flush=True)
            rmtree(folder)
            os._exit(bool(trial.findings))

    def mutator(data: bytes, limit: int, seed: int) -> bytes:
        rng = Random(seed)
        if rng.random() < 0.3:
            return bytes(atheris.Mutate(data, limit))
        return garble(rng.choice([data, rng.choice(trial.seeds)]), trial.seeds, rng)[:limit]

    flags = [f"-seed={given.seed}", f"-max_len={MAX_BYTES}", f"-artifact_prefix={folder}/"]
    atheris.Setup([name, str(corpus), "-verbosity=0", *flags], feed, custom_mutator=mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
