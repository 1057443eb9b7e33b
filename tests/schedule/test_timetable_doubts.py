"""Timetables as people keep them, which a plain reading would get wrong. A bar ends a line."""

import pytest

from reason_tree.contract import InputError
from schedule.helpers import check, solve, write_calendar


def two(column, one, other):
    """Two rows that overlap in time."""
    return f'Title,Day,Time,{column}|a,Mon,09:00-10:00,"{one}"|b,Mon,09:30-10:30,"{other}"'


@pytest.fixture
def alone(tmp_path):
    def checked(text, **options):
        (path := tmp_path / "t.csv").write_text(text.replace("|", "\n"))
        return check(None, path, **options)

    return checked


def aside(column, one, other, day="Mon"):
    """Two rows that clash, unless this column says otherwise."""
    return f'Day,Time,Room,{column}|{day},09:00-10:00,R1,"{one}"|{day},09:30-10:30,R1,"{other}"'


RANGE = "Start Date,End Date,Days,Time,Room|2027-03-15,2027-03-19,{},09:00-12:00,R1|"
ROTA = "Name,Day,Time,Location|Ann,Mon,09:00-17:00,Shop|Ann,Mon,12:00-18:00,Depot"
SHIFTS = "Day,Start,{},Staff|Mon,09:00,8,Ann|Mon,12:00,8,Ann"
NIGHT = "Shift,Days,Start,End,Staff|night,{},2027-03-15 22:00,2027-03-16 06:00,ann|"
HEADED = "Title,Day,Time,Speaker|Hall|a,Mon,09:00-10:00,Ann|{}b,Mon,09:30-10:30,Bo"
VERSIONS = "Day,Time,Room,Pattern|" + "|".join(
    f"{day},09:00-10:00,R1,{it}" for day in ("Mon", "Tue", "Wed", "Thu", "Fri") for it in "XY"
)
WORK = "Day,Time,{},{}|Mon,09:00-17:00,Ann,Hill|Mon,10:00-18:00,{},Hill"
CLUB = "Start Date,End Date,Start,End,Room|2027-03-15,2027-03-19,09:00,15:00,R1"
CLUB += "|2027-03-16,2027-03-16,{},R1"
STAFF_LIST = "".join(f'|c,Tue,9am-10am,"Fox{it}, Cy{it}"' for it in "abcdefghij")
TRUSTING = {"as_written": True}
STATUS = "Title,Day,Time,Room,Status|a,Mon,09:00-10:00,R1,Confirmed|{},Mon,09:00-10:00,R1,{}"


