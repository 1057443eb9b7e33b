from roman import from_roman


def test_1():
    assert from_roman("IV") == 4


def test_2():
    assert from_roman("III") == 3


def test_3():
    assert from_roman("XVI") == 16
