from runner_up import second_best


def test_1():
    assert second_best([3, 9, 5]) == 5


def test_2():
    assert second_best([4, 9, 9, 1]) == 4


def test_3():
    assert second_best([7]) is None
