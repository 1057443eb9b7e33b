def longest_streak(days):
    best = current = 0
    for active in days:
        if active:
            current += 1
            best = max(best, current)
    return best
