def moving_sums(values, width):
    return [sum(values[at : at + width]) for at in range(len(values) - width)]
