from overtime import weekly_pay


def test_1():
    assert weekly_pay(30, 10) == 300


def test_2():
    assert weekly_pay(40, 20) == 800


def test_3():
    assert weekly_pay(44, 10) == 460
