def join_names(names):
    if not names:
        return ""
    return ", ".join(names[:-1]) + " and " + names[-1]
