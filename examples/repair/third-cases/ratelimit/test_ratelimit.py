from ratelimit import Limiter


def test_1():
    limiter = Limiter(2, 10)
    assert [limiter.allow(t) for t in (0, 1, 2)] == [True, True, False]


def test_2():
    limiter = Limiter(1, 10)
    assert [limiter.allow(t) for t in (0, 30)] == [True, True]
