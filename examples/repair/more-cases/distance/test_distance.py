from distance import manhattan


def test_1():
    assert manhattan((0, 0), (3, 4)) == 7


def test_2():
    assert manhattan((1, 1), (1, 1)) == 0
