def transpose(rows):
    height, width = len(rows), len(rows[0])
    return [[rows[x][y] for y in range(height)] for x in range(width)]
