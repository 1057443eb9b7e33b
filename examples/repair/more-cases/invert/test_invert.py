from invert import by_value


def test_1():
    assert by_value({"a": 1, "b": 2, "c": 1}) == {1: ["a", "c"], 2: ["b"]}


def test_2():
    assert by_value({}) == {}
