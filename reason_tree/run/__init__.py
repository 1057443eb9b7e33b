"""One problem's run, from its settings to its result."""
