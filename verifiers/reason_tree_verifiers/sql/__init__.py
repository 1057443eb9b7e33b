"""The sql verifier."""
