def by_value(mapping):
    groups = {}
    for value, key in mapping.items():
        groups.setdefault(value, []).append(key)
    return groups
