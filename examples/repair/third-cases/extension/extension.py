def extension(filename):
    stem, dot, suffix = filename.partition(".")
    return suffix.lower() if stem and dot else ""
