def parse_headers(lines):
    headers = {}
    for line in lines:
        name, value = line.split(":")
        headers[name.strip().lower()] = value.strip()
    return headers
