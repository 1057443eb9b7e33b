from playlist import with_track


def test_1():
    assert with_track(["a", "b"], "c") == ["c", "a", "b"]


def test_2():
    old = ["a", "b", "c"]
    new = with_track(old, "c")
    assert (old, new) == (["a", "b", "c"], ["c", "a", "b"])
