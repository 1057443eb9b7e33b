"""`verify`."""

from collections import Counter
from functools import partial
from pathlib import Path

from pydantic import Field

from reason_tree.api.verifying import installed_verifier
from reason_tree.cli.arguments import Parser, build
from reason_tree.cli.output import Output, gravest
from reason_tree.contract import InputError, Record
from reason_tree.contract.result import Outcome
from reason_tree.trust.audit import Audit, Saved, audit
from reason_tree.trust.storage import as_result, read_objects
from reason_tree.trust.threads import block_on
from reason_tree.trust.wording import audit_report

_STATUS = {"confirmed": 0, "rejected": 1, "errors": 2, "unchecked": 3}


class Options(Record):
    expect: Outcome | None = Field(default=None, description="Exit 1 unless this is the outcome.")
    root: Path | None = Field(
        default=None, description="Where the problem's outside files are now."
    )
    run_code: bool = Field(default=False, description="Allow running code that the result names.")
    verify_timeout: float | None = Field(
        default=None, gt=0, description="Seconds for the verifier."
    )


def parser() -> Parser:
    made = Parser("verify", "RESULT [options]")
    made.add_model(Options, "verify options")
    return made


def verify(arguments: list[str]) -> int:
    parsed = parser().read(arguments)
    if len(parsed.words) != 1:
        parser().error("give one RESULT file, or - for standard input")
    options, output = build(Options, parsed), Output(parsed.json)
    counts: Counter[str] = Counter()
    for where, data in read_objects(parsed.words[0]):
        try:
            saved = as_result(Saved, data, where)
        except InputError as error:
            output.error(error)
            counts["errors"] += 1
            continue
        work = partial(
            audit,
            saved,
            installed_verifier(saved),
            expect=options.expect,
            root=options.root,
            beside=Path(parsed.words[0]).parent,
            run_code=options.run_code,
            timeout=options.verify_timeout,
        )
        found: Audit = block_on(work, tick=lambda: output.progress("verifying"))
        output.warnings(found)
        output.line(found.model_dump_json() if output.json else audit_report(found, where))
        counts[found.status] += 1
    if counts.total() > 1:
        parts = "; ".join(f"{count:,} {status}" for status, count in counts.most_common())
        output.note(f"{counts.total():,} results: {parts}")
    return gravest(_STATUS[status] for status in counts)
