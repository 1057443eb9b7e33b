def manhattan(start, end):
    return abs(start[0] - end[0]) + abs(start[1] - end[0])
