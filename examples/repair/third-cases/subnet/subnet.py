def to_int(address):
    value = 0
    for part in address.split("."):
        value = value << 8 | int(part)
    return value


def in_subnet(address, network, prefix):
    shift = 32 + prefix
    return to_int(address) >> shift == to_int(network) >> shift
