"""The schedule verifier."""
