from backoff import delay


def test_1():
    assert delay(1) == 1


def test_2():
    assert delay(3) == 4
