class Recent:
    def __init__(self, size):
        self.size = size
        self.names = []

    def visit(self, name):
        if name in self.names:
            self.names.remove(name)
        self.names.append(name)
        if len(self.names) > self.size:
            self.names.pop()
        return self.names
