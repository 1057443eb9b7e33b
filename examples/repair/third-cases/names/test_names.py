from names import join_names


def test_1():
    assert join_names([]) == ""


def test_2():
    assert join_names(["Ann"]) == "Ann"


def test_3():
    assert join_names(["Ann", "Bo", "Cy"]) == "Ann, Bo and Cy"
