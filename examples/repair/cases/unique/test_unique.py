from unique import without_repeats


def test_1():
    assert without_repeats([1, 2]) == [1, 2]


def test_2():
    assert without_repeats([3, 1, 3, 2, 1]) == [3, 1, 2]
