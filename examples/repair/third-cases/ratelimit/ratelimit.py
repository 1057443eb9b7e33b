class Limiter:
    """Allows `limit` calls in any `window` seconds."""

    def __init__(self, limit, window):
        self.limit = limit
        self.window = window
        self.calls = []

    def allow(self, now):
        self.calls = [t for t in self.calls if now - t < self.window]
        if len(self.calls) > self.limit:
            return False
        self.calls.append(now)
        return True
