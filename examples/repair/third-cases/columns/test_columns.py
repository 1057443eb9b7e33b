from columns import column_number


def test_1():
    assert column_number("A") == 1


def test_2():
    assert column_number("z") == 26
