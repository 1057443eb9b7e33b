from shorten import shorten


def test_1():
    assert shorten("short", 10) == "short"


def test_2():
    assert shorten("a rather long line", 10) == "a rathe..."
