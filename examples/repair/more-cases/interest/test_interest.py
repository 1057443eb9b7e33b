from interest import balance


def test_1():
    assert balance(100, 10, 1) == 110


def test_2():
    assert balance(100, 10, 2) == 121
