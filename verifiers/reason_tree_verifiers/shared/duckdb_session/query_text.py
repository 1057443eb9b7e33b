"""What a query's words show, in DuckDB's dialect or SQLite's. No parser reads both."""

import re

_QUOTED = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_CLAUSES = re.compile(r"[()]|\border\s+by\b|\b(?:limit|offset|fetch)\b", re.IGNORECASE)


def bare(query: str) -> str:
    """The same length of text, with comments blanked, and strings and quoted names filled in."""
    return _QUOTED.sub(lambda each: (" " if each[0][0] in "-/" else "_") * len(each[0]), query)


def with_quotes(query: str, mark: str) -> str:
    """With every quoted name between this mark, which is a double quote or a backtick."""

    def requote(each: re.Match[str]) -> str:
        if (text := each[0])[0] not in '"`':
            return text
        return mark + text[1:-1].replace('""', '"').replace(mark, mark * 2) + mark

    return _QUOTED.sub(requote, query)


def sorts(query: str) -> bool:
    """Whether the query has an ORDER BY of its own, outside any subquery or window."""
    text = bare(query)
    while (outer := re.sub(r"\([^()]*\)", " ", text)) != text and re.search(r"\w", outer):
        text = outer
    return bool(re.search(r"\border\s+by\b", text, re.IGNORECASE))


def breaking_ties(query: str, keys: str, *, inner: bool) -> str:
    """With `keys` last in the query's ORDER BY and, if `inner`, before each subquery's LIMIT."""
    text, places = bare(query), []
    states = [""]  # For each open bracket: has it sorted, or reached its LIMIT?
    for found in _CLAUSES.finditer(text):
        if found[0] == "(":
            states.append("")
        elif found[0] == ")":
            states = states[:-1] or [""]
        elif found[0].lower().startswith("order"):
            states[-1] = "sorted"
        elif states[-1] != "limited" and (inner or len(states) == 1):
            places.append((found.start(), ", " if states[-1] else "ORDER BY "))
            states[-1] = "limited"
    if states == ["sorted"]:
        places.append((len(text.rstrip("; \t\r\n")), ", "))
    for place, lead in reversed(places):
        query = f"{query[:place]} {lead}{keys} {query[place:]}"
    return query
