"""`new`: write a domain's package from the template beside this file."""

import re
import shutil
from pathlib import Path
from string import Template

from reason_tree.contract import InputError
from reason_tree.contract.writing import writing
from reason_tree.trust.plugins import domain_names
from reason_tree.version import VERSION

MAX_NAME = 30

_TEMPLATE = Path(__file__).parent / "template"


def write_package(name: str, folder: Path) -> list[Path]:
    """Write every file or none, and list them."""
    if len(name) > MAX_NAME or not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise InputError(
            f"{name!r} cannot name a domain. Use up to {MAX_NAME} lower-case letters, digits and "
            "hyphens, starting with a letter, such as water-jugs",
            field="name",
        )
    if name in domain_names():
        raise InputError(f"a domain called {name} is installed; choose another name", field="name")
    if folder.exists():
        raise InputError(f"{folder} exists already; move it, or choose another name", field="name")
    # With the suffix, no name can be a keyword or hide another module.
    package = f"{name.replace('-', '_')}_domain"
    written = []
    with writing(folder):
        folder.mkdir()
        try:
            for source in sorted(_TEMPLATE.rglob("*.in")):
                parts = source.relative_to(_TEMPLATE).with_suffix("").parts
                path = folder.joinpath(*(package if part == "package" else part for part in parts))
                text = Template(source.read_text("utf-8"))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(
                    text.substitute(name=name, package=package, version=VERSION), "utf-8"
                )
                written.append(path)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    return written
