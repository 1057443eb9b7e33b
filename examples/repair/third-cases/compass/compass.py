POINTS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"]


def heading(degrees):
    index = int((degrees + 22.5) // 45)
    return POINTS[index]
