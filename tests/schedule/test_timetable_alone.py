"""A timetable that is checked for clashes with no problem file."""

import re
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reason_tree
from reason_tree.contract import InputError
from schedule.helpers import check, solve, write_calendar

HEADER = "Title,Date,Start,End,Speakers,Room\n"


def sheet(*rows):
    """Rows of (speakers, room), all from 10:00 to 11:00."""
    lines = (
        f'talk {n},2027-01-04,10:00,11:00,"{who}","{room}"\n' for n, (who, room) in enumerate(rows)
    )
    return HEADER + "".join(lines)


def alone(text, **options):
    return check(None, text, **options)


def clashes(text, **options):
    return alone(text, **options).details.get("broken", [])


def event(title, start, *lines):
    times = [f"DTSTART;TZID=Europe/Berlin:2027{start}00", "DURATION:PT1H"]
    return ["BEGIN:VEVENT", f"SUMMARY:{title}", *times, *lines, "END:VEVENT"]


@pytest.fixture
def calendar(tmp_path):
    return lambda *events: write_calendar(tmp_path / "t.ics", *events)


def test_the_file_is_the_input_or_the_answer(cli, tmp_path):
    (tmp_path / "t.csv").write_text(sheet(("ann", "hall"), ("bob", "hall")))
    for arguments in (["t.csv"], ["--answer", "t.csv"]):
        ran = cli("check", "schedule", *arguments, "--json", cwd=tmp_path)
        assert ran.returncode == 1
        assert ran.json["claim"].startswith("talk 0 overlaps talk 1 in hall, 10:00 to 11:00")


def test_the_claim_names_the_columns_and_needs_the_file_no_more(tmp_path):
    (path := tmp_path / "t.csv").write_text(sheet(("ann", "hall"), ("bob", "attic")))
    result = alone(path)
    assert result.outcome == "solved"
    assert "people from the column Speakers and rooms from the column Room" in result.claim
    path.unlink()
    assert reason_tree.verify(result).status == "confirmed"


def test_it_is_neither_solved_nor_checked_against_another():
    one, other = sheet(("ann", "hall")), sheet(("bob", "hall"))
    for misuse in (lambda: solve(one), lambda: check(one, other), lambda: alone(one, step="5m")):
        with pytest.raises(InputError) as caught:
            misuse()
        assert caught.value.code == "usage"


@pytest.mark.parametrize("nobody", ["", "TBA", "tbd", "T.B.C.", "N/A", "-", "?", "(none)", "Staff"])
def test_a_placeholder_clashes_with_nothing(nobody):
    assert not clashes(sheet((nobody, "hall"), (nobody, nobody), ("ann", nobody)))


def test_a_link_is_no_room_and_is_not_quoted():
    link = "https://meet.example.com/s3cret"
    result = alone(sheet(("ann", link), ("bob", link), ("cy", "Online"), ("dee", "Online")))
    assert result.outcome == "solved"
    assert "s3cret" not in result.model_dump_json()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ann Lee; Bo Ray", "bo  ray"),
        ("Ann Lee, Bo Ray", "Bo Ray, Cy Day"),
        ("ann, bob", "ann, cy"),
        ("Ann and Bob", "Cy & Bob"),
        ("Ann\nBob", "Bob/Cy"),
        ("Ann, TBA", "Ann"),
        ("Lee, Ann", "Lee, Ann"),
    ],
)
def test_someone_in_both_cells_is_found(one, other):
    assert len(clashes(sheet((one, "hall"), (other, "attic")))) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("Ann Lee, Jr.", "a"), ("Bo Ray, Jr.", "b")),
        (("Ann (Acme, Inc)", "a"), ("Bob (Best, Inc)", "b")),
        (("ann", "Main Building, Room 1"), ("bob", "Main Building, Room 2")),
        (("Darwin", "a"), ("bob", "Darwin")),
    ],
)
def test_what_two_names_share_is_no_clash(one, other):
    assert not clashes(sheet(one, other))


def test_a_comma_that_decides_a_clash_is_asked_about():
    text = sheet(("Smith, Ann", "hall"), ("Smith, Bob", "attic"))
    with pytest.raises(InputError, match="--name-separator"):
        alone(text)
    assert (len(clashes(text, name_separator=",")), clashes(text, name_separator=";")) == (1, [])


