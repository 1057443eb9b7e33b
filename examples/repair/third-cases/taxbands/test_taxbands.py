from taxbands import tax


def test_1():
    assert tax(0) == 0


def test_2():
    assert tax(10_000) == 0


def test_3():
    assert tax(25_000) == 3000


def test_4():
    assert tax(60_000) == 14_000