@pytest.mark.parametrize(
    ("text", "options", "outcome"),
    [
        (two("Room", "Room 1, Room 2", "Room 2"), {"name_separator": ","}, "refuted"),
        (two("Room", "Room 1, Room 2", "Room 2"), {"name_separator": ";"}, "solved"),
        (two("Room", "Main Building, Room 4", "Main Building, Room 5"), {}, "solved"),
        (two("Class", "7A/7B", "7B"), {"name_separator": "/"}, "refuted"),
        (two("Class", "Year 7, Set 1", "Year 7, Set 2"), {}, "solved"),
        (two("Class", "Year 7, Year 8", "Year 7, Year 9"), {}, "refuted"),
        (two("Speaker", "Ann Lee, Bo Ray", "Bo Ray, Cy Day"), {}, "refuted"),
        (two("Room", *["Microsoft Teams-Besprechung"] * 2) + "|c,Tue,09:00-10:00,R1", {}, "solved"),
        (ROTA, {"column": ["people=Name"]}, "refuted"),
        (ROTA, {"column": ["name=Name"]}, "solved"),
        (SHIFTS.format("Dauer (Std.)"), {}, "refuted"),
        (SHIFTS.format("Duration (min)"), {}, "solved"),
        ("Date,Day,Time,Room|2027-03-15,Mon,09:00-10:00,R1|,Mon,09:30-10:30,R1", {}, "refuted"),
        (RANGE.format("") + "2027-03-16,2027-03-16,,18:00-19:00,R1", {}, "solved"),
        (RANGE.format("Weekdays") + "2027-03-19,2027-03-19,,11:00-13:00,R1", {}, "refuted"),
        (RANGE.format("Mon") + "2027-03-15,2027-03-19,Tue,09:00-12:00,R1", {}, "solved"),
        (STATUS.format("b", "Declined"), {}, "solved"),
        (STATUS.format("b", "Cancelled by user"), {}, "solved"),
        (STATUS.format("Canceled: b", ""), {}, "solved"),
        (STATUS.format("b", "Postponed from 8 March"), {}, "refuted"),
        (NIGHT.format("Weekdays") + "b,,2027-03-16 22:00,2027-03-17 06:00,ann", {}, "solved"),
        (NIGHT.format("Tue") + "b,Tue,2027-03-16 05:00,2027-03-16 13:00,ann", {}, "refuted"),
        (two("Room", *["Oak and Microsoft Teams"] * 2), {}, "refuted"),
        ("Speaker,Day,Time,Room|Ann,Mon,11:00-12:00,R1|,Mon,12:00-13:00,R1", {}, "solved"),
        ("Room,Date|Hall,15 March|Date,Time,Room|2027-03-15,09:00-10:00,R1", {}, "solved"),
        (STATUS.format("CANCELLED - b", ""), {}, "solved"),
        (STATUS.format("b (cancelled)", ""), {}, "solved"),
        (two("Room", "R1", '""'), {}, "refuted"),
        (two("Speaker", "Ann Lee", "ditto"), {}, "refuted"),
        (two("Speaker", "ann, bob", "cy, bob"), {}, "refuted"),
        (two("Speaker", "Ann Lee|Bo Ray", "Cy Day|Bo Ray"), {"name_separator": r"\n"}, "refuted"),
        (two("Speaker", "Ann Lee|Acme", "Cy Day|Acme"), {"name_separator": ";"}, "solved"),
        (two("Speaker", "Lee, Ann", "Ann Lee"), TRUSTING, "solved"),
        (two("Teacher", "Mr Lee", "Mrs Lee"), {}, "solved"),
        (two("Teacher", "Ann Lee", "Amy Lee"), {}, "solved"),
        (two("Room", "Lab (north)", "Lab (south)"), {}, "solved"),
        (two("Room", "Forum Hall", "Forum Hall Foyer"), {}, "solved"),
        (two("Room", "1.2", "2.1"), {}, "solved"),
        (HEADED.format("Studio|"), {}, "solved"),
        (HEADED.format(""), TRUSTING, "solved"),
        (aside("Semester", "Fall", "Fall"), {}, "refuted"),
        (aside("Semester", "3", "5"), TRUSTING, "refuted"),
        (aside("Semester", "3", "5"), {"column": ["ignore=Semester"]}, "refuted"),
        (aside("Track", "Web", "Data"), {}, "refuted"),
        (aside("Title", "Spring Boot", "Fall guys", "2027-03-15"), {}, "refuted"),
        (aside("Cancelled", "no", ""), {}, "refuted"),
        (aside("Active", "yes", "yes"), {}, "refuted"),
        (two("Employee,Location", 'Ann","Shop', 'Bo","Shop'), {}, "refuted"),
        (WORK.format("Employee", "Location", "Bo"), {}, "solved"),
        (WORK.format("Employee", "Location", "Ann"), {}, "refuted"),
        (WORK.format("Employee", "Room", "Bo"), {}, "refuted"),
        (WORK.format("Name", "Supervisor", "Bo"), {}, "solved"),
        (WORK.format("Name", "Supervisor", "Ann"), {}, "refuted"),
        (WORK.format("First Name", "Last Name", "Bo"), {}, "solved"),
        (WORK.format("First Name", "Last Name", "Ann"), {}, "refuted"),
        (two("Location,Field", 'Park","1', 'Park","2'), {}, "solved"),
        (two("Location,Field", 'R1","Physics', 'R1","Biology'), {}, "refuted"),
        (two("Trainer,Provider", 'Ann","Acme', 'Bo","Acme'), {}, "solved"),
        (WORK.format("Home", "Away", "Bo"), {}, "refuted"),
        (WORK.format("Teacher", "Room", "Bo"), {"shared": ["hill"]}, "solved"),
        (WORK.format("Teacher", "Room", "Ann"), {"shared": ["hill"]}, "refuted"),
        (two("Year,Class", '7","A', '8","A'), {}, "solved"),
        (two("Year,Class", '7","A', '7","A') + "|c,Tue,9am-10am,8,A", {}, "refuted"),
        (two("Organizer,Host,Show time as", '","Ann","3', '","Ann","2'), {}, "solved"),
        (two("Speaker,Room", 'Ann","Online (Zoom)', 'Bo","Online (Zoom)'), {}, "solved"),
        (two("Speaker", "Smith, J., Lee, K.", "Brown, J., Fox, M."), {}, "solved"),
        (two("Speaker", "Mr & Mrs Lee", "Mr & Mrs Fox"), {}, "solved"),
        (two("Teacher", "Mrs Jones", "Mrs Smith-Jones"), {}, "solved"),
        (two("Teacher", "Dr M Moore", "Ms P Moore"), {}, "solved"),
        (two("Teacher", "Lee, Ann", "Lee, Bo") + STAFF_LIST, {}, "solved"),
        (two("Speaker,Room", 'Ann Lee","R1', 'A. Lee","R1'), {}, "refuted"),
        (HEADED.format("").replace("Hall", "Round 1"), {}, "solved"),
        (aside("Weeks", "1-11", "1-5"), {}, "refuted"),
        (aside("Title", "Why we moved to Rust", "b"), {}, "refuted"),
        (CLUB.format("14:00,16:00"), {}, "refuted"),
        (CLUB.format("19:00,20:00"), TRUSTING, "refuted"),
        (VERSIONS + "|Fri,09:30-10:30,R1,Y", {}, "refuted"),
    ],
)
def test_it_is_read_as_it_is_meant(alone, text, options, outcome):
    assert alone(text, **options).outcome == outcome


