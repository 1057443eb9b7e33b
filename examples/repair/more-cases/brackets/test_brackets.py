from brackets import balanced


def test_1():
    assert balanced("(a)(b)")


def test_2():
    assert not balanced(")(")


def test_3():
    assert not balanced("((a)")
