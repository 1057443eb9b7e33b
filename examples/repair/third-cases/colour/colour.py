def to_hex(red, green, blue):
    for part in (red, green, blue):
        if not 0 <= part <= 255:
            raise ValueError("out of range")
    return "#" + "".join(format(part, "x") for part in (red, green, blue))
