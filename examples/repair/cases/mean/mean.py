def average(scores):
    total = sum(scores)
    return total / len(scores)
