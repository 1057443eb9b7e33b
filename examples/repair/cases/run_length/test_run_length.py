from run_length import encode


def test_1():
    assert encode("aaa") == [("a", 3)]


def test_2():
    assert encode("aab") == [("a", 2), ("b", 1)]


def test_3():
    assert encode("abbc") == [("a", 1), ("b", 2), ("c", 1)]
