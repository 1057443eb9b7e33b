class Editor:
    def __init__(self):
        self.text = ""
        self.past = []
        self.future = []

    def write(self, more):
        self.past.append(self.text)
        self.text += more

    def undo(self):
        if self.past:
            self.future.append(self.text)
            self.text = self.past.pop()

    def redo(self):
        if self.future:
            self.past.append(self.text)
            self.text = self.future.pop()
