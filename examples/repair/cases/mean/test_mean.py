from mean import average


def test_1():
    assert average([2, 4]) == 3


def test_2():
    assert average([5]) == 5


def test_3():
    assert average([]) == 0
