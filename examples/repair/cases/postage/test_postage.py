from postage import letter_price, parcel_price


def test_1():
    assert letter_price(20) == 1


def test_2():
    assert letter_price(21) == 2


def test_3():
    assert letter_price(5) == 1


def test_4():
    assert parcel_price(1) == 7


def test_5():
    assert parcel_price(4) == 13
