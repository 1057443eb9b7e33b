def second_best(scores):
    ranked = sorted(scores)
    if len(ranked) < 2:
        return None
    return ranked[-2]
