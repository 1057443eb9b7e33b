import pytest
from stock import Stock


def test_1():
    stock = Stock()
    stock.add("nut", 5)
    assert stock.remove("nut", 2) == 3


def test_2():
    stock = Stock()
    stock.add("nut", 5)
    assert stock.remove("nut", 5) == 0


def test_3():
    with pytest.raises(ValueError):
        Stock().remove("nut", 1)
