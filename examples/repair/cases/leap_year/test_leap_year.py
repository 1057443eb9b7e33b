from leap_year import is_leap


def test_1():
    assert is_leap(2024)


def test_2():
    assert not is_leap(1900)


def test_3():
    assert is_leap(2000)


def test_4():
    assert is_leap(1600)


def test_5():
    assert not is_leap(2023)
