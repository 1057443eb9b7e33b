def balance(deposit, percent, years):
    return round(deposit * (1 + percent / 100**years), 2)
