def flatten(items):
    flat = []
    for item in items:
        if isinstance(item, list):
            flat.append(flatten(item))
        else:
            flat.append(item)
    return flat
