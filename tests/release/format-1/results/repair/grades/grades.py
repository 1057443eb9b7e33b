def passed(score):
    return score > 60
