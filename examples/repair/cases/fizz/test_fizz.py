from fizz import say


def test_1():
    assert say(3) == "Fizz"


def test_2():
    assert say(10) == "Buzz"


def test_3():
    assert say(15) == "FizzBuzz"


def test_4():
    assert say(7) == "7"
