from clock import add_minutes


def test_1():
    assert add_minutes(9, 30, 45) == (10, 15)


def test_2():
    assert add_minutes(23, 50, 20) == (0, 10)
