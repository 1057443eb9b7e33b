def clamp(value, low, high):
    return max(low, max(value, high))
