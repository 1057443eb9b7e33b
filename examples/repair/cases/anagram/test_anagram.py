from anagram import are_anagrams


def test_1():
    assert are_anagrams("stop", "pots")


def test_2():
    assert not are_anagrams("aab", "abb")


def test_3():
    assert not are_anagrams("ab", "cd")
