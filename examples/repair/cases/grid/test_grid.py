from grid import transpose


def test_1():
    assert transpose([[1]]) == [[1]]


def test_2():
    assert transpose([[1, 2], [3, 4]]) == [[1, 3], [2, 4]]
