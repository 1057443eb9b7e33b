"""`domains`."""

import json
from typing import Any

from reason_tree.cli.arguments import Parser
from reason_tree.cli.output import Output
from reason_tree.contract import InputError
from reason_tree.run.controller import verifier_of
from reason_tree.trust.plugins import PluginError, domain_names, load_domain
from reason_tree.trust.wording import printable


def parser() -> Parser:
    return Parser("domains", "[--json]")


def domains(arguments: list[str]) -> int:
    output = Output(parser().read(arguments).json)
    entries = [describe(name) for name in domain_names()]
    if output.json:
        output.line(json.dumps(entries))
        return 0
    width = max((len(entry["name"]) for entry in entries), default=0)
    for entry in entries:
        summary = f"broken: {entry['error']}" if entry["error"] else entry["summary"]
        output.line(printable(f"{entry['name']:{width}}  {summary}"))
    return 0


def describe(name: str) -> dict[str, Any]:
    try:
        domain = load_domain(name)
        verifier = verifier_of(domain)
    except (PluginError, InputError) as error:
        return {"name": name, "summary": None, "verifier": None, "error": str(error)}
    checker = verifier.name if verifier else None
    return {"name": name, "summary": domain.summary, "verifier": checker, "error": None}
