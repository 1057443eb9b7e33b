from passwords import is_strong


def test_1():
    assert is_strong("Tr0ubadour")


def test_2():
    assert not is_strong("Ab1")


def test_3():
    assert not is_strong("password")