@pytest.mark.parametrize(
    ("columns", "one", "other"),
    [
        ("Teacher,Students", "ann,30", "bob,30"),
        ("Teacher,On call", "ann,yes", "bob,yes"),
        ("Teacher,Faculty", "ann,Law", "bob,Law"),
        ("Teacher,Class,Group", "ann,7a,1", "bob,7a,2"),
        ("Room,Building", "101,North", "101,South"),
        ("Room,Status", "101,confirmed", "101,Cancelled"),
    ],
)
def test_a_column_that_only_looks_like_a_booking_makes_no_clash(columns, one, other):
    rows = f"a,2027-01-04 10:00,60,{one}\nb,2027-01-04 10:00,60,{other}\n"
    assert not clashes(f"Subject,Start,Minutes,{columns}\n{rows}")


def test_a_column_that_is_not_checked_is_named_and_can_be_added():
    text = "name,start,minutes,room,Beamer\na,2027-01-04 10:00,60,1,B\nb,2027-01-04 10:30,60,2,B\n"
    assert any("Beamer" in warning for warning in alone(text).warnings)
    assert len(clashes(text, column=["room=Beamer"])) == 1


def test_a_school_s_week_needs_neither_dates_nor_pm():
    rows = ["Mon,11:30-12:30,art,7a", "Mon,12:30-1:30,maths,7a", "Mon,1:00-2:00,music,7a"]
    [clash] = clashes("\n".join(["Day,Time,Subject,Class", *rows, "Tue,1:00-2:00,PE,7a"]))
    assert clash.startswith("maths overlaps music for 7a, 13:00 to 13:30 on Mon")


def test_weeks_with_no_dates_are_not_laid_over_each_other():
    with pytest.raises(InputError, match="several weeks"):
        alone("Week,Day,Time,Room\nA,Mon,09:00-10:00,1\nB,Mon,09:00-10:00,1\n")


@pytest.mark.parametrize("days", [("Day 1", "Day 2: labs"), ("Monday", "Tuesday - labs")])
def test_a_heading_dates_the_rows_below_it(days):
    rows = "".join(f"{day},,\n09:00-10:00,talk,hall\n" for day in days)
    assert not clashes(f"Time,Title,Room\n{rows}")


def test_a_night_shift_runs_into_the_next_day():
    rows = "night,2027-01-04,22:00,6:00,ann\nearly,2027-01-05,5:30,13:30,ann\n"
    [clash] = clashes(f"Shift,Date,Start,End,Name\n{rows}")
    assert "05:30 to 06:00" in clash


def test_rows_with_no_time_are_counted_in_the_claim():
    claim = alone(sheet(("ann", "hall")) + "later,TBA,,,ann,hall\n").claim
    assert "rows with no time are left out (line 3)" in claim


def test_a_row_with_no_end_needs_a_duration():
    text = "name,start,room\na,2027-01-04 10:00,hall\nb,2027-01-04 10:30,hall\n"
    with pytest.raises(InputError, match=r"line 2: .*--duration"):
        alone(text)
    assert (len(clashes(text, duration="45m")), clashes(text, duration="30m")) == (1, [])


def test_rows_that_may_be_one_meeting_clash_until_they_are_merged():
    text = sheet(("ann", "hall"), ("bob", "hall")).replace("talk 1", "talk 0")
    result = alone(text)
    assert result.claim.startswith("talk 0 (line 2) overlaps talk 0 (line 3)")
    assert any("--merge-rows" in warning for warning in result.warnings)
    assert not clashes(text, merge_rows=True)


