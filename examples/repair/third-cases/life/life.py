def neighbours(live, x, y):
    return sum((x + dx, y + dy) in live for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy)


def lives_on(live, x, y):
    count = neighbours(live, x, y)
    return count == 3 or count == 2
