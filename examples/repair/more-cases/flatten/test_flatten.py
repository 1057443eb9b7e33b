from flatten import flatten


def test_1():
    assert flatten([1, 2]) == [1, 2]


def test_2():
    assert flatten([1, [2, 3], 4]) == [1, 2, 3, 4]
