"""`solve` and `check`."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from reason_tree.batch.row_file import refuse_if_busy
from reason_tree.batch.workers import Answered, Job
from reason_tree.cli.answers import answered
from reason_tree.cli.arguments import Parser, build, given
from reason_tree.cli.output import Output, status_of
from reason_tree.cli.pages import Files
from reason_tree.contract import Domain, InputError
from reason_tree.contract.reading import collecting_warnings
from reason_tree.contract.writing import write_whole
from reason_tree.run import problems
from reason_tree.run.settings import Settings
from reason_tree.search.meter import Meter
from reason_tree.trust.plugins import domain_names, load_domain
from reason_tree.trust.serialization import outside_files
from reason_tree.trust.threads import block_on


def solve(arguments: list[str]) -> int:
    return _run("solve", arguments)


def check(arguments: list[str]) -> int:
    return _run("check", arguments)


def parser_for(command: str, domain: Domain[Any] | None) -> Parser:
    usage = "INPUT [options]" if command == "solve" else "INPUT --answer ANSWER [options]"
    if domain:
        parser = Parser(f"{command} {domain.name}", usage, domain.summary)
    else:
        parser = Parser(command, f"DOMAIN {usage}")
        parser.epilog = f"Domains: {', '.join(domain_names())}. Each has a --help of its own."
    shadowed = problems.shadowed(domain) if domain else ()
    if command == "check":
        parser.add_argument("--answer", default="", help="The answer to judge.")
        if "answers" not in shadowed:
            each = (
                "An answer for each problem, one a line or as JSON lines; or `input` for its own."
            )
            parser.add_argument("--answers", metavar="PATH", help=each)
    parser.add_model(Files, "files", without=shadowed)
    parser.add_model(Settings, "search and model", without=shadowed)
    if domain:
        parser.add_model(problems.options_of(domain), f"{domain.name} options", domain.name)
    return parser


def _run(command: str, arguments: list[str]) -> int:
    words = [word for word in arguments if not word.startswith("-")]
    if arguments[:1] != words[:1]:  # The first word may be the value of a flag.
        words.sort(key=lambda word: word not in domain_names())
    name = next(iter(words), None)
    if name is None:
        parser = parser_for(command, None)
        parser.read(arguments)
        parser.error(f"give a domain: {', '.join(domain_names())}")
    domain = load_domain(name)
    parsed = parser_for(command, domain).read(arguments)
    source = " ".join(parsed.words[1:]) or None  # A FEN or a hand needs no quotes.
    files, settings = build(Files, parsed), build(Settings, parsed).with_environment()
    if files.resume and not files.output:
        raise InputError("--resume needs -o FILE, the file of finished rows", "usage", "resume")
    if files.resume and command == "check":
        message = "--resume is for solve: a saved row does not say which answer it was asked about"
        raise InputError(message, "usage", "resume")
    model = problems.options_of(domain)
    options = build(model, parsed)
    answer, answers = getattr(parsed, "answer", None), getattr(parsed, "answers", None)
    if command == "check" and not answers:
        source, answer = problems.paired(domain, source, answer)
    files.refuse_clashes(source, answer, answers, *_paths(options, settings))
    if settings.trace and source and settings.trace.resolve() == Path(source).resolve():
        raise InputError(f"{source} is an input, and would be overwritten", "usage", "trace")
    if answer and answers:
        raise InputError("give --answer or --answers, not both", "usage", "answers")
    if command == "check" and not (answer or answers or given(model, parsed)):
        advice = f"give --answer, the answer to judge, or see `check {domain.name} --help`"
        raise InputError(advice, "usage", "answer")
    with collecting_warnings() as warnings:
        if answers:
            found = answered(domain, source, options, answers, files.limit)
        else:
            found = problems.read(domain, source, options)
        stream = islice(found if isinstance(found, Iterator) else [found], files.limit)
        ahead = list(islice(stream, 2))
    job, output = Job(name, given(model, parsed), settings, answer, warnings), Output(parsed.json)
    if len(ahead) < (1 if files.resume else 2):
        return _run_one(job, problems.only(iter(ahead), source), files, output)
    files.refuse_many("take the first with --limit 1, or give one problem")
    if settings.trace:
        raise InputError(
            "--trace follows one problem; take the first with --limit 1", "usage", "trace"
        )
    from reason_tree.cli.many import run_many

    return run_many(job, chain(ahead, stream), files, output)


def _paths(*models: BaseModel) -> list[Path]:
    values = [value for model in models for _, value in model]
    items = chain.from_iterable(each if isinstance(each, list) else [each] for each in values)
    return [item for item in items if isinstance(item, Path)]


class _LatestStep(logging.Handler):
    """Keeps what a verifier last said it was doing, such as running a test suite."""

    def __init__(self, meter: Meter) -> None:
        super().__init__()
        self.meter, self.step, self.nodes = meter, "", 0

    def emit(self, record: logging.LogRecord) -> None:
        self.step, self.nodes = record.getMessage(), self.meter.nodes

    def line(self) -> str:
        """The step, unless the search has gone on since."""
        nodes, depth = self.meter.nodes, self.meter.depth
        step = self.step if nodes == self.nodes else f"{nodes:,} nodes, depth {depth}"
        return f"working: {step}" if step else "working"


def _run_one(job: Job, problem: Any, files: Files, output: Output) -> int:
    if isinstance(problem, Answered):
        job, problem = replace(job, answer=problem.answer), problem.problem
    files.refuse_clashes(*(file.location for file in outside_files(problem)))
    controller = job.controller(problem)
    meter = controller.meter
    if files.scheduler:
        from reason_tree.cli.many import run_on_cluster

        result = run_on_cluster(job, problem, files.scheduler, output)
    else:
        latest, log = _LatestStep(meter), logging.getLogger("reason_tree.progress")
        log.handlers, log.propagate = [latest], False
        log.setLevel(logging.INFO)
        result = block_on(
            partial(controller.run, job.answer),
            meter.interrupt,
            lambda: output.progress(latest.line()),
        )
    try:
        for path in filter(None, (files.output, files.csv)):
            refuse_if_busy(path)
        if files.output:
            write_whole(files.output, result.model_dump_json() + "\n")
        if files.csv:
            from reason_tree.cli.summary import summary_of

            write_whole(files.csv, summary_of(result))
        files.write(result, controller.domain)
        controller.act(result)
    finally:  # A file that cannot be written must not cost the answer.
        output.result(result, controller.domain)
    return status_of(result)
