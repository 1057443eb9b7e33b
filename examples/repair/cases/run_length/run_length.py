def encode(text):
    runs = []
    current, count = text[0], 0
    for letter in text:
        if letter != current:
            runs.append((current, count))
            current = letter
        count += 1
    runs.append((current, count))
    return runs
