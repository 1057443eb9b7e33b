"""What every later release promises, one fact a line. Running this adds the new ones to the pins.

It never takes a line away, so a promise that is broken stays there to fail its test.
"""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from pydantic import TypeAdapter

import reason_tree
from reason_tree import contract
from reason_tree.cli import COMMANDS
from reason_tree.cli.solve import parser_for
from reason_tree.cli.summary import COLUMNS
from reason_tree.contract.rules import FIVE_FUNCTIONS, Costs, Rules
from reason_tree.mcp.calls import TOOLS
from reason_tree.run.settings import Settings
from reason_tree.search.chain import STRATEGIES
from reason_tree.trust.plugins import ADAPTERS, VERIFIERS, domain_names, load_domain, load_verifier

PINS = Path(__file__).parent.parent / "tests/release/surface.txt"

FORMATS = {
    "result": "contract:Result",
    "audit": "trust.audit:Audit",
    "manifest": "bench.manifest:Manifest",
    "holdout.problem": "bench.manifest:HoldoutProblem",
    "holdout.key": "bench.manifest:Key",
    "run.stamp": "bench.running:Stamp",
    "run.report": "bench.scoring:Scorecard",
    "recording": "llm.recording:RecordedCall",
    "replay.answer": "trust.replay:Answer",
    "replay.certificate": "trust.replay:Certificate",
    "search.certificate": "contract.plan_check:PlanEvidence",
    "mcp.reply": "mcp.replies:ResultReply",
    "mcp.finding": "mcp.replies:AuditReply",
}
HANDED_OUT = (contract.Finding, contract.Node, contract.Rejection)
"""Only the controller builds these, so their constructors are not promised."""


def surface():
    return {*python(), *command_line(), *formats()}


def python():
    for module in (reason_tree, contract):
        for name in module.__all__:
            yield f"python {module.__name__}.{name}"
            yield from (f"python {name}{fact}" for fact in members(getattr(module, name)))
    yield from (f"python solve(*, {name})" for name in Settings.model_fields)
    yield from (f"python entry point {group}" for group in (ADAPTERS, VERIFIERS))
    asked = []

    class Spy:
        def __getattr__(self, name):
            asked.append(name)
            return print if name in FIVE_FUNCTIONS else super().__getattribute__(name)

    Rules(Spy()), Costs(Spy())
    yield from (f"python adapter.{name}" for name in asked if name[0] != "_")


def members(thing):
    if inspect.isfunction(thing):
        yield from signature(thing)
    if not inspect.isclass(thing):
        return
    ours = [kind for kind in thing.__mro__ if kind.__module__.startswith("reason_tree")]
    names = {name for kind in ours for name in [*vars(kind), *inspect.get_annotations(kind)]}
    for name in names - {"model_config", "model_post_init"}:
        if name[0] != "_":
            yield f".{name}"
            if inspect.isroutine(method := getattr(thing, name, None)):
                yield from (f".{name}{fact}" for fact in signature(method))
    built = dataclasses.is_dataclass(thing) or issubclass(thing, tuple | contract.InputError)
    if built and thing not in HANDED_OUT:
        yield from signature(thing)


def signature(function):
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    needed = [p.name for p in given if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    yield f"() needs {', '.join(needed) or 'nothing'}"
    for place, each in enumerate(given, 1):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"() takes {each.name} as argument {place}"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"(*, {each.name})"
    if inspect.iscoroutinefunction(function):
        yield "() is async"


def command_line():
    for name, (module, _) in COMMANDS.items():
        commands = import_module(f"reason_tree.cli.{module}")
        parser = parser_for(name, None) if module == "solve" else commands.parser()
        yield from (f"command {name} {flag}" for flag in flags(parser))
    shared = flags(parser_for("solve", None))
    for domain in map(load_domain, domain_names()):
        yield f"domain {domain.name}"
        own = flags(parser_for("solve", domain)) - shared
        yield from (f"domain {domain.name} {flag}" for flag in own)
    yield from (f"strategy {name}" for name in STRATEGIES)
    yield from (f"csv column {place} {name}" for place, name in enumerate(COLUMNS, 1))


def flags(parser):
    return {
        f"{flag} {value}".strip()
        for action in parser._actions
        for flag in action.option_strings
        for value in ([""] if action.nargs == 0 else (action.metavar or "TEXT").split("|"))
    }


def formats():
    models = {name: resolve_name(f"reason_tree.{home}") for name, home in FORMATS.items()}
    models |= {f"mcp.{name}": call for name, call in TOOLS.items()}
    for name in domain_names():
        models[f"{name}.problem"] = load_domain(name).problem
        if load_verifier(name):
            evidence = import_module(f"reason_tree_verifiers.{name}.certificate")
            models[f"{name}.answer"] = evidence.Answer
            models[f"{name}.certificate"] = evidence.Certificate
    for name, model in models.items():
        schema = TypeAdapter(model).json_schema()
        yield from (f"format {name}{fact}" for fact in shape(schema, schema.get("$defs")))


def shape(schema, definitions, within=()):
    """By the path to each value, so that the classes behind a format are free to change."""

    def below(step, part):
        return (f"{step}{fact}" for fact in shape(part, definitions, within))

    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name not in within:
            yield from shape(definitions[name], definitions, (*within, name))
    elif choices := schema.get("anyOf") or schema.get("oneOf"):
        for choice in choices:
            yield from below("", choice)
    elif "enum" in schema or "const" in schema:
        yield from (f" may be {value!r}" for value in schema.get("enum") or [schema["const"]])
    elif "properties" in schema:
        yield f" needs {', '.join(sorted(schema.get('required', []))) or 'nothing'}"
        for name, part in schema["properties"].items():
            yield from below(f".{name}", part)
    else:
        parts = [("[]", schema.get("items")), (".*", schema.get("additionalProperties"))]
        parts += [(f"[{place}]", part) for place, part in enumerate(schema.get("prefixItems", []))]
        parts += [(".*", part) for part in schema.get("patternProperties", {}).values()]
        inner = [
            fact for step, part in parts if isinstance(part, dict) for fact in below(step, part)
        ]
        yield from inner or [f" may be {schema.get('type', 'anything')}"]


def pinned():
    return set(PINS.read_text("utf-8").splitlines())


if __name__ == "__main__":
    PINS.write_text("".join(f"{fact}\n" for fact in sorted(pinned() | surface())), "utf-8")
