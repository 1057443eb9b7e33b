"""Try a separate package without installing it, and the commands that its page shows."""

import os
import re
import shlex
import tomllib


def expose(project, source, scratch):
    """The environment in which `project` counts as installed, with its code under `source`."""
    settings = tomllib.loads((project / "pyproject.toml").read_text())["project"]
    info = scratch / f"{settings['name'].replace('-', '_')}-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {settings['name']}\nVersion: 0\n")
    (info / "entry_points.txt").write_text(
        "".join(
            f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in entries.items())
            for group, entries in settings["entry-points"].items()
        )
    )
    return {"PYTHONPATH": os.pathsep.join([str(scratch), str(source)])}


def console_steps(page):
    """Each `$ command` in a page's console blocks, with the lines of output shown for it."""
    blocks = re.findall(r"```console\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    for step in re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        yield shlex.split(command), shown


def assert_shows(done, lines):
    assert done.returncode in (0, 1), done.stderr
    printed = " ".join(done.stdout.split())
    for line in lines:
        assert " ".join(line.split()) in printed
