"""The job-shop example on JSPLIB's instances, against their known optima.

    python benchmarks/job_shop_bounds.py JSPLIB ft06 la01 ft10 [--max-nodes 200000]

JSPLIB is a checkout of tamy0612/JSPLIB.
"""

import argparse
import json
import runpy
import time
from pathlib import Path

SHOP = runpy.run_path(str(Path(__file__).parents[1] / "examples/job_shop/job_shop.py"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jsplib", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--max-nodes", type=int, default=200_000)
    given = parser.parse_args()
    known = {
        each["name"]: each for each in json.loads((given.jsplib / "instances.json").read_text())
    }
    for name in given.names:
        jobs, before = SHOP["read"](given.jsplib / known[name]["path"]), time.process_time()
        result = SHOP["schedule"](jobs, max_nodes=given.max_nodes)
        seconds, optimum = time.process_time() - before, known[name]["optimum"]
        assert result.objective.bound <= optimum <= result.objective.value
        effort = f"{result.search.nodes:,} nodes, {seconds:.1f} s"
        print(f"{name} ({optimum}): {result.objective}; {effort}")


if __name__ == "__main__":
    main()
