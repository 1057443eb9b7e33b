"""Rival queries on 5 million orders in Parquet, beside DuckDB running the same ones once.

Usage: python benchmarks/sql_speed.py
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


def write(folder):
    duckdb.execute(f"""
        COPY (SELECT i AS order_id, 'c' || hash(i) % 100_000 AS customer,
                     (hash(i + 1) % 50000 / 100)::DECIMAL(12, 2) AS amount
              FROM range(5_000_000) t(i)) TO '{folder}/orders.parquet';
        COPY (SELECT (hash(i) % 5_000_000)::BIGINT AS order_id,
                     (hash(i + 2) % 2000 / 100)::DECIMAL(12, 2) AS amount
              FROM range(1_000_000) t(i)) TO '{folder}/refunds.parquet'
    """)


def problems():
    joins = parse_yaml(EXAMPLE.read_text(encoding="utf-8"), EXAMPLE.name)
    joins["tables"] = {name: f"{name}.parquet" for name in joins["tables"]}
    total = "SELECT customer, sum(amount) AS net FROM orders GROUP BY customer"
    agree = "SELECT sum(net) FROM result HAVING sum(net) <> (SELECT sum(amount) FROM orders)"
    sums = {
        "tables": {"orders": "orders.parquet"},
        "candidates": {"sum": total, "large": total + " HAVING net > 9000"},
        "invariants": joins["invariants"] | {"totals agree": agree},
    }
    return {"two joins": joins, "two plain sums": sums}


def timed(folder, *arguments):
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - started, json.loads(done.stdout)


def main():
    solve = ["-m", "reason_tree", "solve", "sql", "problem.json", "--json"]
    with TemporaryDirectory() as folder:
        write(folder)
        for name, problem in problems().items():
            Path(folder, "problem.json").write_text(json.dumps(problem), encoding="utf-8")
            rounds = []
            for _ in range(ROUNDS):
                process, queries = timed(folder, "-c", PLAIN)
                ours, result = timed(folder, *solve)
                assert result["outcome"] == "solved"
                rounds.append((ours, process, queries))
            ours, process, queries = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{name}: {ours:.2f} s; DuckDB's process {process:.2f} s ({ours / process:.1f}x), "
                f"its queries alone {queries:.2f} s ({ours / queries:.1f}x)"
            )


if __name__ == "__main__":
    main()
