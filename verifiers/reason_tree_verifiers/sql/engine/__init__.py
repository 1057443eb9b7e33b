"""The process that holds DuckDB. A query that runs too long or grows too large ends only this."""


class BadInput(Exception):
    """A table or an invariant that cannot be used. The message names the cause and the fix."""

    code = "bad_input"


class TooLarge(BadInput):
    code = "too_large"
