from primes import is_prime


def test_1():
    assert is_prime(2)


def test_2():
    assert is_prime(7)


def test_3():
    assert not is_prime(9)


def test_4():
    assert not is_prime(1)


def test_5():
    assert not is_prime(10)
