"""`--answer` as CSV or .ics, and `--timetable`."""

import csv
from pathlib import Path

import pytest

from reason_tree.contract import InputError
from schedule.helpers import check, solve, write_calendar

EXAMPLES = Path(__file__).parents[2] / "examples" / "schedule"
DAY = {
    "zone": "Europe/Berlin",
    "window": {"from": "2027-01-04", "to": "2027-01-05"},
    "people": {"Zoë": {"email": "zoe@example.com"}, "Lee, Ann": {}, "bob": {}},
    "rooms": {"hall": {}, "attic": {}},
    "meetings": [
        {"name": "keynote", "duration": "1h", "attendees": ["Zoë"], "room": ["hall", "attic"]},
        {"name": "panel", "duration": "90m", "attendees": ["Lee, Ann", "bob", "hall"]},
    ],
}
MEANT = [
    ("keynote", "2027-01-04T09:00:00Z", "2027-01-04T10:00:00Z", {"Zoë", "hall"}),
    ("panel", "2027-01-04T13:00:00Z", "2027-01-04T14:30:00Z", {"Lee, Ann", "bob", "hall"}),
]
CLEAN = """\
name,start,end,people,room
keynote,2027-01-04 10:00,2027-01-04 11:00,Zoë,hall
panel,2027-01-04 14:00,2027-01-04 15:30,"Lee, Ann; bob",hall
"""


def entries(result):
    return [(e["name"], e["start"], e["end"], {*e["attendees"]}) for e in result.answer["meetings"]]


@pytest.fixture
def checked(tmp_path):
    def run(content, problem=DAY, **options):
        path = tmp_path / "mine.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return check(problem, path, **options)

    return run


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").replace("Lee\t", "Lee,").encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("Lee;", "Lee,"),
        "Our day, as planned,,,\n,,,,\n" + CLEAN + ",,,,\nPrinted by the office,,,,\n",
        CLEAN.replace("Zoë", " zoe\u0308\xa0").replace("keynote", "KEYNOTE"),
        CLEAN.replace("Zoë", "Zoe@Example.com").replace("; bob", ", bob"),
        "Title,Date,Start Time,Duration,Location\n"
        "keynote,04.01.2027,10:00 AM,60,hall\npanel,,2:00 PM,1:30,\n",
        "Subject,Day,Time,Venue\n"
        "keynote,Monday,10-11am,hall\nSubject,Day,Time,Venue\npanel,Mon,2:00 – 3:30 pm,hall\n",
        "What,startTime,Room\nkeynote,1/4/27 10:00,hall\npanel,1/4/27 14:00,hall\n",
        "name,start,room\nkeynote,04/01/2027 10:00,hall\npanel,4-Jan-27 14:00,hall\n",
        'name,start,room\nkeynote,46391.416666667,hall\npanel,"Mon, January 4th 14:00",hall\n',
        "name,start (UTC),room\nkeynote,2027-01-04 9:00,hall\npanel,2027-01-04T08:00-05:00,hall\n",
        "name,date,from,to,host,speaker 2,room\n"
        'keynote,2027-01-04,10:00,11:00,Zoë,,hall\npanel,,2:00,3:30,bob,"Lee, Ann",hall\n',
        "name,start,who,room\nkeynote,2027-01-04 10:00,Zoë,hall\n"
        'panel,2027-01-04 14:00,bob,hall\npanel,2027-01-04 14:00,"Lee, Ann",hall\n',
    ],
    ids=range(17),
)
def test_each_way_to_save_a_timetable_means_the_same(checked, content):
    result = checked(content)
    assert (result.outcome, entries(result)) == ("solved", MEANT)


def test_a_clash_in_a_spreadsheet_is_refuted_by_name(checked):
    result = checked(CLEAN.replace("14:00,2027-01-04 15:30", "10:30,2027-01-04 12:00"))
    assert result.outcome == "refuted"
    assert all(word in result.claim[:200] for word in ("keynote", "panel", "hall"))


def test_a_column_of_attendees_is_taken_to_be_complete(checked):
    assert checked(CLEAN.replace("; bob", "")).outcome == "refuted"


def test_a_column_of_speakers_need_not_list_the_others(checked):
    result = checked(CLEAN.replace("; bob", "").replace("people", "speaker"))
    assert entries(result) == MEANT
    assert any("fills in" in warning and "bob" in warning for warning in result.warnings)


def test_a_room_that_is_yet_to_be_chosen_is_not_chosen_for_you(checked):
    assert checked(CLEAN.replace("Zoë,hall", "Zoë,TBA")).outcome == "refuted"


def test_a_meeting_with_no_time_is_left_out(checked):
    assert checked(CLEAN.replace("2027-01-04 10:00,2027-01-04 11:00", "TBA,")).outcome == "refuted"


