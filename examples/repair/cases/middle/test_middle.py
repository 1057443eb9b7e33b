from middle import median


def test_1():
    assert median([3, 1, 2]) == 2


def test_2():
    assert median([4, 1, 3, 2]) == 2.5


def test_3():
    assert median([10, 20]) == 15
