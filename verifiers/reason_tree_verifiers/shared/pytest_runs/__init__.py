"""Run a project's tests under pytest, and report each one's outcome."""
