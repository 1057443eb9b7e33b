from triangle import kind


def test_1():
    assert kind(2, 2, 2) == "equilateral"


def test_2():
    assert kind(2, 2, 3) == "isosceles"


def test_3():
    assert kind(3, 4, 5) == "scalene"
