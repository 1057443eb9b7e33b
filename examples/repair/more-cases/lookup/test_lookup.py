from lookup import position


def test_1():
    assert position([1, 3, 5, 7, 9], 5) == 2


def test_2():
    assert position([1, 3, 5, 7, 9], 9) == 4


def test_3():
    assert position([1, 3, 5], 4) == -1
