def column_number(letters):
    """A spreadsheet column's number: A is 1."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A")
    return number
