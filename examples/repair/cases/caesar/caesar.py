def shift(text, key):
    letters = []
    for letter in text:
        if letter.islower():
            letter = chr((ord(letter) - ord("a") + key) % 26 - ord("a"))
        letters.append(letter)
    return "".join(letters)
