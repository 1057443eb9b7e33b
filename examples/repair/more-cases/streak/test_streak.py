from streak import longest_streak


def test_1():
    assert longest_streak([1, 1, 0, 1]) == 2


def test_2():
    assert longest_streak([0, 0]) == 0


def test_3():
    assert longest_streak([1, 0, 1, 1, 1]) == 3
