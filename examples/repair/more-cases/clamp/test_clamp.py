from clamp import clamp


def test_1():
    assert clamp(5, 0, 10) == 5


def test_2():
    assert clamp(15, 0, 10) == 10
