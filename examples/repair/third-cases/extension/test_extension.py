from extension import extension


def test_1():
    assert extension("photo.JPG") == "jpg"


def test_2():
    assert extension("README") == ""


def test_3():
    assert extension(".bashrc") == ""


def test_4():
    assert extension("backup.tar.gz") == "gz"
