from temperature import to_celsius


def test_1():
    assert to_celsius(212) == 100


def test_2():
    assert to_celsius(32) == 0
