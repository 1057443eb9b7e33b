from polynomial import roots


def test_1():
    assert roots(1, -3, 2) == [1, 2]


def test_2():
    assert roots(1, 0, 1) == []


def test_3():
    assert roots(2, 0, -8) == [-2, 2]
