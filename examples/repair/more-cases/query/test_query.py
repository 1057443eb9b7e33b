from query import parse


def test_1():
    assert parse("a=1&b=2") == {"a": "1", "b": "2"}


def test_2():
    assert parse("next=x=y") == {"next": "x=y"}


def test_3():
    assert parse("") == {}
