"""Values of a type, as an annotation or a docstring writes it."""

import re

SAMPLES = {
    "int": ["3", "12"],
    "float": ["2.5"],
    "bool": ["True", "False"],
    "str": ["'ab c'"],
    "bytes": ["b'ab c'"],
    "bytearray": ["bytearray(b'ab')"],
    "None": ["None"],
    "Optional": ["None"],
    "Decimal": ["Decimal('2.5')"],
    "Fraction": ["Fraction(5, 2)"],
    "Path": ["Path('a/b')"],
    "date": ["date(2020, 2, 29)"],
    "datetime": ["datetime(2020, 2, 29, 12, 30)"],
    "timedelta": ["timedelta(2, 90)"],
}
"""By the name of a type."""
_MODULES = {"Decimal": "decimal", "Fraction": "fractions", "Path": "pathlib"}
_MODULES |= dict.fromkeys(["date", "datetime", "timedelta"], "datetime")
SAMPLE_IMPORTS = {name: f"from {module} import {name}" for name, module in _MODULES.items()}
_CONTAINERS = dict.fromkeys(["list", "sequence", "iterable", "collection"], "[{0}, {1}, {0}]")
_CONTAINERS |= {"tuple": "({0}, {1})", "set": "{{{0}, {1}}}", "dict": "{{{0}: {1}}}"}
_CONTAINERS |= {"mapping": _CONTAINERS["dict"]}


def samples_of(annotation: str) -> list[str]:
    """Values of a type, as it is written. Unknown types give none."""
    found = []
    union = re.sub(r"^(?:\w+\.)?(?:Union|Optional)\[(.*)\]$", r"\1", annotation.strip())
    for outer, inner in re.findall(r"(\w+)(?![\w.])(?:\[(.*?)\](?!\]))?", union):
        if form := _CONTAINERS.get(outer.lower()):
            items = samples_of(inner) if inner else ["1", "2"]
            found += [form.format(items[0], items[-1])] if items else []
        elif not inner:
            found += SAMPLES.get(outer, [])
    return found + ["None"] * ("Optional[" in annotation)
