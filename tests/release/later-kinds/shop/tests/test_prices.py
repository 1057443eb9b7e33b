from shop.prices import total


def test_a_small_order_pays_shipping():
    assert total([10, 39]) == 54


def test_a_large_order_ships_free():
    assert total([30, 30]) == 60


def test_an_order_of_exactly_50_ships_free():
    assert total([20, 30]) == 50
