def share(part, whole):
    return round(100 * part / whole)
