def slug(title):
    kept = "".join(char if char.isalpha() else " " for char in title.lower())
    return "-".join(kept.split())
