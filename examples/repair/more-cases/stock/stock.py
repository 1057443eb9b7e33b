class Stock:
    def __init__(self):
        self.counts = {}

    def add(self, item, number):
        self.counts[item] = self.counts.get(item, 0) + number

    def remove(self, item, number):
        if self.counts.get(item, 0) <= number:
            raise ValueError("not enough")
        self.counts[item] -= number
        return self.counts[item]
