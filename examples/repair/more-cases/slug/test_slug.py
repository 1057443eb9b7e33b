from slug import slug


def test_1():
    assert slug("Hello, World!") == "hello-world"


def test_2():
    assert slug("Top 10 tips") == "top-10-tips"
