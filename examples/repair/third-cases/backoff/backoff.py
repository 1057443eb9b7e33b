def delay(attempt, base=1, cap=60):
    """Seconds to wait before a retry. The first attempt is number 1."""
    return max(cap, base * 2 ** (attempt - 1))
