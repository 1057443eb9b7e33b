"""From every query's trial to one candidate: an answer, a pair that differs, or a reason."""

from dataclasses import replace

from reason_tree.contract import Branch, Candidate, Reason
from reason_tree_adapters.sql.adapter import Contest, Tried
from reason_tree_verifiers.sql.problem import SqlProblem
from reason_tree_verifiers.sql.session import Trial
from reason_tree_verifiers.sql.verify import Entry, entries, obstacle


def conclude(problem: SqlProblem, contest: Contest) -> Candidate:
    listed = entries(problem, contest.certificate())
    titles = {entry.answer: entry.title for entry in listed}
    tried = {Entry(titles[answer], answer): trial for answer, trial in contest.trials.items()}
    tree = Branch("start", "survived")
    for (title, answer), trial in tried.items():
        state = Tried(answer, trial)
        branch = Branch(answer.candidate or title, note=state.note, state=contest.snapshot(state))
        if trial.status != "undecided":
            branch.fate = "survived" if trial.status == "survived" else "refuted"
        tree.children.append(branch)
    return replace(_candidate(problem, contest, listed, tried), tree=tree)


def _candidate(
    problem: SqlProblem, contest: Contest, listed: list[Entry], tried: dict[Entry, Trial]
) -> Candidate:
    certificate = contest.certificate()
    if certificate.submitted is not None and listed[0] in tried:
        answer = listed[0].answer
        if tried[listed[0]].status not in ("survived", "undecided"):
            return Candidate(answer, certificate, text=answer.query)

    survivors = [entry for entry, trial in tried.items() if trial.status == "survived"]
    rival = next((entry for entry in survivors if tried[entry].difference), None)
    if rival and problem.invariants:
        first, second = sorted((survivors[0], rival), key=listed.index)
        differ = first.title, second.title
        return Candidate(None, certificate.model_copy(update={"differ": differ}))

    best = min(survivors, key=listed.index).answer if survivors else None
    guess = Candidate(best, text=(best.candidate or best.query) if best else None)
    if blocked := obstacle(problem, {entry.title: trial for entry, trial in tried.items()}):
        reason = Reason(code=blocked.code, message=blocked.reason)
        return replace(guess, reason=reason, settle=blocked.settle)
    if len(tried) < len(listed):
        return guess
    if best is None:
        return Candidate(
            None,
            reason=Reason(code="no_survivor", message="no candidate passes every invariant"),
            settle=["Mend a candidate or add another, or correct an invariant that is wrong."],
        )
    return replace(guess, certificate=certificate)
