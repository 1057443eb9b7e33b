"""`show`."""

from functools import partial
from itertools import chain, islice
from typing import Any

from reason_tree.batch.journal import as_line
from reason_tree.cli.arguments import Parser, build, given
from reason_tree.cli.output import Output
from reason_tree.cli.pages import Pages
from reason_tree.contract import InputError, Result, validate
from reason_tree.run.settings import Settings, some_settings
from reason_tree.search.meter import Meter
from reason_tree.trust.plugins import domain_if_installed
from reason_tree.trust.storage import as_result, read_objects
from reason_tree.trust.threads import block_on
from reason_tree.view.text import one_line

Narrator = some_settings(
    "Narrator", ["model", "base_url", "model_timeout", "reasoning", "reasoning_tokens"]
)


def parser() -> Parser:
    made = Parser("show", "RESULT [options]")
    made.add_model(Pages, "files")
    made.add_model(Narrator, "narrate it afresh")
    return made


def show(arguments: list[str]) -> int:
    parsed = parser().read(arguments)
    if len(parsed.words) != 1:
        parser().error("give one RESULT file, or - for standard input")
    pages = build(Pages, parsed)
    pages.refuse_clashes(parsed.words[0])
    output, objects = Output(parsed.json), read_objects(parsed.words[0])
    ahead = list(islice(objects, 2))
    if len(ahead) > 1:
        pages.refuse_many("save the line that you want in a file of its own")
        output.note("as recorded; `reason-tree verify` checks them again")
        for number, (where, data) in enumerate(chain(ahead, objects), 1):
            row = _row(data, where)
            output.line(as_line(row) if output.json else one_line(number, row))
        return 0
    result = as_result(Result, ahead[0][1], ahead[0][0])
    if narrator := given(Narrator, parsed):
        settings = validate(Settings, narrator).with_environment()
        if settings.names_model:
            result = block_on(partial(_narrate, result, settings))
    domain = domain_if_installed(result.domain)
    pages.write(result, domain)
    output.result(result, domain, recorded=True)
    return 0


def _row(data: Any, where: str) -> Result | InputError:
    try:
        return as_result(Result, data, where)
    except InputError as error:
        return error


async def _narrate(result: Result, settings: Settings) -> Result:
    from reason_tree import llm

    async with llm.connect(settings, Meter(result.search.budget)) as client:
        return await llm.narrate(client, result)
