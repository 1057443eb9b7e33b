from versions import is_newer


def test_1():
    assert is_newer("1.3", "1.2")


def test_2():
    assert is_newer("1.10", "1.9")


def test_3():
    assert not is_newer("1.2", "2.0")
