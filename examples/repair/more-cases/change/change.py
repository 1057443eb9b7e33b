def coins(amount, sizes):
    given = []
    for size in sorted(sizes):
        while amount >= size:
            amount -= size
            given.append(size)
    return given
