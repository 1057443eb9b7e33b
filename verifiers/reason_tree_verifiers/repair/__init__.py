"""The repair verifier: it runs a project's tests without a patch and with it."""
