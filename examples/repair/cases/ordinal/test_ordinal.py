from ordinal import ordinal


def test_1():
    assert ordinal(1) == "1st"


def test_2():
    assert ordinal(22) == "22nd"


def test_3():
    assert ordinal(11) == "11th"


def test_4():
    assert ordinal(113) == "113th"
