from intervals import merge


def test_1():
    assert merge([(1, 3), (2, 5)]) == [[1, 5]]


def test_2():
    assert merge([(1, 9), (2, 4)]) == [[1, 9]]


def test_3():
    assert merge([(5, 6), (1, 2)]) == [[1, 2], [5, 6]]
