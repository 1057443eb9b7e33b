"""Five ways to play the Game of 24, with one model, on the hands of the Tree of Thoughts paper.

    scripts/with-model python benchmarks/head_to_head.py game24.csv rows.jsonl --authors PYTHON

PYTHON is an interpreter that has tree-of-thoughts-llm; without it, that method is left out. Rows
already in rows.jsonl are kept, so a run can be resumed. Time is the processor time of everything
that with-model started, the server included, which other work on the machine disturbs least.
"""

import argparse
import csv
import json
import re
import subprocess
from itertools import product
from pathlib import Path

import anyio
import psutil
from pydantic import BaseModel, Field

import reason_tree
from reason_tree import llm
from reason_tree.contract import Budget, InputError, ModelError
from reason_tree.search.meter import Meter
from reason_tree.settings import Settings

QUESTION = (
    "Use each of the numbers {hand} exactly once, with + - * / and brackets, to make 24. "
    "The answer is one expression."
)
STEP = "Combine two of the numbers that are left, and list those then left."
AUTHORS_REPLY_TOKENS = 32


class Direct(BaseModel):
    answer: str = Field(json_schema_extra={"maxLength": 80})


def direct(hand, rank, arguments):
    async def ask():
        async with llm.connect(Settings().with_environment(), Meter(Budget())) as client:
            prompt = f'{QUESTION.format(hand=hand)} Reply in JSON, with the "answer".'
            try:
                text = (await client.ask(prompt, Direct, temperature=0.7, max_tokens=100)).answer
            except ModelError:
                text = ""
            return {"text": text, "approved": bool(text)} | spent(client.usage)

    return anyio.run(ask)


def think(hand, rank, arguments):
    tree = {"branching": 2, "beam_width": 1, "depth": 3, "step_length": 60, "concurrency": 1}
    result = reason_tree.solve(
        "think", QUESTION.format(hand=hand), step=STEP, narrate=False, **tree
    )
    rating = [0, *(node.score or 0 for node in result.tree if node.fate == "survived")][-1]
    text = result.answer["text"] if result.answer else ""
    return {"text": text, "approved": bool(text) and rating >= 0.5} | spent(result.search.usage)


def authors(hand, rank, arguments):
    driver = Path(__file__).with_name("tot_driver.py")
    command = [arguments.authors, driver, str(rank), str(AUTHORS_REPLY_TOKENS)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def proposing(hand, rank, arguments):
    return gated(reason_tree.solve("arithmetic", hand, propose=True, max_calls=3, narrate=False))


def alone(hand, rank, arguments):
    return gated(reason_tree.solve("arithmetic", hand, model=""))


def gated(result):
    return {
        "text": result.answer["expression"] if result.answer else "",
        "approved": result.outcome == "solved",
        "nodes": result.search.nodes,
        "proposals": result.details.get("proposals"),
    } | spent(result.search.usage)


def spent(usage):
    tokens = usage.input_tokens + usage.output_tokens if usage else 0
    return {"calls": usage.calls if usage else 0, "tokens": tokens}


def is_right(hand, text):
    """Generous: any expression anywhere in the text will do."""
    text = text.translate(str.maketrans("[]{}", "()()"))
    for expression in re.findall(r"[(\d][\d ()+\-*/×÷x]{5,200}", text):
        try:
            if reason_tree.check("arithmetic", hand, expression, model="").outcome == "solved":
                return True
        except InputError:
            continue
    return False


def processor_seconds():
    family = psutil.Process().parent().children(recursive=True)
    return sum(sum(process.cpu_times()[:4]) for process in family)


def report(rows):
    print("| Method | Hands | Right | Wrong, presented as right | Calls | Tokens | Seconds |")
    print("|---|---|---|---|---|---|---|")
    for method in dict.fromkeys(row["method"] for row in rows):
        own = [row for row in rows if row["method"] == method]
        right = sum(row["right"] for row in own)
        false = sum(row["approved"] and not row["right"] for row in own)
        calls, tokens, seconds = (
            sum(r[key] for r in own) for key in ("calls", "tokens", "seconds")
        )
        print(f"| {method} | {len(own)} | {right} | {false} | {calls} | {tokens} | {seconds:.1f} |")

    unaided = {row["rank"]: row["nodes"] for row in rows if row["method"] == "alone"}
    guided = [row for row in rows if row["method"] == "proposing" and row["rank"] in unaided]
    if guided:
        saved = [unaided[row["rank"]] - row["nodes"] for row in guided]
        nodes = sum(row["nodes"] for row in guided)
        print(f"\nNodes: {nodes} with proposals, {nodes + sum(saved)} without.")
        print(f"Hands: {sum(n > 0 for n in saved)} took fewer, {sum(n < 0 for n in saved)} more.")
        print({key: sum(row["proposals"][key] for row in guided) for key in guided[0]["proposals"]})


def main():
    methods = {each.__name__: each for each in (direct, think, authors, proposing, alone)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("hands", type=Path, help="a CSV with the columns Rank and Puzzles")
    parser.add_argument("rows", type=Path, help="where each hand's outcome is kept")
    parser.add_argument("--authors", metavar="PYTHON")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--methods", nargs="+", choices=methods, default=list(methods))
    arguments = parser.parse_args()
    with arguments.hands.open(newline="") as file:
        hands = {int(row["Rank"]): row["Puzzles"] for row in csv.DictReader(file)}

    with arguments.rows.open("a+") as kept:
        kept.seek(0)
        rows = [json.loads(line) for line in kept]
        done = {(row["method"], row["rank"]) for row in rows}
        names = [name for name in arguments.methods if name != "authors" or arguments.authors]
        ranks = range(901, 901 + arguments.count)
        if waiting := [pair for pair in product(names, ranks) if pair not in done]:
            direct("1 2 3 4", 0, arguments)  # Loads the model and the client, off the clock.
        for name, rank in waiting:
            before = processor_seconds()
            row = methods[name](hands[rank], rank, arguments)
            row |= {"method": name, "rank": rank, "seconds": processor_seconds() - before}
            rows.append(row | {"right": is_right(hands[rank], row["text"])})
            print(json.dumps(rows[-1]), file=kept, flush=True)
    report(rows)


if __name__ == "__main__":
    main()
