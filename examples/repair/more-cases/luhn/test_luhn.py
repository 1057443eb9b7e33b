from luhn import is_valid


def test_1():
    assert is_valid("79927398713")


def test_2():
    assert not is_valid("79927398710")


def test_3():
    assert is_valid("18")


def test_4():
    assert is_valid("59")
