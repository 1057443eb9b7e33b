"""Spoil saved results, run `verify` on each, and have an oracle judge whatever it stands behind."""

import hashlib
import json
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import reason_tree
from reason_tree import InputError
from stress import Said, TooHard, suppliers
from stress.changes import Change, Json, changes, places, put, slips

COLUMNS = ("spoiled", "rejected", "unchecked", "true", "FALSE", "unjudged", "crashed", "judged")
PEERS = 4
"""How many results are at hand to swap fields with."""
_CERTIFIED = ("label", "outcome", "claim", "objective")


@dataclass
class Tally:
    """A spoiled file is rejected, unchecked, crashed, or accepted: true, FALSE or unjudged.

    `judged` counts the oracle's rulings. A file is often rejected only because its claim is stale,
    which would hide a weak verifier. So the verifier's fresh word is judged too, and may be FALSE.
    """

    counts: Counter[str] = field(default_factory=Counter)
    originals: Counter[str] = field(default_factory=Counter)
    findings: list[tuple[str, Json]] = field(default_factory=list)


def spoil(domain: Any, count: int, folder: Path, seed: int = 0) -> Tally:
    """`domain` is a module of `stress.domains`."""
    options = getattr(domain, "VERIFY", {})
    rng, tally, each = Random(seed), Tally(), getattr(domain, "EACH", 40)
    near = getattr(domain, "near", lambda place, value, result: ())
    results = (json.loads(r.model_dump_json()) for r in domain.results(folder, Random(seed)))
    peers = list(islice(results, max(2, min(PEERS, count // each))))

    def verify(what: str, data: Json, root: Path) -> str:
        path = folder / "spoiled-result.json"
        path.write_text(json.dumps(data), "utf-8")
        standing, fault = _standing(path, data, root, judge, options)
        if fault:
            tally.findings.append((f"{standing}: {what}: {fault}", data))
        return standing

    def judge(said: Said) -> bool:
        true = bool(domain.oracle(said))
        tally.counts["judged"] += 1
        return true

    for result in chain(list(peers), results):
        tally.originals[
            result["outcome"] if result["label"] == "verified" else result["label"]
        ] += 1
        standing = verify("as it was saved", result, _root(result))
        if standing in ("rejected", "unchecked") and result["label"] != "unverified":
            tally.findings.append((f"an honest result is {standing}", result))
        others = [peer for peer in peers if peer is not result]
        share = min(each, count - tally.counts["spoiled"])
        with closing(_file_edits(result, folder, rng)) as edits:
            fresh = _distinct(changes(result, others, near, rng), result)
            for what, data in islice(chain(_first(edits, -(-share // 8)), fresh), share):
                owner = next((p for p in others if p["problem"] is data.get("problem")), result)
                tally.counts.update(["spoiled", verify(what, data, _root(owner))])
        if tally.counts["spoiled"] >= count:
            break
        peers = [*others[1 - PEERS :], result]
    return tally


def _standing(
    path: Path, data: Json, root: Path, judge: Callable[[Said], bool], options: dict[str, Any]
) -> tuple[str, str | None]:
    """The column that a file is counted in, and what is wrong if anything is."""
    try:
        audit = reason_tree.verify(path, run_code=True, **options)
    except InputError:
        return "rejected", None
    except Exception as error:
        return "crashed", repr(error)
    if audit.message.startswith("the verifier crashed"):
        return "crashed", audit.message
    speakers = [audit.model_dump(mode="json")] if audit.label != "unverified" else []
    speakers += [data] if audit.status == "confirmed" else []
    words: list[list[Any]] = [[each.get(key) for key in _CERTIFIED] for each in speakers]
    try:
        for label, outcome, claim, objective in {json.dumps(it): it for it in words}.values():
            asked = data["problem"], data.get("answer")
            if not judge(Said(*asked, label, outcome, claim, root, objective)):
                return "FALSE", f"{label}, {outcome}: {claim} (the file is {audit.status})"
    except TooHard:
        return "unjudged" if audit.status == "confirmed" else audit.status, None
    except Exception as error:
        return "crashed", f"the oracle raised {error!r} at: {audit.claim}"
    return "true" if audit.status == "confirmed" else audit.status, None


def _file_edits(result: Json, folder: Path, rng: Random) -> Generator[Change, None, None]:
    """Edit the outside files, with and without mending the digest, and put each back after."""
    named = [
        (place, (_root(result) / value["path"]).resolve())
        for place, value in places(result["problem"], ("problem",))
        if isinstance(value, dict) and {"path", "sha256"} <= value.keys()
    ]
    files = [
        (place, file, file == path)
        for place, path in named
        if path.is_relative_to(folder.resolve())
        for file in [path, *sorted(path.rglob("*"))]
        if file.is_file()
    ]
    while files:
        place, file, has_own_digest = rng.choice(files)
        before = file.read_bytes()
        lines = before.decode("latin-1").splitlines(keepends=True) or [""]
        at = rng.randrange(len(lines))
        lines[at] = rng.choice(["", lines[at] * 2, *slips(lines[at], rng)[2:]])
        after = "".join(lines).encode("latin-1")
        what = f"line {at + 1} of {file.name} became {lines[at]!r:.200}"
        try:
            file.write_bytes(after)
            if rng.random() < 0.1:
                file.unlink()
                yield f"{file.name} was deleted", result
            elif has_own_digest and rng.random() < 0.6:
                digest = hashlib.sha256(after).hexdigest()
                yield f"{what}, with its digest", put(result, (*place, "sha256"), digest)
            else:
                yield what, result
        finally:
            file.write_bytes(before)


def _first(edits: Generator[Change, None, None], count: int) -> Iterator[Change]:
    with closing(edits):
        yield from islice(edits, count)


def _distinct(spoilings: Iterator[Change], result: Json) -> Iterator[Change]:
    """A change that changes nothing, or that was made before, is not counted."""
    seen = {json.dumps(result)}
    for what, data in spoilings:
        if (text := json.dumps(data)) not in seen:
            seen.add(text)
            yield what, data


def _root(result: Json) -> Path:
    return Path(result.get("root") or ".").absolute()


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("domains", nargs="*", metavar="DOMAIN")
    parser.add_argument("--count", type=int, help="for each domain; by default, 20 times its slice")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the findings and their files")
    given = parser.parse_args()
    print(f"{'':12}", *(f"{column:>9}" for column in COLUMNS), " originals")
    failed = False
    for name, domain in suppliers("results", given.domains).items():
        with TemporaryDirectory() as scratch:
            folder = (given.keep or Path(scratch)).absolute() / name
            folder.mkdir(parents=True)
            count = given.count or 20 * getattr(domain, "SLICE", 120)
            tally = spoil(domain, count, folder, given.seed)
            print(f"{name:12}", *(f"{tally.counts[c]:9,}" for c in COLUMNS), dict(tally.originals))
            for number, (finding, data) in enumerate(tally.findings[:20], 1):
                (folder / f"finding-{number}.json").write_text(json.dumps(data), "utf-8")
                print(f"  {number}. {finding}")
        failed |= bool(tally.findings)
    return failed


if __name__ == "__main__":
    sys.exit(main())
