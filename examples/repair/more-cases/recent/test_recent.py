from recent import Recent


def test_1():
    recent = Recent(2)
    recent.visit("a")
    recent.visit("b")
    assert recent.visit("c") == ["b", "c"]


def test_2():
    recent = Recent(2)
    recent.visit("a")
    recent.visit("b")
    assert recent.visit("a") == ["b", "a"]
