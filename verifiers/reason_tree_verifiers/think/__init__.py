"""The think verifier."""
