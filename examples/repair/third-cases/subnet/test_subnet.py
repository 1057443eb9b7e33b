from subnet import in_subnet, to_int


def test_1():
    assert to_int("0.0.1.2") == 258


def test_2():
    assert in_subnet("192.168.1.7", "192.168.1.0", 24)


def test_3():
    assert not in_subnet("10.0.0.1", "192.168.1.0", 24)
