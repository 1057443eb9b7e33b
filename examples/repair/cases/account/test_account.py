from account import Account


def test_1():
    a, b = Account(10), Account(0)
    a.transfer(b, 4)
    assert (a.balance, b.balance) == (6, 4)


def test_2():
    assert not Account(1).transfer(Account(0), 2)
