"""The arithmetic verifier."""
