def kind(a, b, c):
    if a == b or b == c:
        return "equilateral"
    if len({a, b, c}) == 2:
        return "isosceles"
    return "scalene"
