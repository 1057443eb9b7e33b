"""Real schools, beside CP-SAT. It needs the extra `solver`.

    python benchmarks/school_speed.py fet EXAMPLES dev|holdout
    python benchmarks/school_speed.py own PROBLEM.json [SHUFFLES]

`fet` runs the default chain on FET's examples (Debian's `fet-data`): from each country, the first
school of 100 to 1,000 lessons. Countries go in turn to `dev`, for tuning, and to `holdout`.
`own` runs our search with no solver, on one school and on copies of it in other orders.

Each side is a fresh process, measured in CPU time. Ours is the whole command, verifier included.
CP-SAT's is the building and solving of its model, without start-up. It has 60 s; where ours is
verified, it is stopped once it has taken longer than ours, and the ratio is an upper bound.
"""

import json
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from calendar_speed import cpu_seconds
from fet_schools import School, problem, read_school

PEER = f"""
import json, os, sys, time
from concurrent.futures import ThreadPoolExecutor, wait
sys.path.insert(0, {str(Path(__file__).parent)!r})
import fet_schools, ortools.sat.python.cp_model
school = fet_schools.from_problem(json.load(open(sys.argv[1])))
before, limit = time.process_time(), float(sys.argv[2])
with ThreadPoolExecutor() as thread:
    solving = thread.submit(fet_schools.cp_sat, school)
    while not wait([solving], 0.05).done and time.process_time() - before < limit:
        pass
    status = solving.result() if solving.done() else "stopped"
    print(status, time.process_time() - before, flush=True)
    os._exit(0)
"""


def ours(path, *flags):
    seconds, output = cpu_seconds("-m", "reason_tree", "solve", "schedule", path, "--json", *flags)
    return seconds, json.loads(output)


def start_up(path, *flags):
    """The command's time on a school of two lessons."""
    path.write_text(json.dumps(problem(School(1, 2, [(1, ["a"])] * 2, {"a": set()}))))
    return min(ours(path, *flags)[0] for _ in range(2))


def compare(schools, *flags):
    with TemporaryDirectory() as folder:
        path = Path(folder, "school.json")
        alone, with_solver = start_up(path), start_up(path, "--strategy", "solver")
        print(f"Start-up: {alone:.2f} s, and {with_solver:.2f} s where CP-SAT is asked.")
        print("| School | Lessons | CP-SAT | Ours | Outcome | Found by | Ratio, less start-up |")
        for name, data in schools:
            path.write_text(json.dumps(data))
            seconds, result = ours(path, *flags)
            limit = min(seconds, 60) if result["label"] == "verified" else 60
            status, peer = cpu_seconds("-c", PEER, path, limit)[1].split()
            asked = result["details"].get("solver", {}).get("opinion")
            ratio = (seconds - (with_solver if asked else alone)) / float(peer)
            print(
                f"| {name} | {len(data['meetings'])} | {float(peer):.2f} s, {status.lower()} "
                f"| {seconds:.2f} s | {result['outcome']}, {result['label']} "
                f"| {'CP-SAT' if asked == 'feasible' else 'our search'} | {ratio:.2f} |",
                flush=True,
            )


def one_a_country(examples):
    for country in sorted(Path(examples, "FET-5-official").iterdir()):
        for school in map(read_school, sorted(country.rglob("*.fet"))):
            if 100 <= len(school.lessons) <= 1000:
                yield country.name, problem(school)
                break


def shuffled(data, seed):
    rng = Random(seed)
    people, meetings = [*data["people"].items()], data["meetings"]
    return data | {
        "people": dict(rng.sample(people, len(people))),
        "meetings": rng.sample(meetings, len(meetings)),
    }


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["fet", examples, "dev" | "holdout" as half]:
            compare([*one_a_country(examples)][half == "holdout" :: 2])
        case ["own", path, *count]:
            data, seeds = json.loads(Path(path).read_text()), range(int(*count or [10]))
            copies = [(f"shuffle {seed}", shuffled(data, seed)) for seed in seeds]
            compare([("as given", data), *copies], "--no-solver")
        case _:
            sys.exit(__doc__)
