def is_free(bookings, start, end):
    """Whether a room is free from start to end. Bookings may touch."""
    return not all(start < finish and begin < end for begin, finish in bookings)
