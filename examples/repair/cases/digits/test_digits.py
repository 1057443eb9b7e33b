from digits import digit_sum


def test_1():
    assert digit_sum(7) == 7


def test_2():
    assert digit_sum(123) == 6


def test_3():
    assert digit_sum(0) == 0
