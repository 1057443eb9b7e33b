"""Check an answer against its certificate, and say exactly what was checked."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from reason_tree.contract import Gap, NoSolution, Refuted, Rejected, Solved, Verdict, Verifier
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
from reason_tree_verifiers.schedule.wording import (
    answer_text,
    change_text,
    clock_changes,
    constraint_text,
    scope,
    sentences,
    timetable_text,
)
from reason_tree_verifiers.shared.wording import listed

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
    text = answer_text(problem, offered) if offered else None
    return verdict(claim, text=text, details=details)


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
            self.meanings(local, offered)
            texts = f"{local} in {self.problem.zone}, read either way ({texts})"
        if not any(sure.faults(each) for each in offered):
            return self.solved(f"The proposal keeps every constraint: {texts}.", offered[0])
        faults = [possible.faults(each) for each in offered]
        require(all(faults) if local else any(faults), "whether it works depends on the reading")
        broken = list(dict.fromkeys(fault.text for each in faults for fault in each))
        fails = "does not work" if all(faults) else "has an option that does not work"
        claim = f"The proposal, {texts}, {fails}: {'; '.join(broken)}."
        return _Shown(Refuted, claim, {"broken": broken})

    def meanings(self, local: str, offered: Sequence[Timetable | None]) -> list[int]:
        try:
            meanings = times.instants(local, times.zone(self.problem.zone or "UTC"))
        except ValueError as error:
            raise Unproven(str(error)) from None
        starts = [each and list(_starts(each).values()) for each in offered]
        twofold = len(meanings) == 2 and starts == [[each] for each in meanings]
        require(twofold, f"the two starts are not the two meanings of {local}")
        return meanings

    def conflict(
        self, evidence: Conflict, sure: Facts, possible: Facts, reading: Reading
    ) -> _Shown:
        problem, kept = self.problem, frozenset(evidence.constraints)
        known = kept <= sure.all and len(kept) == len(evidence.constraints)
        require(known, "the conflict must list constraints of the problem, once each")
        check_cases(possible, kept, evidence.cases)
        dropped = {witness.without for witness in evidence.witnesses}
        apart = dropped <= kept and len(dropped) == len(evidence.witnesses)
        require(apart, "each witness must drop another constraint of the conflict")
        for witness in evidence.witnesses:
            facts = sure
            if witness.reading:
                require(reading.items() <= witness.reading.items(), "a witness changes the reading")
                facts = self.facts(self.complete(witness.reading), cautious=True)
            faults = facts.faults(facts.timetable(witness.timetable), kept - {witness.without})
            require(not faults, f"the timetable without {constraint_text(witness.without)} fails")
        minimal = kept == dropped
        names = [constraint_text(each) for each in problem.constraints if each in kept]
        single = problem.meetings[0].name if len(problem.meetings) == 1 else None
        parts = [f"No {f'slot for {single}' if single else 'timetable'} exists {scope(problem)}."]
        if not names:
            parts.append("It does not fit at any of those starts; widen the window.")
        else:
            parts.append(f"{'These collide' if names[1:] else 'The cause is'}: {listed(names)}.")
            if not minimal:
                parts.append("That set is not shown to be minimal.")
            elif names[1:]:
                some = "" if sure is possible else " under some reading"
                parts.append(f"That set is minimal: drop any one, and the rest can be kept{some}.")
        details: dict[str, Any] = {"conflict": names, "minimal": minimal}
        require(not single or evidence.change is None, "one meeting's change is not certified")
        change = sure.timetable(evidence.change) if evidence.change is not None else None
        if change := smallest_change(sure) if single else change:
            faults = sure.faults(change)
            how = change_text(faults)
            if single:
                when = times.span_text(*span_of(change.meetings[0]))
                safe = "" if sure is possible else " that is sure to work"
                parts.append(
                    f"The smallest change{safe}, in the minutes by which a slot breaks each "
                    f"constraint, is to {how} for a slot on {when}."
                )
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
        proposal, also = (isinstance(world.certificate, Proposed) for world in worlds)
        require(proposal == also, "judge a proposal in both or in neither")
        if evidence.local is not None:
            require(proposal, "only a proposal can have two meanings")
            meanings = self.meanings(evidence.local, [one.answer, other.answer])
            for world, each, condition, start in zip(
                worlds, shown, conditions, meanings, strict=True
            ):
                # Else a slip in one world's timetable could pass for a difference in meaning.
                blameless = each.verdict is Refuted and self.suits(start, world.reading)
                require(not blameless, f"{times.spoken(start)} UTC is not what fails")
                condition.append(f"{evidence.local} means {times.spoken(start)} UTC")
            differing.append(f"the meaning of {evidence.local}")
            settle.append(f"Ask which {evidence.local} is meant, and give its offset.")
        elif proposal:
            require(one.answer == other.answer, "judge one proposal in both")
        else:
            differ = starts_of(one.answer) != starts_of(other.answer)
        require(differ and differing, "the two readings give the same answer")
        parts = [f"The answer depends on {listed(differing)}."]
        parts += [f"If {listed(c)}: {s.claim}" for c, s in zip(conditions, shown, strict=True)]
        # Two right answers to "find one" are no gap.
        if self.problem.meetings[1:] and all(each.verdict is Solved for each in shown):
            sure = self.facts({}, cautious=True)
            check_cases(sure, sure.all, evidence.unsafe or [])
            parts.append("No timetable avoids all the time that is in doubt.")
        else:
            require(evidence.unsafe is None, "a case split has no place here")
        return Gap(sentences(parts), settle=settle)

    def suits(self, start: int, reading: Reading) -> bool:
        facts, meeting = self.facts(reading, cautious=True), self.problem.meetings[0]
        spans = facts.spans(meeting, start)
        return bool(spans) and facts.suits(meeting, spans)


def _starts(timetable: Timetable) -> dict[str, int]:
    return {name: span_of(entries[0])[0] for name, entries in by_meeting(timetable).items()}


def starts_of(answer: Answer | None) -> list[dict[str, int]]:
    """What tells two answers apart."""
    return [_starts(each) for each in (answer, *answer.alternatives)] if answer else []


verifier = Verifier(name="schedule", problem=Schedule, verify=verify)
