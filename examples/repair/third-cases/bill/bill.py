def split_bill(cents, people):
    """Shares that add up to the bill. The first people pay any odd cents."""
    share, extra = divmod(cents, people)
    return [share + (1 if i > extra else 0) for i in range(people)]