@pytest.mark.parametrize(("other", "told"), [("A", True), ("B", False)])
def test_the_claim_names_a_column_that_divides_a_class(alone, other, told):
    claim = alone(two("Grade,Class", '7","A', f'8","{other}')).claim
    assert ("classes of one name are told apart by Grade" in claim) == told


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (two("Room", "Room 1, Room 2", "Room 2"), "--name-separator ','"),
        (two("Room", "Hall A & Hall B", "Hall B"), "--name-separator '&'"),
        (two("Class", "7A/7B", "7B"), "--name-separator '/'"),
        (two("Teacher", "Smith J/Jones K", "Jones K"), "--name-separator '/'"),
        (two("Speaker", "Ann Lee, Acme Labs", "Bo Ray, Acme Labs"), "--name-separator ','"),
        ("Room,Day,Time,Speaker|Hall,Mon,09:00-10:00,Ann|,Mon,09:30-10:30,Bo", "merged"),
        ("Shift,Day,Time,Staff|day,Mon,08:00-16:00,ann|,,,cy", "names people, but no time"),
        ("Start Date,End Date,Time,Staff|2027-03-19,2027-03-22,17:00-09:00,ann", "each night"),
        (ROTA, "--column 'people=Name'"),
        (SHIFTS.format("Duration"), "hours or minutes"),
        ("Day,Time,Room|Mon,6:30-7:30pm,R1|Mon,7:00-8:00,R1", "add am or pm"),
        ("Date,Day,Time,Room|2027-03-15,Mon,09:00-10:00,R1|,Tue,09:30-10:30,R1", "add its date"),
        ("Day,Time,Room|Week A,,|Mon,09:00-10:00,R1|Week B,,|Mon,09:00-10:00,R1", "several weeks"),
        (two("Room", "R1", "R1") + "|Title,Day,Time,Room,Chair|c,Tue,9am,R1,Cy", "line 4"),
        (two("Speaker", "Ann Lee|Acme Labs", "Bo Ray|Acme Labs"), r"--name-separator '\n'"),
        (two("Speaker", "Ann Lee, Acme", "Bo Ray, Acme"), "--name-separator ','"),
        (two("Speaker", "Ann Lee, CTO, Acme", "Bo Ray, CTO, Initech"), "--name-separator ','"),
        (two("Speaker", "Ann Lee / Acme", "Bo Ray / Acme"), "--name-separator '/'"),
        (two("Speaker", "Lee, Ann", "Ann Lee"), "may be the same"),
        (two("Speaker", "Ann Lee", "A. Lee"), "may be the same"),
        (two("Speaker", "Dr Ann Lee", "Ann Lee"), "may be the same"),
        (two("Speaker", "José Paz", "Jose Paz"), "may be the same"),
        (two("Speaker", "Ann Lee", "ann.lee@example.com"), "may be the same"),
        (two("Room", "Room 07", "7"), "may be the same"),
        (two("Room", "Oak Room", "Oak (ground floor)"), "may be the same"),
        (two("Room", "Hall", "") + "|c,Tue,9am-10am,Lab|d,Tue,10am-11am,", "merged"),
        (HEADED.format(""), "under 'Hall'"),
        ("Hall|" + HEADED.format("").replace("Hall|", "") + "|Lab|c,Tue,9am-10am,Cy", "'Hall'"),
        (aside("Semester", "3", "5"), "the column Semester says '5'"),
        (aside("Weeks", "1-6", "7-12"), "the column Weeks"),
        (aside("Notes", "odd weeks", "even weeks"), "the column Notes"),
        (aside("Notes", "fortnightly", "fortnightly"), "the column Notes"),
        (aside("Title", "Art (autumn)", "Music (spring)"), "the column Title"),
        (aside("Notes", "cancelled for snow", "", "2027-03-15"), "line 2"),
        (aside("Status", "ok", "moved to Friday", "2027-03-15"), "line 3"),
        (aside("Cancelled", "", "x", "2027-03-15"), "line 3"),
        (aside("Active", "no", "yes", "2027-03-15"), "line 2"),
        (aside("Option", "A", "B", "2027-03-15"), "the column Option"),
        ("Day,Time,Room|Autumn|Mon,09:00-10:00,R1|Spring|Mon,09:00-10:00,R1", "the heading"),
        ("Day,Time,Room|Site A|Mon,09:00-10:00,R1|Site B|Mon,09:00-10:00,R1", "the heading"),
        ("Day,Time,Room,Teacher|7A|Mon,09:00-10:00,R1,Ann|Mon,09:00-10:00,R2,Bo", "under '7A'"),
        ("Time,Speaker|Monday: Hall|09:00-10:00,Ann|09:00-10:00,Bo", "under"),
        (CLUB.format("19:00,20:00"), "through the nights"),
        (two("Room", "Room 1 & 2", "Room 2"), "may be the same"),
        (two("Room", "Courts 1-3", "Court 2"), "may be the same"),
        (two("Speaker", "Chair: Ann Lee", "Dr Ann Lee (Acme)"), "may be the same"),
        (two("Host", "Ann, Bo", "Cy, Bo") + '|c,Tue,9am-10am,"Di, Ed"', "--name-separator ','"),
        (VERSIONS, "the column Pattern"),
    ],
)
def test_where_a_verdict_would_rest_on_a_guess_it_asks(alone, text, advice):
    with pytest.raises(InputError) as refusal:
        alone(text)
    assert advice in refusal.value.message


