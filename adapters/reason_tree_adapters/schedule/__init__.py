"""Find meeting times in real calendars, or show that there are none."""

from reason_tree.contract import Budget, Domain, Result, Run, write_whole
from reason_tree_adapters.schedule.adapter import adapter, strategy_for
from reason_tree_adapters.schedule.conclude import conclude
from reason_tree_adapters.schedule.lenient import LenientSchedule
from reason_tree_adapters.schedule.pictures import picture
from reason_tree_adapters.schedule.proposals import read_answer
from reason_tree_adapters.schedule.read import Options, read
from reason_tree_adapters.schedule.samples import examples, grade
from reason_tree_adapters.schedule.sheets.files import is_listing
from reason_tree_adapters.schedule.sheets.writing import as_csv
from reason_tree_verifiers.schedule.certificate import Answer
from reason_tree_verifiers.schedule.problem import Schedule


def _act(run: Run[Schedule], result: Result) -> None:
    answer = Answer.model_validate(result.answer)
    if run.options.timetable:
        write_whole(run.options.timetable, as_csv(run.problem, answer))
    if run.options.ics:
        from reason_tree_adapters.schedule.invitation import invitation

        write_whole(run.options.ics, invitation(run.problem, answer))


domain = Domain(
    name="schedule",
    summary="Find meeting times across calendars and time zones, or show that there are none. "
    "INPUT is a problem file; --person takes its place. `check` also takes a timetable in CSV or "
    ".ics alone, and finds who or what is booked twice.",
    problem=LenientSchedule,
    options=Options,
    read=read,
    self_contained=is_listing,
    adapter=adapter,
    conclude=conclude,
    judge=read_answer,
    strategy=strategy_for,
    budget=Budget(nodes=200_000),
    picture=picture,
    act=_act,
    examples=examples,
    grade=grade,
)
