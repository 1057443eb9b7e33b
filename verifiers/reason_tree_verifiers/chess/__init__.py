"""The chess verifier."""
