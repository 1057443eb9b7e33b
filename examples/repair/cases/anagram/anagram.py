def are_anagrams(first, second):
    return set(first) == set(second)
