def expected(rating, other):
    return 1 / (1 + 10 ** ((other - rating) / 400))


def after_win(winner, loser, k=32):
    gain = round(k * (1 - expected(winner, loser)))
    return winner + gain, winner - gain
