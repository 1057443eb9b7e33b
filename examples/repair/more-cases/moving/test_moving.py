from moving import moving_sums


def test_1():
    assert moving_sums([1, 2, 3, 4], 2) == [3, 5, 7]


def test_2():
    assert moving_sums([], 3) == []
