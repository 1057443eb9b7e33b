"""Check an answer against its certificate, and say exactly what was checked."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from reason_tree.contract import Gap, NoSolution, Refuted, Rejected, Solved, Verdict
from reason_tree_verifiers.schedule import times
from reason_tree_verifiers.schedule.calendars.diary import Doubt, Reading, diaries, doubts_of
from reason_tree_verifiers.schedule.cases import check_cases
from reason_tree_verifiers.schedule.certificate import (
    Answer,
    Certificate,
    Conflict,
    Found,
    Proposed,
    Readings,
    Timetable,
    Unproven,
    require,
)
from reason_tree_verifiers.schedule.facts import Facts, by_meeting, span_of
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.schedule.slots import check_best, smallest_change
from reason_tree_verifiers.schedule.times import listed
from reason_tree_verifiers.schedule.wording import (
    change_text,
    clock_changes,
    constraint_text,
    scope,
    sentences,
    timetable_text,
)

_CERTIFICATE: TypeAdapter[Certificate] = TypeAdapter(Certificate, config={"defer_build": True})


class _Shown(NamedTuple):
    verdict: type[Solved | NoSolution | Refuted]
    claim: str
    details: dict[str, Any]


def verify(problem: Schedule, answer: Any, certificate: Any) -> Verdict:
    evidence = _CERTIFICATE.validate_python(certificate)
    offered = None if answer is None else Answer.model_validate(answer)
    checker = _Checker(problem)
    try:
        if isinstance(evidence, Readings):
            require(offered is None, "two readings go with no answer")
            return checker.gap(evidence)
        verdict, claim, details = checker.check(offered, evidence, {})
    except Unproven as fault:
        return Rejected(str(fault))
    if checker.doubts:
        claim += f" This holds under every reading of {listed(list(checker.doubts))}"
        zones = any("UTC" in doubt.choices for doubt in checker.doubts.values())
        claim += " (for a zone, each quarter hour from UTC-12:00 to UTC+14:00)." if zones else "."
    return verdict(claim, details=details)


class _Checker:
    def __init__(self, problem: Schedule) -> None:
        self.problem = problem
        self.diaries = diaries(problem)
        self.doubts: dict[str, Doubt] = doubts_of(problem, self.diaries)

    def facts(self, reading: Reading, *, cautious: bool) -> Facts:
        return Facts(self.problem, self.diaries, reading, cautious=cautious)

    def check(
        self, answer: Answer | None, evidence: Found | Proposed | Conflict, reading: Reading
    ) -> _Shown:
        """Show the claim under every reading that agrees with this one."""
        sure = self.facts(reading, cautious=True)
        settled = self.doubts.keys() <= reading.keys()
        possible = sure if settled else self.facts(reading, cautious=False)
        if isinstance(evidence, Conflict):
            require(answer is None, "a conflict goes with no answer")
            return self.conflict(evidence, sure, possible, reading)
        if answer is None:
            raise Unproven("this certificate needs an answer")
        if isinstance(evidence, Found):
            return self.found([answer, *answer.alternatives], sure, possible)
        return self.proposed([answer, *answer.alternatives], evidence.local, sure, possible)

    def found(self, offered: list[Timetable], sure: Facts, possible: Facts) -> _Shown:
        problem = self.problem
        require(len(offered) <= (problem.options or 1), "more is offered than was asked for")
        for timetable in offered:
            faults = sure.faults(timetable)
            require(not faults, "; ".join(fault.text for fault in faults))
            on_grid = all(start in problem.grid for start in _starts(timetable).values())
            require(on_grid, "a start is not a multiple of the step")
        texts = [timetable_text(each) for each in offered]
        numbered = "; ".join(f"({n}) {text}" for n, text in enumerate(texts, 1))
        if problem.meetings[1:]:
            distinct = {tuple(sorted(_starts(each).items())) for each in offered}
            require(len(distinct) == len(offered), "a timetable is offered twice")
            claim = f"This timetable keeps every constraint: {texts[0]}."
            if texts[1:]:
                claim = f"Each of these timetables keeps every constraint: {numbered}."
        else:
            check_best(sure, possible, offered)
            claim = f"The first slot that keeps every constraint, {scope(problem)}, is {texts[0]}."
            if problem.options:
                which = "best" if len(offered) == problem.options else "only"
                claim = (
                    f"The {which} slots that keep every constraint, {scope(problem)}, are: "
                    f"{numbered}. They rank by no overlap with a better one, then most optional "
                    "attendees, then fewest people outside their preferred hours, then earliest."
                )
        return self.solved(claim, offered[0])

    def solved(self, claim: str, timetable: Timetable) -> _Shown:
        notes = clock_changes(self.problem, timetable)
        return _Shown(Solved, sentences([claim, *notes]), {"clock_changes": notes} if notes else {})

    def proposed(
        self, offered: list[Timetable], local: str | None, sure: Facts, possible: Facts
    ) -> _Shown:
        texts = " or ".join(map(timetable_text, offered))
        if local is not None:
            self.require_meanings(local, offered)
            texts = f"{local} in {self.problem.zone}, read either way ({texts})"
        if not any(sure.faults(each) for each in offered):
            return self.solved(f"The proposal keeps every constraint: {texts}.", offered[0])
        faults = [possible.faults(each) for each in offered]
        require(all(faults) if local else any(faults), "whether it works depends on the reading")
        broken = list(dict.fromkeys(fault.text for each in faults for fault in each))
        claim = f"The proposal, {texts}, does not work: {'; '.join(broken)}."
        return _Shown(Refuted, claim, {"broken": broken})

    def require_meanings(self, local: str, offered: Sequence[Timetable | None]) -> None:
        try:
            meanings = times.instants(local, times.zone(self.problem.zone or "UTC"))
        except ValueError as error:
            raise Unproven(str(error)) from None
        starts = [each and list(_starts(each).values()) for each in offered]
        twofold = len(meanings) == 2 and starts == [[each] for each in meanings]
        require(twofold, f"the two starts are not the two meanings of {local}")

    def conflict(
        self, evidence: Conflict, sure: Facts, possible: Facts, reading: Reading
    ) -> _Shown:
        problem, kept = self.problem, frozenset(evidence.constraints)
        known = kept <= sure.all and len(kept) == len(evidence.constraints)
        require(known, "the conflict must list constraints of the problem, once each")
        check_cases(possible, kept, evidence.cases)
        for witness in evidence.witnesses:
            require(witness.without in kept, "a witness drops what is not in the conflict")
            facts = sure
            if witness.reading:
                require(reading.items() <= witness.reading.items(), "a witness changes the reading")
                facts = self.facts(self.complete(witness.reading), cautious=True)
            faults = facts.faults(facts.timetable(witness.timetable), kept - {witness.without})
            require(not faults, f"the timetable without {constraint_text(witness.without)} fails")
        minimal = kept == {witness.without for witness in evidence.witnesses}
        names = [constraint_text(each) for each in problem.constraints if each in kept]
        single = problem.meetings[0].name if len(problem.meetings) == 1 else None
        parts = [f"No {f'slot for {single}' if single else 'timetable'} exists {scope(problem)}."]
        if not names:
            parts.append("It does not fit in that window; widen the window.")
        else:
            parts.append(f"{'These collide' if names[1:] else 'The cause is'}: {listed(names)}.")
            if not minimal:
                parts.append("That set is not shown to be minimal.")
            elif names[1:]:
                parts.append("That set is minimal: drop any one, and the rest can be kept.")
        details: dict[str, Any] = {"conflict": names, "minimal": minimal}
        require(not single or evidence.change is None, "one meeting's change is not certified")
        change = sure.timetable(evidence.change) if evidence.change is not None else None
        if change := smallest_change(sure) if single else change:
            faults = sure.faults(change)
            require(faults and all(f.constraint for f in faults), "the change is no mere easing")
            how = change_text(faults)
            if single:
                when = times.span_text(*span_of(change.meetings[0]))
                safe = "" if sure is possible else " that is sure to work"
                parts.append(f"The smallest change{safe}, in minutes given up, is to {how}")
                parts.append(f"for a slot on {when}.")
            else:
                alone = len({fault.constraint for fault in faults}) == 1
                lead = "Changing one constraint, the fewest possible," if alone else "This change"
                parts.append(f"{lead} opens a timetable: {how}.")
            details["change"] = {"text": how, **change.model_dump()}
        return _Shown(NoSolution, sentences(parts), details)

    def complete(self, reading: Reading) -> Reading:
        require(
            reading.keys() == self.doubts.keys()
            and all(choice in self.doubts[name].choices for name, choice in reading.items()),
            "a reading must make one of the possible choices for each doubt",
        )
        return reading

    def gap(self, evidence: Readings) -> Gap:
        one, other = worlds = evidence.worlds
        shown = [self.check(w.answer, w.certificate, self.complete(w.reading)) for w in worlds]
        differing = [name for name in self.doubts if one.reading[name] != other.reading[name]]
        conditions = [[f"{name} is {w.reading[name]}" for name in differing] for w in worlds]
        settle = [self.doubts[name].question for name in differing]
        differ = shown[0].verdict is not shown[1].verdict
        proposals = [isinstance(world.certificate, Proposed) for world in worlds]
        if evidence.local is not None:
            require(all(proposals), "only a proposal can have two meanings")
            self.require_meanings(evidence.local, [one.answer, other.answer])
            meanings = times.instants(evidence.local, times.zone(self.problem.zone or "UTC"))
            for condition, meaning in zip(conditions, meanings, strict=True):
                condition.append(f"{evidence.local} means {times.spoken(meaning)} UTC")
            differing.append(f"the meaning of {evidence.local}")
            settle.append(f"Ask which {evidence.local} is meant, and give its offset.")
        elif any(proposals):
            require(all(proposals) and one.answer == other.answer, "judge one proposal in both")
        elif one.answer and other.answer:
            differ = starts_of(one.answer) != starts_of(other.answer)
            if self.problem.meetings[1:]:  # Two right answers to "find one" are no gap.
                sure = self.facts({}, cautious=True)
                check_cases(sure, sure.all, evidence.unsafe or [])
        require(differ and differing, "the two readings give the same answer")
        parts = [f"The answer depends on {listed(differing)}."]
        parts += [f"If {listed(c)}: {s.claim}" for c, s in zip(conditions, shown, strict=True)]
        return Gap(sentences(parts), settle=settle)


def _starts(timetable: Timetable) -> dict[str, int]:
    return {name: span_of(entries[0])[0] for name, entries in by_meeting(timetable).items()}


def starts_of(answer: Answer | None) -> list[dict[str, int]]:
    """What tells two answers apart."""
    return [_starts(each) for each in (answer, *answer.alternatives)] if answer else []
