from bowling import score


def test_1():
    assert score([0] * 20) == 0


def test_2():
    assert score([1] * 20) == 20


def test_3():
    assert score([5, 5, 3] + [0] * 17) == 16


def test_4():
    assert score([10, 3, 4] + [0] * 16) == 24


def test_5():
    assert score([10] * 12) == 300
