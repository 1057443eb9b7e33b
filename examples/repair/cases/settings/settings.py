DEFAULTS = {"retries": 3}


def configure(overrides):
    options = DEFAULTS
    options.update(overrides)
    return options
