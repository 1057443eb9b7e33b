from initials import initials


def test_1():
    assert initials("Ada Lovelace") == "AL"


def test_2():
    assert initials("grace brewster hopper") == "GBH"
