"""The repair verifier."""