def test_the_text_of_a_spreadsheet_is_an_answer_too():
    assert entries(check(DAY, CLEAN)) == MEANT


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (CLEAN.replace("keynote", "keynot"), 2, "Did you mean 'keynote'"),
        (CLEAN.replace("Zoë", "Zed"), 2, "unknown person or room 'Zed'"),
        (CLEAN.replace('"Lee, Ann; bob"', "Lee, Ann"), 3, "more cells than the header"),
        (CLEAN.replace("Zoë", '"Zoë'), 2, "quote"),
        (CLEAN.replace("2027-01-04 10:00", "soon"), 2, "cannot read 'soon'"),
        (CLEAN.replace("2027-01-04 10:00", "Tue 2027-01-04 10:00"), 2, "is a Mon"),
        (CLEAN.replace("2027-01-04 11:00", "2027-01-04 09:00"), 2, "must end after"),
        ("name,start\nkeynote,2027-01-04 2:00\n", 2, "before noon or after"),
        ("name,start\nkeynote,10:00\n", 2, "add the date"),
        ("name,start,who\nkeynote,2027-01-04 10:00,Zoë\n", 2, "add a column"),
    ],
)
def test_a_fault_is_told_with_its_line(checked, content, line, words):
    with pytest.raises(InputError, match=f"mine.csv, line {line}: .*{words}"):
        checked(content)


def test_a_workbook_is_told_from_text(checked):
    with pytest.raises(InputError, match="save the sheet as CSV"):
        checked(b"PK\3\4\0\0")


def test_day_and_month_are_asked_about_where_both_fit_the_window(checked):
    year = DAY | {"window": {"from": "2027-01-01", "to": "2027-04-30"}}
    content = CLEAN.replace("2027-01-04", "04/01/2027")
    with pytest.raises(InputError, match="--date-order"):
        checked(content, year)
    assert entries(checked(content, year, date_order="dmy")) == MEANT
    assert entries(checked(content, year, date_order="mdy"))[0][1] == "2027-04-01T08:00:00Z"


def test_a_column_can_be_named(checked):
    content = CLEAN.replace("start,end", "Anfang,Schluss")
    assert entries(checked(content, column=["start=anfang", "end=Schluss"])) == MEANT


@pytest.mark.parametrize("flag", ["timetable", "ics"])
@pytest.mark.parametrize("example", ["interview-loop", "weekly-across-clock-change"])
def test_what_is_written_reads_back(tmp_path, flag, example):
    path = tmp_path / ("out.csv" if flag == "timetable" else "out.ics")
    found = solve(EXAMPLES / f"{example}.yaml", **{flag: path})
    again = check(EXAMPLES / f"{example}.yaml", path)
    assert (again.outcome, entries(again)) == ("solved", entries(found))


@pytest.mark.parametrize("flag", ["timetable", "ics"])
def test_awkward_names_read_back_and_start_no_formula(tmp_path, flag):
    names = ["=1+1", "'=quoted", "-", "@a;=b", "+x, y and z", "TBA", 'say "hi"', "back\\slash"]
    data = DAY | {"people": {name: {} for name in names}, "rooms": {"=A1; b": {}}}
    data["meetings"] = [
        {"name": n, "duration": "1h", "attendees": [*names, "=A1; b"]} for n in names
    ]
    path = tmp_path / ("out.csv" if flag == "timetable" else "out.ics")
    found = solve(data, **{flag: path})
    assert entries(check(data, path)) == entries(found)
    for separator in ",;" if flag == "timetable" else "":
        rows = csv.reader(path.read_text("utf-8-sig").splitlines(), delimiter=separator)
        assert not [cell for row in rows for cell in row if cell.strip().startswith((*"=+-@",))]


def test_a_time_that_a_clock_change_repeats_is_written_with_its_offset(tmp_path):
    window = {"from": "2027-10-31T01:30Z", "to": "2027-10-31T03:00Z"}
    data = DAY | {"window": window, "meetings": DAY["meetings"][:1]}
    found = solve(data, timetable=tmp_path / "out.csv")
    assert "2027-10-31 02:30:00+01:00" in (tmp_path / "out.csv").read_text()
    assert entries(check(data, tmp_path / "out.csv")) == entries(found)


def test_the_timetable_that_is_checked_is_never_overwritten(checked, tmp_path):
    with pytest.raises(InputError, match="one of the inputs"):
        checked(CLEAN, timetable=tmp_path / "mine.csv")
    assert (tmp_path / "mine.csv").read_text() == CLEAN


def test_another_program_s_calendar_is_read_by_title_address_and_location(tmp_path):
    def event(title, start, *lines):
        times = [f"DTSTART;TZID=W. Europe Standard Time:20270104T{start}00"]
        return ["BEGIN:VEVENT", f"SUMMARY:{title}", *times, *lines, "END:VEVENT"]

    path = write_calendar(
        tmp_path / "mine.ics",
        event("Keynote", "1000", "LOCATION:Hall", "ATTENDEE;CN=Z:mailto:zoe@example.com"),
        event("panel", "1400", "DURATION:PT90M", 'ATTENDEE;CN="Lee, Ann":invalid:nomail'),
        event("panel", "1000", "DURATION:PT90M", "STATUS:CANCELLED"),
    )
    assert entries(check(DAY, path)) == MEANT


def test_a_time_alone_is_staffed_by_different_people_in_a_room_that_holds_them():
    meeting = {"duration": "1h", "one_of": {"count": 2, "from": [*DAY["people"]]}, "size": 50}
    data = DAY | {"rooms": {"attic": {"capacity": 9}, "hall": {}}}
    data["meetings"] = [meeting | {"room": ["attic", "hall"]}]
    result = check(data, "name,start\nmeeting,2027-01-04 10:00\n")
    assert (result.outcome, entries(result)[0][3]) == ("solved", {"Zoë", "Lee, Ann", "hall"})
