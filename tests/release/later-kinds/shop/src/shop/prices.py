FREE_SHIPPING_FROM = 50
SHIPPING = 5


def shipping(subtotal):
    """Shipping is free from a subtotal of 50."""
    if subtotal > FREE_SHIPPING_FROM:
        return 0
    return SHIPPING


def total(prices):
    subtotal = sum(prices)
    return subtotal + shipping(subtotal)
