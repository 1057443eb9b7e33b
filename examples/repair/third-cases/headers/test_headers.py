from headers import parse_headers


def test_1():
    assert parse_headers(["Accept: text/html"]) == {"accept": "text/html"}


def test_2():
    assert parse_headers([]) == {}


def test_3():
    assert parse_headers(["Host: example.org:8080"]) == {"host": "example.org:8080"}
