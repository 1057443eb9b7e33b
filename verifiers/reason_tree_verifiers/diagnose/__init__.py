"""The diagnose verifier."""
