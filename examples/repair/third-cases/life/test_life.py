from life import lives_on


def test_1():
    assert not lives_on({(0, 0)}, 0, 0)


def test_2():
    assert lives_on({(0, 0), (1, 0), (2, 0)}, 1, 0)


def test_3():
    assert lives_on({(0, 0), (1, 0), (2, 0)}, 1, 1)


def test_4():
    assert not lives_on({(0, 0), (1, 0), (2, 0)}, 0, 1)
