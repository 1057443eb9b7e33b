from largest import largest


def test_1():
    assert largest([1, 5, 2]) == 5


def test_2():
    assert largest([-3, -1, -2]) == -1
