from overlap import is_free


def test_1():
    assert is_free([(9, 10)], 10, 11)


def test_2():
    assert not is_free([(9, 11)], 10, 12)


def test_3():
    assert not is_free([(9, 10), (13, 15)], 14, 16)
