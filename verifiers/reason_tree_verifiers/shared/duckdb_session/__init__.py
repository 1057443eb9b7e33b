"""DuckDB in a process of its own, with a problem's tables loaded as the problem describes them."""


class Refused(Exception):
    """It is not one query that only reads the tables."""


class QueryFailed(Exception):
    """The query's own fault, such as a column that does not exist."""


class QueryUndecided(Exception):
    """No fault of the query's, such as a time limit."""

    def __init__(self, note: str, code: str = "query_undecided") -> None:
        super().__init__(note, code)
        self.note, self.code = note, code

    def __str__(self) -> str:
        return self.note


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
