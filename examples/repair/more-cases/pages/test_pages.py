from pages import page_count


def test_1():
    assert page_count(25, 10) == 3


def test_2():
    assert page_count(20, 10) == 2


def test_3():
    assert page_count(1, 5) == 1
