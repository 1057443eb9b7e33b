def is_newer(first, second):
    ours = first.split(".")
    theirs = second.split(".")
    return ours > theirs
