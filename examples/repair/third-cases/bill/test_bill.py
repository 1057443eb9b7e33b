from bill import split_bill


def test_1():
    assert split_bill(1000, 3) == [334, 333, 333]
