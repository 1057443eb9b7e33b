"""The revenue example on 5 million orders in Parquet, beside DuckDB running its queries once.

Usage: python benchmarks/sql_parquet.py [CUSTOMERS]
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from reason_tree.contract import parse_yaml

EXAMPLE = Path(__file__).parents[1] / "examples" / "sql" / "net-revenue.yaml"
ROUNDS = 3

PLAIN = """
import json, time, duckdb
problem = json.load(open("problem.json"))
db = duckdb.connect()
started = time.perf_counter()
for name, path in problem["tables"].items():
    db.execute(f"CREATE VIEW {name} AS FROM '{path}'")
for query in problem["candidates"].values():
    db.execute(f"CREATE OR REPLACE TEMP TABLE result AS {query}")
    for invariant in problem["invariants"].values():
        db.execute(invariant).fetchall()
print(time.perf_counter() - started)
"""


def write(folder, customers):
    duckdb.execute(f"""
        COPY (SELECT i AS order_id, 'c' || hash(i) % {customers} AS customer,
                     (hash(i + 1) % 50000 / 100)::DECIMAL(12, 2) AS amount
              FROM range(5_000_000) t(i)) TO '{folder}/orders.parquet';
        COPY (SELECT (hash(i) % 5_000_000)::BIGINT AS order_id,
                     (hash(i + 2) % 2000 / 100)::DECIMAL(12, 2) AS amount
              FROM range(1_000_000) t(i)) TO '{folder}/refunds.parquet'
    """)
    problem = parse_yaml(EXAMPLE.read_text(encoding="utf-8"), EXAMPLE.name)
    problem["tables"] = {name: f"{name}.parquet" for name in problem["tables"]}
    Path(folder, "problem.json").write_text(json.dumps(problem), encoding="utf-8")


def timed(folder, *arguments):
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - started, json.loads(done.stdout)


def main(customers=100_000):
    with TemporaryDirectory() as folder:
        write(folder, int(customers))
        rounds = []
        for _ in range(ROUNDS):
            process, queries = timed(folder, "-c", PLAIN)
            ours, result = timed(
                folder, "-m", "reason_tree", "solve", "sql", "problem.json", "--json"
            )
            assert result["answer"]["candidate"] == "sum, then join"
            rounds.append((ours, process, queries))
    ours, process, queries = map(statistics.median, zip(*rounds, strict=True))
    print(f"reason-tree solve: {ours:.2f} s")
    print(f"DuckDB as a process: {process:.2f} s, ratio {ours / process:.2f}")
    print(f"DuckDB's queries alone: {queries:.2f} s, ratio {ours / queries:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