def test_a_series_clashes_where_it_meets_an_event(calendar):
    weekly = event("class", "0104T1000", "UID:a", "RRULE:FREQ=WEEKLY", "LOCATION:hall")
    exam = event("exam", "0405T1030", "LOCATION:Hall")
    [clash] = clashes(calendar(weekly, exam))
    assert "10:30 to 11:00 on Mon 2027-04-05" in clash
    assert not clashes(calendar(weekly, exam), start="2027-01-01", to="2027-04-04")
    moved = event("class", "0405T0900", "UID:a", "RECURRENCE-ID:20270405T080000Z", "LOCATION:hall")
    assert not clashes(calendar(weekly, moved, exam))


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        ('ATTENDEE;CN="Ann":invalid:nomail', 'ATTENDEE;CN="Bob":invalid:nomail', 0),
        ('ATTENDEE;CN="Ann":invalid:nomail', 'ATTENDEE;CN="Ann":invalid:nomail', 1),
        ("ATTENDEE;CN=Ann:mailto:a@x.org", "ATTENDEE:MAILTO:A@x.org", 1),
        ("ATTENDEE;CN=Ann:mailto:a@x.org", "ATTENDEE;CN=Ann:mailto:b@x.org", 0),
        ("ATTENDEE:mailto:a@x.org", "ATTENDEE;PARTSTAT=DECLINED:mailto:a@x.org", 0),
        ("ORGANIZER:mailto:info@x.org", "ORGANIZER:mailto:info@x.org", 0),
    ],
)
def test_who_an_attendee_is(calendar, one, other, count):
    events = (
        event("a", "0104T1000", one, "LOCATION:1"),
        event("b", "0104T1000", other, "LOCATION:2"),
    )
    assert len(clashes(calendar(*events))) == count


def test_pretalx_puts_its_speakers_after_the_title(calendar):
    titles = ["Up - and away - Ann Lee\\, Bo Ray", "Down - Bo Ray"]
    events = [event(t, "0104T1000", f"UID:pretalx-x-{n}@x.org") for n, t in enumerate(titles)]
    [clash] = clashes(calendar(*events))
    assert "Up - and away" in clash and "for Bo Ray" in clash


def test_one_person_s_calendar_is_checked_for_its_owner(calendar):
    free = event("reminder", "0104T1000", "TRANSP:TRANSPARENT")
    path = calendar(event("a", "0104T1000"), event("b", "0104T1030"), free)
    with pytest.raises(InputError, match="--owner"):
        alone(path)
    assert len(clashes(path, owner="me")) == 1


@pytest.mark.parametrize("flaw", ["EXRULE:FREQ=DAILY", "EXDATE;TZID=Nowhere:20270104T100000"])
def test_an_event_that_cannot_be_placed_is_refused(calendar, flaw):
    with pytest.raises(InputError, match="line 3"):
        alone(calendar(event("a", "0104T1000", "LOCATION:hall", flaw)))


def test_a_line_that_is_folded_inside_a_character_keeps_its_name(calendar):
    path = calendar(
        event("a", "0104T1000", "LOCATION:Café"), event("b", "0104T1000", "LOCATION:Café")
    )
    path.write_bytes(path.read_bytes().replace(b"\xc3\xa9", b"\xc3\r\n \xa9", 1))
    assert len(clashes(path)) == 1


ROW = st.tuples(
    st.integers(8, 13), st.integers(1, 3), st.sets(st.sampled_from("abc")), st.sampled_from("12")
)


@pytest.mark.slow
@settings(max_examples=40)
@given(st.lists(ROW, min_size=1, max_size=5))
def test_the_verdict_is_that_of_comparing_every_pair(rows):
    lines = [
        f"t{n},4 Jan 2027,{start}:00,{start + hours}:00,{';'.join(sorted(who))},{room}\n"
        for n, (start, hours, who, room) in enumerate(rows)
    ]
    expected = any(
        a[0] < b[0] + b[1] and b[0] < a[0] + a[1] and (a[2] & b[2] or a[3] == b[3])
        for a, b in combinations(rows, 2)
    )
    assert alone(HEADER + "".join(lines)).outcome == ("refuted" if expected else "solved")


@pytest.mark.parametrize("other", ["Hall.", "ｈａｌｌ", " HALL "])  # noqa: RUF001
def test_a_room_is_one_however_it_is_typed(other):
    assert len(clashes(sheet(("ann", "hall"), ("bob", other)))) == 1


def courses(*rows, dates=""):
    lines = (
        f'course {n},"{cells}",9:00 AM,9:50 AM,205{more}\n' for n, (cells, more) in enumerate(rows)
    )
    return f"Title,Days,Start,End,Room{dates}\n" + "".join(lines)


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ("MWF", "TR", []),
        ("MWF", "W", ["Wed"]),
        ("TTh", "TuTh", ["Tue", "Thu"]),
        ("T", "TH", []),
        ("M W F", "Mon/Fri", ["Mon", "Fri"]),
        ("Mon - Wed", "Wednesday and Thursday", ["Wed"]),
        ("Sat-Mon", "M-F", ["Mon"]),
        ("SaSu", "U", ["Sun"]),
    ],
)
def test_a_course_meets_on_each_of_its_weekdays(one, other, shared):
    found = clashes(courses((one, ""), (other, "")))
    assert sorted(re.search(r" on (\w+) 2024", line)[1] for line in found) == sorted(shared)


