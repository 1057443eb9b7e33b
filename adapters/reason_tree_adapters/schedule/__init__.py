"""Find meeting times in real calendars, or show that there are none."""

from reason_tree.contract import Budget, Domain, Result, Run, write_whole
from reason_tree_adapters.schedule.answers import adapter_for, conclude, prepare
from reason_tree_adapters.schedule.conflicts import RESTARTS
from reason_tree_adapters.schedule.options import Options, read
from reason_tree_adapters.schedule.pictures import picture
from reason_tree_adapters.schedule.proposals import judge
from reason_tree_adapters.schedule.samples import examples, grade
from reason_tree_verifiers.schedule.certificate import Answer
from reason_tree_verifiers.schedule.problem import Schedule


def _act(run: Run[Schedule], result: Result) -> None:
    if run.options.ics:
        from reason_tree_adapters.schedule.invitation import invitation

        write_whole(run.options.ics, invitation(run.problem, Answer.model_validate(result.answer)))


domain = Domain(
    name="schedule",
    summary="Find meeting times across calendars and time zones, or show that there are none. "
    "INPUT is a problem file; --person takes its place.",
    problem=Schedule,
    options=Options,
    read=read,
    adapter=lambda run: adapter_for(prepare(run)),
    conclude=conclude,
    judge=judge,
    strategy=lambda run: RESTARTS if run.problem.meetings[1:] else "dfs",
    budget=Budget(nodes=200_000),
    picture=picture,
    act=_act,
    examples=examples,
    grade=grade,
)
