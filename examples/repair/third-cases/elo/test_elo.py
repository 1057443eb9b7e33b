from elo import after_win, expected


def test_1():
    assert expected(1500, 1500) == 0.5


def test_2():
    assert after_win(1500, 1500) == (1516, 1484)


def test_3():
    assert after_win(1800, 1400) == (1803, 1397)
