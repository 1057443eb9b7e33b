import pytest
from colour import to_hex


def test_1():
    assert to_hex(255, 255, 255) == "#ffffff"


def test_2():
    assert to_hex(255, 0, 128) == "#ff0080"


def test_3():
    with pytest.raises(ValueError):
        to_hex(256, 0, 0)
