def pretty_size(count):
    for unit in ("B", "KiB", "MiB"):
        if count <= 1024:
            return f"{count:g} {unit}"
        count /= 1024
    return f"{count:g} GiB"
