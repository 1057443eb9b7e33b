class Jobs:
    def __init__(self):
        self.waiting = []

    def submit(self, job):
        self.waiting.append(job)

    def take(self):
        return self.waiting.pop() if self.waiting else None
