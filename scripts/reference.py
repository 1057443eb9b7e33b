"""Write the pages that are derived from the code: the command reference and the result schema."""

import json
from importlib import import_module
from pathlib import Path

from reason_tree import Result
from reason_tree.cli import COMMANDS
from reason_tree.cli.arguments import Parser
from reason_tree.cli.solve import parser_for
from reason_tree.run.problems import options_of
from reason_tree.trust.plugins import domain_names, load_domain

DOCS = Path(__file__).parent.parent / "docs"


def table(parser):
    rows = []
    for action in parser._actions:
        if action.option_strings and action.dest != "help":
            value = "" if action.nargs == 0 else f" {action.metavar or action.dest.upper()}"
            flag = ", ".join(action.option_strings) + value
            cells = [f"`{flag}`", (action.help or "").replace("%%", "%").strip()]
            rows.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows]) if rows else ""


def commands():
    parts = ["# Commands", "`make reference` writes this page from each command's `--help`."]
    for name, (module, summary) in COMMANDS.items():
        searches = module == "solve"
        parser = (
            parser_for(name, None)
            if searches
            else import_module(f"reason_tree.cli.{module}").parser()
        )
        options = "It takes the options of `solve` too." if name == "check" else table(parser)
        parts += [f"## {name}", summary, f"```text\n{parser.usage}\n```", options]
    parts.append("## Each domain's own options")
    for domain in map(load_domain, domain_names()):
        parser = Parser("solve", "")
        parser.add_model(options_of(domain), "")
        own = [line for line in table(parser).splitlines() if not line.startswith("| `--json`")]
        parts += [f"### {domain.name}", domain.summary, "\n".join(own) if len(own) > 2 else ""]
    return "\n\n".join(filter(None, parts)) + "\n"


def pages():
    schema = json.dumps(Result.model_json_schema(), indent=2) + "\n"
    return {DOCS / "commands.md": commands(), DOCS / "result.schema.json": schema}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
