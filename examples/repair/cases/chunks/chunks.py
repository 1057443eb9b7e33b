def chunked(items, size):
    return [items[start : start + size] for start in range(0, len(items) - 1, size)]
