"""A file's rows as the meetings of a problem. What the file does not say, the problem supplies."""

from typing import Any

from reason_tree_adapters.schedule.sheets.names import Spellings
from reason_tree_adapters.schedule.sheets.rows import Listing, Row, Setting, at_line
from reason_tree_verifiers.schedule.problem import Schedule
from reason_tree_verifiers.shared.calendars.meetings import Meeting
from reason_tree_verifiers.shared.refusals import refuse_unknown
from reason_tree_verifiers.shared.times.clock import local, stamp
from reason_tree_verifiers.shared.wording import listed, some


def setting_of(problem: Schedule) -> Setting:
    emails = {each.email.casefold(): who for who, each in problem.everyone.items() if each.email}
    names = problem.named, problem.people, problem.rooms
    return Setting(problem.clock, problem.span, True, *names, emails)


def entries_of(listing: Listing, problem: Schedule) -> list[dict[str, Any]]:
    """Rows of one meeting and time are one occurrence, as where each person has a row."""
    meetings, occurrences = Spellings(problem.named), dict[tuple[str, int, int | None], Row]()
    for row in listing.rows:
        try:
            row.name = _name(row, problem, meetings)
            if not problem.rooms:  # Then the problem does not ask where anything is.
                row.rooms = [room for room in row.rooms if room in problem.people]
            refuse_unknown(row.people + row.rooms, problem.everyone, "unknown person or room")
        except ValueError as error:
            raise at_line(listing.where, row.line, error) from None
        first = occurrences.setdefault((row.name, row.start, row.end), row)
        if first is not row:
            first.people, first.rooms = first.people + row.people, first.rooms + row.rooms
    named = {who for row in occurrences.values() for who in row.people + row.rooms}
    entries, supplied = [], dict[str, None]()
    for row in occurrences.values():
        meeting = problem.named[row.name]
        attendees = None
        if listing.people_from or listing.rooms_from or listing.lists_everyone:
            implied = _implied(listing, row, meeting, problem, named)
            implied += [who for who in meeting.attendees if who == row.organizer]
            supplied |= dict.fromkeys(implied)
            attendees = list(dict.fromkeys(row.people + implied + row.rooms))
        end = stamp(row.end) if row.end else None
        entries.append(
            {"name": row.name, "typed": stamp(row.start), "end": end, "attendees": attendees}
        )
    if supplied:
        listing.notes.append(f"the problem fills in where these attend: {some([*supplied], 8)}")
    if listing.unread:
        listing.notes.append(f"these columns are not read: {some(listing.unread, 10)}")
    return entries


def _name(row: Row, problem: Schedule, meetings: Spellings) -> str:
    """`night` on a date is also `night 2027-01-04`, as a duty that rotates is named."""
    if not row.name:
        if problem.meetings[1:]:
            raise ValueError("no meeting is named here; add a column `name`, or fill it in")
        return problem.meetings[0].name
    dated = f"{row.name} {local(row.start, problem.clock):%Y-%m-%d}"
    name = meetings.find(row.name) or meetings.find(dated) or row.name
    refuse_unknown([name], problem.named, "no meeting is named")
    return name


def _implied(
    listing: Listing, row: Row, meeting: Meeting, problem: Schedule, named: set[str]
) -> list[str]:
    """Those who must come, where the file has no place to say so."""
    given, implied = {*row.people, *row.rooms}, []
    for role in (each for each in meeting.roles if given.isdisjoint(each)):
        is_room = all(name in problem.rooms for name in role)
        has_column = bool(listing.rooms_from if is_room else listing.people_from)
        if role[1:]:
            if not has_column and named.isdisjoint(role):
                choice = listed(role[:5], "or")
                fault = f"{meeting.name} needs one of {choice}; add a column that says which"
                raise at_line(listing.where, row.line, fault)
        elif is_room:
            implied += role * (not row.rooms)
        elif not row.people or not (listing.lists_everyone or role[0] in named):
            implied += role
    return implied