def test_letters_that_may_be_other_days_are_refused():
    with pytest.raises(InputError, match="line 2: cannot read 'MTWTF'"):
        alone(courses(("MTWTF", ""), ("M", "")))


def test_a_course_with_a_term_is_a_series_and_not_one_long_event():
    term, half = ",2027-01-11,2027-04-30", ",2027-04-26,2027-06-30"
    dates = ",Start Date,End Date"
    assert alone(courses(("MWF", term), ("TR", term), dates=dates)).outcome == "solved"
    assert alone(courses(("Mon", term), ("Tue", term), dates=dates)).outcome == "solved"
    [clash] = clashes(courses(("MWF", term), ("W", half), dates=dates))
    assert "Wed 2027-04-28" in clash


def test_weekdays_from_a_date_need_a_last_date():
    with pytest.raises(InputError, match="add a column `end date`"):
        alone(courses(("MWF", ",2027-01-11"), dates=",Date"))


def test_the_terminal_gives_the_clash_before_the_rows(cli, tmp_path):
    (tmp_path / "t.csv").write_text(sheet(("ann", "hall"), ("bob", "hall")))
    shown = cli("check", "schedule", "t.csv", cwd=tmp_path).stdout
    assert "talk 0 overlaps talk 1 in hall" in shown.splitlines()[2]


@pytest.mark.parametrize(("day", "found"), [("14", 1), ("13", 0)])
@pytest.mark.parametrize("time", ["08:00-09:00", "called off"])
def test_a_cancelled_row_still_dates_the_rows_below_it(day, found, time):
    rows = [
        "Date,Time,Course,Teacher,Status",
        "2027-09-13,11:00-12:00,Algebra,Kaur,",
        f"2027-09-14,{time},French,Roux,cancelled",
        ",09:00-10:00,German,Kaur,",
        f"2027-09-{day},09:30-10:30,History,Kaur,",
    ]
    assert len(clashes("\n".join(rows))) == found


@pytest.mark.parametrize(
    ("one", "other", "found"),
    [
        ("R101", "r 101", 1),
        ("R-101", "R. 101", 1),
        ("St. Ann 2a", "St Ann 2 A", 1),
        ("1.11", "11.1", 0),
        ("B 1 2", "B 12", 0),
    ],
)
def test_a_rooms_number_may_be_set_off_but_not_divided(one, other, found):
    assert len(clashes(sheet(("ann", one), ("bob", other)))) == found


def test_a_name_with_a_remark_is_someone_else_only_if_the_user_says_so():
    rows = sheet(("Bell", "hall"), ("Bell (cover)", "lab"))
    with pytest.raises(InputError, match="--as-written"):
        alone(rows)
    assert alone(rows, as_written=True).outcome == "solved"


def test_a_bare_one_oclock_is_the_night_only_beside_other_nights():
    rows = "Date,Time,Teacher\n2027-09-13,{},Kaur\n2027-09-13,1:00-2:00,Kaur\n"
    with pytest.raises(InputError, match="line 3: 1:00 may be before noon or after"):
        alone(rows.format("12:30-13:30"))
    assert len(clashes(rows.format("0:30-1:30"))) == 1


def test_a_written_timetable_can_be_replanned(tmp_path):
    (plan := tmp_path / "plan.csv").write_text(
        "name,start,end,zone,attendees,room\n"
        "one,2027-01-04 09:00,2027-01-04 10:30,UTC,ann,hall\n"
        "two,2027-01-04 14:00,2027-01-04 15:00,UTC,bob,lab\n"
    )
    result = solve(
        {
            "zone": "UTC",
            "window": {"from": "2027-01-04", "to": "2027-01-04"},
            "minimize": "moves",
            "people": {"ann": {"zone": "UTC", "hours": "12:00-13:30"}},
            "meetings": [{"file": str(plan), "column": "currently=start"}],
        }
    )
    assert (result.objective.value, result.objective.optimal) == (1, True)
    placed = [
        (e["start"][11:16], e["end"][11:16], e["attendees"]) for e in result.answer["meetings"]
    ]
    assert placed == [("12:00", "13:30", ["ann", "hall"]), ("14:00", "15:00", ["bob", "lab"])]
