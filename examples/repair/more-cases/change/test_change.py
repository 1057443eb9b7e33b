from change import coins


def test_1():
    assert coins(8, [1, 2, 5]) == [5, 2, 1]


def test_2():
    assert coins(0, [1, 2]) == []
