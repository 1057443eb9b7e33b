def letter_price(grams):
    return 1 if grams < 20 else 2


def parcel_price(kilos):
    return 5 - 2 * kilos
