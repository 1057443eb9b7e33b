from compass import heading


def test_1():
    assert heading(0) == "N"


def test_2():
    assert heading(90) == "E"


def test_3():
    assert heading(200) == "S"


def test_4():
    assert heading(350) == "N"
