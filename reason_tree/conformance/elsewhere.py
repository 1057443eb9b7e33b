"""List actions again in other processes. A set of strings keeps its order within just one."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from reason_tree.conformance.report import Breach
from reason_tree.conformance.walk import Walk, disagreement
from reason_tree.contract import Domain, validate
from reason_tree.run import problems
from reason_tree.run.controller import Controller
from reason_tree.trust.plugins import load_domain
from reason_tree.trust.serialization import jsonable, restore, root_of
from reason_tree.trust.threads import block_on

HASH_SEEDS = ("1", "2")

Listings = list[tuple[str, list[str]]]


def controller_for(domain: Domain[Any], problem: Any) -> Controller[Any]:
    return Controller(domain, problem, validate(problems.options_of(domain), {}))


def compare_elsewhere(name: str, walked: list[tuple[Any, Listings]], answer: Path) -> None:
    """The other process writes to the file `answer`, since an adapter may print."""
    task = json.dumps([(jsonable(each), str(root_of(each) or ".")) for each, _ in walked])
    for seed in HASH_SEEDS:
        done = subprocess.run(
            [sys.executable, "-P", "-c", f"from {__name__} import main; main()", name, answer],
            input=task,
            env=os.environ | {"PYTHONHASHSEED": seed},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            last = done.stderr.strip().rpartition("\n")[2]
            cause = "the problem does not read back from its JSON, or the package is not installed."
            raise Breach("functions", f"in another process, {last}", cause)
        for (_, here), there in zip(walked, json.loads(answer.read_bytes()), strict=True):
            for (place, texts), (_, others) in zip(here, there, strict=False):
                if texts != others:
                    found = f"{place}, {disagreement(texts, others)} in another process."
                    cause = "`actions` loops over a set, or orders by `hash`. Sort them first."
                    raise Breach("order", found, cause)


def main() -> None:
    name, answer = sys.argv[1:]
    domain = load_domain(name)
    restored = (restore(domain.problem, data, Path(root)) for data, root in json.load(sys.stdin))
    listed = [block_on(partial(_listings, domain, problem)) for problem in restored]
    Path(answer).write_text(json.dumps(listed))


async def _listings(domain: Domain[Any], problem: Any) -> Listings:
    controller = controller_for(domain, problem)
    await controller.interpret()
    async with controller.adapter() as adapter:
        walk = Walk(adapter)
        await walk.run(controller.problem, quick=40, slow=1)
    return walk.listings
