def add_minutes(hour, minute, more):
    total = hour * 60 + minute + more
    return total // 60, total % 60
