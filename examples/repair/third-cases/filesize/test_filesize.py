from filesize import pretty_size


def test_1():
    assert pretty_size(0) == "0 B"


def test_2():
    assert pretty_size(1023) == "1023 B"


def test_3():
    assert pretty_size(1024) == "1 KiB"


def test_4():
    assert pretty_size(1536) == "1.5 KiB"


def test_5():
    assert pretty_size(5 * 1024**3) == "5 GiB"
