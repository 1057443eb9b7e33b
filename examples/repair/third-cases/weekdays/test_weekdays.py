from datetime import date

from weekdays import add_working_days


def test_1():
    assert add_working_days(date(2024, 3, 4), 2) == date(2024, 3, 6)


def test_2():
    assert add_working_days(date(2024, 3, 8), 1) == date(2024, 3, 11)
