from chunks import chunked


def test_1():
    assert chunked([1, 2, 3, 4], 2) == [[1, 2], [3, 4]]


def test_2():
    assert chunked([1, 2, 3], 2) == [[1, 2], [3]]
