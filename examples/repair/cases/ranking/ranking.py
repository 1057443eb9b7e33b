def top(scores, count):
    ordered = sorted(scores, key=scores.get)
    return ordered[:count]