def test_a_room_that_declined_is_not_booked_and_the_organizer_is_said_not_to_be(tmp_path):
    def event(uid, reply):
        times = ["DTSTART:20270315T090000Z", "DURATION:PT1H", "ORGANIZER:mailto:ann@example.com"]
        room = f"ATTENDEE;CUTYPE=ROOM;PARTSTAT={reply};CN=Oak:mailto:oak@example.com"
        return ["BEGIN:VEVENT", f"UID:{uid}", *times, "LOCATION:Oak", room, "END:VEVENT"]

    path = write_calendar(tmp_path / "t.ics", event(1, "ACCEPTED"), event(2, "DECLINED"))
    result = check(None, path)
    assert result.outcome == "solved"
    assert "ORGANIZER counts only" in result.claim


def call(**more):
    people = {n: {"zone": "Europe/Berlin", "email": f"{n}@example.com"} for n in ("ann", "bob")}
    meeting = {"name": "call", "duration": "1h", "attendees": ["ann", "bob"]}
    window = {"from": "2027-03-15", "to": "2027-03-15"}
    return {
        "zone": "Europe/Berlin",
        "window": window,
        "people": people,
        "meetings": [meeting],
    } | more


def test_a_zone_in_a_header_must_be_the_problems():
    answer = "name,date,Start ({})\ncall,2027-03-15,15:00"
    assert check(call(), answer.format("CET")).outcome == "solved"
    with pytest.raises(InputError, match="the times are in ET"):
        check(call(), answer.format("ET"))


