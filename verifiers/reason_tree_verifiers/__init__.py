"""Each built-in domain's problem, certificate and check. Nothing here imports search code."""
