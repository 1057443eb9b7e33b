"""What a column holds, by its header."""

import re
from collections.abc import Iterable
from functools import lru_cache

from reason_tree.contract import InputError
from reason_tree_verifiers.shared.wording import listed

_WHO = (
    "teacher|instructor|lecturer|professor|tutor|trainer|coach|speaker|presenter|author|"
    "panell?ist|moderator|chair|host|facilitator|invigilator|proctor|examiner|supervisor|"
    "interviewer|candidate|referee|volunteer|employee|worker|nurse|doctor|student|assistant|"
    "physician|surgeon|therapist|clinician|artist|performer|umpire|driver|"
    "lehrer|lehrkraft|dozent|referent|enseignant|intervenant|profesor|docente|ponente|docent"
)
_VENUE = "venue|locations?|place|where|ort|lieu"
_QUALIFIES_A_CLASS = (
    "((sub|age|year) ?)?groups?|section|batch|div(ision)?|set|sem(ester)?|year|grade|age|league"
)
_WORKER = "(employee|staff|worker|nurse|volunteer)s?( (name|member))?|name"
_HEADERS = {
    "name": [
        "meeting|(proposal|session|talk|event|course|meeting) (title|name)|title|titel|titre",
        "name|subject( name)?|summary|betreff|fach|matière|asignatura",
        "shift( name)?|duty|talk|event|lesson|course|activity|module|exam|task|session|topic",
    ],
    "date": ["((start|event|session|exam|shift) )?date|datum|fecha|data|beginnt am|start day"],
    "day": ["(week ?|meeting )?days?( of (the )?week)?|(wochen)?tag|jour|día"],
    "start": [
        "((event|session|shift|scheduled) )?(starts?|begins?)( ?(date )?(time|at))?|time start|"
        "start time date|scheduled at|kick ?off( time)?|dtstart|"
        "beginn|beginnt um|startzeit|début|inicio",
        "from|von|time from|from time",
        "(date (and )?)?times?|datetime|when|time ?slot|uhrzeit|zeit|heure|hora",
        "slot|hour|timing",
    ],
    "end date": ["end (date|day)|endet am"],
    "end": [
        "((event|session|shift|scheduled) )?(ends?|finish|stop)( ?(date )?(time|at))?|time end|"
        "dtend|end time date|ende|endet um|endzeit|fin",
        "to|until|till|bis|time to|to time",
    ],
    "duration": ["duration|length|dauer|durée|duración", "minutes|mins"],
    "zone": ["(time ?)?zone|tz"],
    "status": ["status|(proposal )?state"],
    "show as": ["show( time)? as"],
    "all day": ["all day( event)?"],
    "week": ["week( type)?|woche"],
    "building": ["building|bldg|campus|site|gebäude"],
    "room": [
        r"((building( and)?|class|meeting|exam|lecture) ?)?rooms?( (name|no|number))?|"
        "raum|saal|salle|sala|aula|meeting resources",
        "hall|court|pitch|field|studio|theat(re|er)|lab|rink",
        _VENUE,
        "stage",
    ],
    "attendees": [r"(attendee|participant|person)s?( \d+)?|people|who|teilnehmer"],
    "people": [
        rf"((co|first|second|lead|main|chief|senior|session) ?)?({_WHO})s?( names?)?( ?\d+)?|"
        r"staff( (name|member))?( ?\d+)?|assigned( to)?|assignees?|on (call|duty)|primary|"
        "secondary|backup|required( attendees)?|meeting organi[sz]er|students? (set|group)s?",
        "faculty( (name|member))?|provider",
    ],
    "class": ["class(es)?|form|cohort|klasse|classe|(home|away)( team)?|team [12ab]", "groups?"],
    "optional": ["optional( attendees)?"],
    "one_of": [r"(one of|pool)( ?\d+)?"],
    "needed": ["needed|how many|count"],
    "size": ["size|(expected )?(audience|attendance)"],
    "hours": ["hours"],
    "after": ["after"],
    "currently": ["currently|current start"],
}
"""For each role, patterns from the surest to the least sure. Only the surest found is used."""
SEVERAL = ("attendees", "people", "class", "room", "building", "one_of")
"""The roles that more than one column may have."""
_STATED = (*(role for role in _HEADERS if role not in ("attendees", "class")), "ignore")
_ALIASES = {"rooms": "room", "person": "people", "one_of": "one_of"}