def test_an_organizer_whom_the_meeting_needs_attends_it(tmp_path):
    def event(name, hour, host, guest):
        who = [f"ORGANIZER:mailto:{host}@example.com", f"ATTENDEE:mailto:{guest}@example.com"]
        when = [f"DTSTART:20270315T{hour}0000Z", "DURATION:PT1H"]
        return ["BEGIN:VEVENT", f"UID:{name}", f"SUMMARY:{name}", *when, *who, "END:VEVENT"]

    data = call()
    data["meetings"].append(data["meetings"][0] | {"name": "review"})
    events = event("call", 10, "ann", "bob"), event("review", 12, "bob", "ann")
    assert check(data, write_calendar(tmp_path / "t.ics", *events)).outcome == "solved"


def test_an_edit_to_the_attendees_of_our_own_file_counts(tmp_path):
    data = call(meetings=[{"name": "call", "duration": "1h", "one_of": ["ann", "bob"]}])
    data["people"]["bob"]["busy"] = ["2027-03-15"]
    solve(data, ics=(path := tmp_path / "t.ics"))
    assert check(data, path).outcome == "solved"
    text = path.read_text().replace("\n ", "")
    path.write_text(text.replace("ann@", "bob@").replace("CN=ann", "CN=bob"))
    assert check(data, path).outcome == "refuted"


def test_two_sets_of_a_class_may_be_planned_for_one_hour(tmp_path):
    (lessons := tmp_path / "lessons.csv").write_text(
        "name,start,end,teacher,class,set\n"
        "one,2027-03-15 09:00,2027-03-15 10:00,ann,7A,1\n"
        "two,2027-03-15 09:00,2027-03-15 10:00,bob,7A,2\n"
    )
    assert solve(call(meetings=[{"file": str(lessons)}])).outcome == "solved"


def test_a_replanned_meeting_keeps_both_of_its_rooms(tmp_path):
    (plan := tmp_path / "plan.csv").write_text(
        "name,start,end,attendees,room\n"
        "one,2027-03-15 09:00,2027-03-15 10:00,ann,hall; lab\n"
        "two,2027-03-15 09:00,2027-03-15 10:00,bob,lab\n"
    )
    meetings = [{"file": str(plan), "column": "currently=start"}]
    result = solve(call(minimize="moves", rooms={"hall": {}, "lab": {}}, meetings=meetings))
    assert result.objective.value == 1
