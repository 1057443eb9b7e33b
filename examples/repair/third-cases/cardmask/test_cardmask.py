from cardmask import mask


def test_1():
    assert mask("4111 1111 1111 1234") == "************1234"
