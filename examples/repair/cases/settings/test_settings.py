from settings import configure


def test_1():
    configure({"retries": 5})
    assert configure({}) == {"retries": 3}


def test_2():
    assert configure({"retries": 1}) == {"retries": 1}
