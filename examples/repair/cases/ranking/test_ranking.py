from ranking import top


def test_1():
    assert top({"a": 1, "b": 3, "c": 2}, 2) == ["b", "c"]


def test_2():
    assert top({"a": 1}, 1) == ["a"]
