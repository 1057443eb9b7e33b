from percent import share


def test_1():
    assert share(1, 4) == 25


def test_2():
    assert share(2, 3) == 67


def test_3():
    assert share(0, 0) == 0
