"""The probability verifier."""
