"""`new`."""

import json
from pathlib import Path

from reason_tree.cli.arguments import Parser
from reason_tree.cli.output import Output
from reason_tree.kit import write_package


def parser() -> Parser:
    made = Parser("new", "NAME [--json]")
    made.epilog = "The package goes in a new folder called NAME, and works as written."
    return made


def new(arguments: list[str]) -> int:
    parsed = parser().read(arguments)
    if len(parsed.words) != 1:
        parser().error("give one NAME for the domain, such as water-jugs")
    name, output = parsed.words[0], Output(parsed.json)
    files = [path.as_posix() for path in write_package(name, Path(name))]
    if output.json:
        output.line(json.dumps({"domain": name, "files": files}))
        return 0
    steps = [
        f"pip install -e ./{name}",
        f"reason-tree solve {name} {name}/examples/problem.yaml",
    ]
    output.line("\n  ".join(["Wrote", *files]))
    output.line("\n  ".join(["Try it", *steps]))
    output.line(f"Then make it yours: {name}/README.md says where to start.")
    return 0
