"""The spellings that the verifier reads, and the arithmetic on them."""

import pytest

from reason_tree_adapters.inputs.times import read_duration, read_zone
from reason_tree_verifiers.shared.times import clock, notation
from reason_tree_verifiers.shared.times.clock import DAY, HOUR
from reason_tree_verifiers.shared.times.intervals import Intervals, weekly
from reason_tree_verifiers.shared.times.notation import instant, parse_hours


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("monday - friday 9:00 – 17:00", "Mon-Fri 09:00-17:00"),
        ("Weekdays 9am to 5pm", "Mon-Fri 09:00-17:00"),
        ("Mon, Tue: 9-17", "Mon-Tue 09:00-17:00"),
        ("Fri-Mon 22:00-06:00", "Fri,Sat,Sun,Mon 22:00-06:00"),
        ("Mon 09:00-12:00, 13:00-17:00;", "Mon 09:00-12:00; Mon 13:00-17:00"),
        ("09:00-24:00", "Mon-Sun 09:00-00:00"),
    ],
)
def test_days_as_typed(typed, clean):
    assert parse_hours(typed) == parse_hours(clean)


@pytest.mark.parametrize(
    ("typed", "opens", "closes"),
    [
        *(("9-5pm", 9, 17), ("5-5pm", 5, 17), ("01:00-5pm", 1, 17), ("1am-5pm", 1, 17)),
        *(("12am-12pm", 0, 12), ("1pm-17:00", 13, 17), ("10pm-06:00", 22, 30), ("9am-11", 9, 11)),
        *(("10pm-13:00", 22, 37), ("9am-5am", 9, 29), ("6-12", 6, 12), ("0-5", 0, 5)),
        *(("5-13", 5, 13), ("01:00-05:00", 1, 5), ("13-5", 13, 29), ("6:00-0:30", 6, 24.5)),
        *(("09:00-05:00", 9, 29), ("09:00-09:00", 9, 33), ("09:00-2:45", 9, 26.75)),
        *(("00:00-24:00", 0, 24), ("9.30-17.59", 9.5, 18 - 1 / 60)),
    ],
)
def test_a_range_as_typed(typed, opens, closes):
    assert parse_hours(f"Tue {typed}") == ((DAY + opens * HOUR, DAY + round(closes * HOUR)),)


@pytest.mark.parametrize(
    "typed",
    [
        *("9-5", "9:00-5:00", "09:00-5:00", "10:00-4:00", "9:00-1:00", "10-2", "8:00-8:00"),
        *(
            "12:30-12",
            "9:00-12:00, 1:00-5:00",
            "1-5pm",
            "7-9pm",
            "1pm-5",
            "4:59-5pm",
            "1pm-12:30",
            "5:30-9:00",
            "2-12:30",
            "9am-5:30",
            "9am-9",
        ),
    ],
)
def test_a_range_that_lacks_its_pm(typed):
    with pytest.raises(ValueError, match="the day or the night"):
        parse_hours(typed)


@pytest.mark.parametrize(
    "typed",
    [
        *("", "Mon", "T 09:00-17:00", "09:00-17:00 CET", "09:00-17:00 Mon", "0900-1700"),
        *("09:60-17:00", "09:00-24:01", "24:00-00:00", "0am-5pm", "9am-13pm"),
    ],
)
def test_hours_that_cannot_be_read(typed):
    with pytest.raises(ValueError, match="cannot read the hours"):
        parse_hours(typed)


@pytest.mark.parametrize("text", ["90m", "1h30m", "1h 30 min", "1.5 hours", "PT1H30M", "0d 90m"])
def test_durations_as_typed(text):
    assert read_duration(text) == "1h30m"


@pytest.mark.parametrize(
    "text", ["45", "P", "P1M", "1 30m", "1:30", "0.01h", "1000d1m", "9" * 400 + "m"]
)
def test_durations_that_cannot_be_read(text):
    with pytest.raises(ValueError, match=r"give a unit|whole number of minutes"):
        read_duration(text)


def test_durations_written_out():
    seconds = [0, 1, 3600, 5400, notation.parse_duration(read_duration("1000 days"))]
    assert [*map(clock.duration_text, seconds)] == ["0m", "1m", "1h", "1h30m", "24000h"]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("2027-03-08 9:00 utc", "2027-03-08T09:00:00Z"),
        ("20270308T090000.000Z", "2027-03-08T09:00:00Z"),
        ("2027-03-08T24:00", "2027-03-08T23:00:00Z"),
        ("2027-03-08T07:00-08:00", "2027-03-08T15:00:00Z"),
        ("2027-03-08T10:00-10:00", "2027-03-08T20:00:00Z"),
        ("2027-03-08T09:00:00-10:00", "2027-03-08T19:00:00Z"),
        ("2027-03-08T09:00+10:00", "2027-03-07T23:00:00Z"),
        ("2027-03-08", "2027-03-08T23:00:00Z"),
        ("1971-01-01T00:00Z", "1971-01-01T00:00:00Z"),
        ("2399-12-31T00:00Z", "2399-12-31T00:00:00Z"),
    ],
)
def test_a_closing_time_as_typed(typed, clean):
    assert clock.stamp(instant(typed, clock.zone("Europe/Berlin"), closing=True)) == clean


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("2027-W10", "cannot read"),
        ("2027-03-08+01:00", "cannot read"),
        ("2027-03-08T24:30", "cannot read"),
        ("2027-03-08T14.30", "cannot read"),
        ("2027-03-08 09:00-10:00", "looks like a range"),
        ("1970-12-31", "in the years"),
        ("2400-01-01", "in the years"),
        ("2027-10-31T02:30", "repeats or skips"),
    ],
)
def test_a_time_that_could_be_misread(typed, message):
    with pytest.raises(ValueError, match=message):
        instant(typed, clock.zone("Europe/Berlin"))


