"""The decide domain: every option against every fact. Always unverified."""

from pathlib import Path

from reason_tree.contract import TRY_ALL, Budget, Domain, Record
from reason_tree_adapters.decide.adapter import Decide
from reason_tree_adapters.decide.conclude import conclude, read_answer
from reason_tree_adapters.decide.pictures import picture
from reason_tree_adapters.decide.problem import Decision


class Options(Record):
    """None: all that matters to a decision is in its file."""


def examples(folder: Path) -> list[Decision]:
    demo = {"text": "A customer sees a demo.", "when": "2027-03-01", "needs": "site up"}
    outage = {"breaks": "site up", "when": "2027-03-01T08:00/12:00"}
    options = {"now": {"effects": outage}, "later": "Migrate next month."}
    return [Decision.model_validate({"question": "When?", "facts": [demo], "options": options})]


domain = Domain(
    name="decide",
    summary="Weigh options against facts. INPUT is a YAML file, as in examples/decide/.",
    problem=Decision,
    options=Options,
    adapter=lambda run: Decide(run, run.model),
    conclude=conclude,
    judge=read_answer,
    strategy=TRY_ALL,
    budget=Budget(seconds=3600),
    picture=picture,
    examples=examples,
)
