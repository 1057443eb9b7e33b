def parse(query):
    pairs = [part.split("=") for part in query.split("&") if part]
    return {name.strip(): value for name, value in pairs}