def test_what_is_a_date():
    assert [*map(notation.is_date, [" 2027-03-08", "2027-03-08T9"])] == [True, False]


def test_a_day_whose_midnight_is_skipped():
    assert clock.stamp(instant("2027-09-05", clock.zone("America/Santiago")))[11:16] == "04:00"


@pytest.mark.parametrize(
    ("typed", "end"),
    [
        ("2027-03-08", "2027-03-08"),
        ("2027-03-08 / 2027-03-10", "2027-03-10"),
        ("2027-03-08T08:00/9:30", "2027-03-08T09:30"),
        ("2027-03-08T08:00+01:00/24:00", "2027-03-09T00:00+01:00"),
        ("2027-03-08T08:00+01:00/09:00Z", "2027-03-08T09:00Z"),
    ],
)
def test_the_end_of_a_busy_time(typed, end):
    assert notation.parse_period(typed)[1] == end


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("2027-03-08T08:00", "has no end"),
        ("2027-03-08/", "cannot read"),
        ("2027-03-08T08:00/09:00Z", "at both ends"),
        ("2027-03-08T08:00/08:00", "must end after"),
    ],
)
def test_a_busy_time_that_cannot_be_read(typed, message):
    with pytest.raises(ValueError, match=message):
        notation.parse_period(typed)


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("Rome", "'Europe/Rome'"),
        ("Factory", "such as"),
        ("MSTT", "Name a city"),
        ("EST5", "EST5EDT"),
    ],
)
def test_a_zone_that_is_not_known(typed, hint):
    with pytest.raises(ValueError, match=hint):
        read_zone(typed)


def test_spans_written_out():
    start = instant("2027-03-08T23:30:05Z")
    assert clock.span_text(start, start + 55) == "Mon 2027-03-08 23:30:05-23:31 UTC"
    assert clock.span_text(start - 5, start + DAY - 5, "Japan") == (
        "Tue 2027-03-09 08:30 to Wed 2027-03-10 08:30 Japan"
    )


def test_spans_merge_and_stretch():
    spans = Intervals([(10, 20), (12, 14), (20, 30), (40, 40), (60, 70), (90, 95)])
    assert list(spans) == [(10, 30), (60, 70), (90, 95)]
    wanted = [(0, 5), (15, 25), (25, 62), (32, 35), (50, 58), (72, 75), (96, 99)]
    assert [spans.stretch(*each) for each in wanted] == [10, 0, 30, 5, 10, 5, 4]


@pytest.mark.parametrize(
    ("hours", "zone", "expected"),
    [
        (
            "Sun 01:30-02:30",
            "Europe/Berlin",
            ["10-30T23:30", "10-31T00:30", "10-31T01:00", "10-31T01:30"],
        ),
        ("Sun 22:00-06:00", -12 * HOUR, ["10-25T12:00", "10-25T18:00"]),
        ("Mon 00:00-01:00", 14 * HOUR, ["10-31T10:00", "10-31T11:00"]),
    ],
)
def test_weekly_hours_follow_the_wall_clock(hours, zone, expected):
    window = instant("2027-10-25T12:00Z"), instant("2027-10-31T12:00Z")
    found = weekly(hours, zone, window).within(*window)
    assert [clock.stamp(edge)[5:16] for span in found for edge in span] == expected


@pytest.mark.parametrize("zone", [0, "UTC"])
def test_hours_are_known_a_week_either_side(zone):
    noon = instant("2027-01-06T12:00Z")
    hours = weekly("Wed 12:00-13:00", zone, (noon, noon + HOUR))
    assert hours.overlap(noon - 7 * DAY, noon + 8 * DAY) == 3 * HOUR
    assert (
        weekly("Wed 12:00-13:00", zone, (noon - HOUR, noon - HOUR)).overlap(noon, noon + 8 * DAY)
        == 2 * HOUR
    )


def test_an_overnight_range_runs_through_a_clock_change_on_a_monday():
    # Iran's clocks went forward as Monday 22 March 2021 began.
    window = instant("2021-03-21T00:00Z"), instant("2021-03-23T00:00Z")
    assert weekly("Sun 22:00-06:00", "Asia/Tehran", window).overlap(*window) == 7 * HOUR


def test_a_duration_that_has_been_read_stays_as_it_is():
    assert notation.parse_duration(notation.parse_duration("1h30m")) == 5400
