"""`freeze`."""

import argparse
import re
import shlex
from pathlib import Path
from typing import Any

from pydantic import Field

from reason_tree.bench import freezing
from reason_tree.bench.freezing import Selection
from reason_tree.bench.manifest import BUDGET_SETTINGS, NAME, Answerer, Condition, Frozen
from reason_tree.cli.arguments import Parser, build, given
from reason_tree.cli.output import Output
from reason_tree.contract import Budget, Domain, InputError, Record, validate
from reason_tree.run import problems
from reason_tree.run.settings import Settings
from reason_tree.trust.plugins import domain_names, load_domain
from reason_tree.trust.serialization import is_model


class Conditions(Record):
    condition: list[str] = Field(
        default=[],
        description="A name, then flags from below: 'small --max-nodes 1000'. May repeat. "
        "Those flags, given outside a condition, hold for every condition.",
    )


def parser(domain: Domain[Any] | None = None) -> Parser:
    found = Parser("freeze", "DOMAIN DATA [options]")
    found.add_model(Selection, "selection")
    found.add_model(Conditions, "conditions")
    return _with_condition_flags(found, domain)


def _with_condition_flags(found: Parser, domain: Domain[Any] | None) -> Parser:
    found.add_model(Answerer, "who answers")
    found.add_model(Frozen, "search")
    if domain:
        found.add_model(problems.options_of(domain), f"{domain.name} options")
    return found


def freeze(arguments: list[str]) -> int:
    if not arguments or arguments[0].startswith("-"):
        parser().read(arguments)
        parser().error(f"give a domain first: {', '.join(domain_names())}")
    domain = load_domain(arguments[0])
    parsed = parser(domain).read(arguments)
    if len(parsed.words) != 2:
        parser().error("give one data file")
    conditions = [
        _condition(domain, text, parsed)
        for text in build(Conditions, parsed).condition or ["search"]
    ]
    if len({condition.name.casefold() for condition in conditions}) < len(conditions):
        parser().error("give each --condition a name of its own")
    output = Output(parsed.json)
    path, manifest = freezing.freeze(
        domain,
        Path(parsed.words[1]),
        build(Selection, parsed),
        conditions,
        lambda: output.progress("reading"),
    )
    if not manifest.source.credit:
        output.note("warning: the manifest credits no one for its data; see --credit")
    if output.json:
        output.line(manifest.model_dump_json())
        return 0
    for part, split in manifest.splits.items():
        output.line(f"{part}: {len(split.ids):,} cases in {split.problems.path}")
    output.line(f"Run it with: reason-tree bench {shlex.quote(str(path))}")
    return 0


def _condition(domain: Domain[Any], text: str, shared: argparse.Namespace) -> Condition:
    try:
        own = _with_condition_flags(Parser("freeze", ""), domain).read(shlex.split(text))
        if len(own.words) != 1 or not re.match(NAME, own.words[0]):
            raise ValueError("start it with a name of one word, then give flags")
        return _build(domain, own.words[0], argparse.Namespace(**vars(shared) | vars(own)))
    except (ValueError, InputError) as error:
        where = f"--condition {text!r}: " if given(Conditions, shared) else ""
        raise InputError(f"{where}{error}", "usage", "condition") from None


def _build(domain: Domain[Any], name: str, parsed: argparse.Namespace) -> Condition:
    who = build(Answerer, parsed)
    settings = validate(Settings, build(Frozen, parsed).model_dump(exclude_unset=True))
    model = problems.options_of(domain)
    options = build(model, parsed)
    marks = {key: field.json_schema_extra for key, field in model.model_fields.items()}
    harmless = {key for key, it in marks.items() if isinstance(it, dict) and it.get("keeps_key")}
    if is_model(domain.problem) and (fields := {*problems.overrides(domain, options)} - harmless):
        raise ValueError(f"--{min(fields)} would change the problems under their keys")
    if sum(map(bool, (who.ask, who.peer, settings.propose))) > 1:
        raise ValueError("give only one of --ask, --peer and --propose")
    if who.peer and not shlex.split(who.peer):
        raise ValueError("--peer needs a command")
    return Condition(
        name=name,
        budget=Budget(**dict(settings.budget(domain.budget))),  # Every limit, written out.
        settings=settings.model_dump(mode="json", exclude_unset=True, exclude=set(BUDGET_SETTINGS)),
        options=given(model, parsed),
        **who.model_dump(
            exclude_none=True, exclude=set() if who.ask else {"prompt", "answer_pattern"}
        ),
    )
