"""`conform`."""

import json
from dataclasses import asdict

from reason_tree.cli.arguments import Parser
from reason_tree.cli.output import Output
from reason_tree.conformance import examine
from reason_tree.trust.wording import printable


def parser() -> Parser:
    made = Parser("conform", "DOMAIN [INPUT ...] [options]")
    made.add_argument("--strategy", metavar="TEXT", default=None, help="In place of its own.")
    made.epilog = "Each INPUT is a problem to try; by default, the domain's own examples. "
    made.epilog += "Exits 0 if the domain conforms, and 1 if it does not."
    return made


def conform(arguments: list[str]) -> int:
    parsed = parser().read(arguments)
    if not parsed.words:
        parser().error("give the DOMAIN to check")
    name, *inputs = parsed.words
    report, output = examine(name, inputs, strategy=parsed.strategy), Output(parsed.json)
    if output.json:
        output.line(json.dumps({"conforms": not report.failures} | asdict(report)))
    else:
        output.line(printable(str(report)))
    return 1 if report.failures else 0
