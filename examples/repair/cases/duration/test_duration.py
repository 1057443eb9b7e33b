from duration import parse


def test_1():
    assert parse("2m 5s") == 125


def test_2():
    assert parse("1h") == 3600
