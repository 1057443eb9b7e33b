"""Write changes to a tree: all of them, or none.

As a program, it reads its work from standard input, and needs the standard library alone.
"""

import json
import marshal
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

_Changes = Mapping[str, tuple[bytes | None, bytes | None, bool, bool]]


def write(root: Path, changes: _Changes) -> None:
    """What needs room on the disk comes first; then files are only renamed. Raises `OSError`."""
    with ExitStack() as drafts, ExitStack() as undo:
        steps = []
        for name, (old, new, was_executable, executable) in changes.items():
            was = mode = 0o644 if old is None else (root / name).stat().st_mode & 0o777
            if executable != was_executable:
                mode = mode | 0o111 if executable else mode & ~0o111
            steps.append((name, _draft(root, new, mode, drafts), _draft(root, old, was, drafts)))
        # Deletions come first, since a folder may take the place of a file.
        for name, draft, backup in sorted(steps, key=lambda step: step[1] is not None):
            undo.callback(_prune, root, name)
            _put(root, name, draft)
            undo.callback(_put, root, name, backup)
        undo.pop_all()


def _draft(folder: Path, content: bytes | None, mode: int, drafts: ExitStack) -> Path | None:
    if content is None:
        return None
    draft = folder / f".reason-tree-{os.urandom(8).hex()}"
    drafts.callback(draft.unlink, missing_ok=True)
    draft.write_bytes(content)
    draft.chmod(mode)
    return draft


def _put(root: Path, name: str, draft: Path | None) -> None:
    if draft is None:
        (root / name).unlink()
        _prune(root, name)
    else:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(root / name)


def _prune(root: Path, name: str) -> None:
    """Remove emptied folders, as git does: Python would import one as a package."""
    for folder in Path(name).parents[:-1]:
        with suppress(OSError):
            (root / folder).rmdir()


def write_apart(root: Path, changes: _Changes) -> None:
    """`write`, in a process of its own that finishes even if this one is interrupted or killed."""
    work = marshal.dumps((str(root), {name: tuple(each) for name, each in changes.items()}))
    command, pipe = [sys.executable, "-I", "-S", __file__], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as writer:
        said = writer.communicate(work)[0]
    if writer.returncode:
        raise OSError(*json.loads(said or '[0, "the writer was killed"]'))


if __name__ == "__main__":
    try:
        top, given = marshal.loads(sys.stdin.buffer.read())
        write(Path(top), given)
    except EOFError:
        pass  # The parent died before it had sent all the changes.
    except OSError as error:
        print(json.dumps([error.errno, error.strerror]))
        sys.exit(1)
