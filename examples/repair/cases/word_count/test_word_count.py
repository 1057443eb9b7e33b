from word_count import word_counts


def test_1():
    assert word_counts("a b a") == {"a": 2, "b": 1}


def test_2():
    assert word_counts("The the") == {"the": 2}
