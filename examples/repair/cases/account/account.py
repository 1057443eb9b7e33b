class Account:
    def __init__(self, balance):
        self.balance = balance

    def transfer(self, other, amount):
        if amount > self.balance:
            return False
        self.balance -= amount
        self.balance += amount
        return True
