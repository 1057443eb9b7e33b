from undo import Editor


def test_1():
    e = Editor()
    e.write("a")
    e.write("b")
    e.undo()
    assert e.text == "a"


def test_2():
    e = Editor()
    e.write("a")
    e.undo()
    e.redo()
    assert e.text == "a"


def test_3():
    e = Editor()
    e.write("a")
    e.undo()
    e.write("b")
    e.redo()
    assert e.text == "b"