def plain(header: str) -> str:
    """`Start_Time *` and `startTime` are both `start time`. What is in brackets is a remark."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", header[:200]).casefold()
    text = re.sub(r"\((date|time)\)", r" \1", text.replace("(s)", "s"))
    text = re.sub(r"[(\[].*?[)\]]|\b(in )?(minutes|mins?|utc)$(?<=.{9})", " ", text)
    return " ".join(re.findall(r"[^\W_]+", text))


@lru_cache(maxsize=4096)
def role_of(header: str) -> tuple[str, int] | None:
    """Its role, and how unsure that is."""
    text = plain(header)
    for role, patterns in _HEADERS.items():
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, text):
                return role, rank
    return None


def holds_no_names(header: str, cells: list[str]) -> bool:
    """`Attendees` may be a head count, and `On call` a tick."""
    filled = "\n".join(filter(None, cells)) + "\n"
    counts = re.search("(s|people|staff)$", plain(header)) and re.fullmatch(r"(\d{1,4}\n)+", filled)
    return bool(counts or re.fullmatch(r"(?i)((yes|no|y|n|true|false|x)\n)+", filled))


def holds_no_rooms(header: str, cells: Iterable[str]) -> bool:
    """`Field` may be of study, and `Lab` a team. A room of that kind has a number or a letter."""
    numbered = (re.search(r"\d|\b[A-Z]$", cell) for cell in cells if cell)
    return plain(header) in ("field", "lab") and not any(numbered)


def stated_roles(pairs: list[str]) -> dict[str, str]:
    """`--column`'s roles, by header in lower case."""
    roles = {}
    for pair in pairs:
        role, _, header = (part.strip().casefold() for part in pair.partition("="))
        role = _ALIASES.get(role, role.replace("_", " "))
        if role not in _STATED or not header:
            known = listed(_STATED, "or")
            message = f"the column {pair!r}: write ROLE=HEADER, where ROLE is {known}"
            raise InputError(message, "usage", "column")
        roles[header] = role
    return roles


def assign(headers: list[str], stated: dict[str, str]) -> dict[str, list[int]]:
    """The columns of each role."""
    ranked: dict[str, dict[int, list[int]]] = {}
    chosen: dict[str, list[int]] = {}
    for index, header in enumerate(headers):
        if role := stated.get(header.casefold()):
            chosen.setdefault(role, []).append(index)
        elif found := role_of(header):
            ranked.setdefault(found[0], {}).setdefault(found[1], []).append(index)
    roles = {role: ranks[min(ranks)] for role, ranks in ranked.items()}
    names = [index for rank in sorted(ranked.get("name", {})) for index in ranked["name"][rank]]
    if names and not roles.keys() & {"people", "attendees"} and "people" not in chosen:
        # Beside `Shift`, a column `Name` says who works it.
        shifts = [i for i in names if re.match("shift|duty", plain(headers[i]))]
        if shifts and (people := [i for i in names if plain(headers[i]) == "name"]):
            roles |= {"name": shifts, "people": people}
    roles |= _as_a_rota(headers, roles, chosen)
    if "name" not in roles and "name" not in chosen and len(roles.get("class", ())) == 1:
        roles["name"] = roles.pop("class")
    if roles.get("room"):  # Room 1 of one venue is not room 1 of another.
        venues = [i for i, header in enumerate(headers) if re.fullmatch(_VENUE, plain(header))]
        wider = [
            i for i in venues if i not in roles["room"] and headers[i].casefold() not in stated
        ]
        roles["building"] = roles.get("building", []) + wider
    if "class" in roles:
        parts = (i for i, it in enumerate(headers) if re.fullmatch(_QUALIFIES_A_CLASS, plain(it)))
        unstated = (i for i in parts if headers[i].casefold() not in stated)
        roles["qualifier"] = [i for i in unstated if i not in roles["class"]]
    for role, indexes in chosen.items():
        roles[role] = sorted(roles.get(role, []) + indexes) if role in SEVERAL else indexes
    return {role: indexes for role, indexes in roles.items() if indexes}


def _as_a_rota(
    headers: list[str], roles: dict[str, list[int]], chosen: dict[str, list[int]]
) -> dict[str, list[int]]:
    """Where rows are people at work, many share a location or a supervisor."""

    def matching(role: str, pattern: str) -> list[int]:
        found = roles.get(role, []) + chosen.get(role, [])
        return [i for i in found if re.fullmatch(pattern, plain(headers[i]))]

    rooms = sorted({*roles.get("room", ())} - {*matching("room", _VENUE)})
    workers, supervisors = matching("people", _WORKER), matching("people", "supervisor")
    if supervisors and not (workers or rooms):
        workers = matching("name", "name")
    events = {*matching("name", ".*")} - {*matching("name", "shift( name)?|duty"), *workers}
    others = {*matching("people", ".*")} - {*workers, *supervisors}
    if not workers or events or others or "attendees" in roles:
        return {}
    return {"room": rooms, "people": [i for i in workers if i not in chosen.get("people", ())]}
