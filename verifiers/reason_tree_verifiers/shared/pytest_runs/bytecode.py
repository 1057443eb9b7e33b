"""Compile a large project's unchanged modules once, for all the copies that follow.

None of the project's code runs where the bytecode is made, and each copy gets files of its own.
Python checks each against a hash of its source, so none can be stale.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from reason_tree_verifiers.shared.sandbox import Sandbox

COMPILER = str(Path(__file__).with_name("compiler.py"))
MIN_BYTES = 500_000
"""Less source than this compiles in about the time that it takes to start the compiler."""
SECONDS = 300


@dataclass
class Bytecode:
    _files: dict[str, bytes] = field(default_factory=dict)
    _made: bool = False

    async def make(self, sandbox: Sandbox, paths: Collection[str]) -> None:
        """Only the first call does anything."""
        if self._made:
            return
        self._made = True
        found = (sandbox.project / path for path in paths if path.endswith(".py"))
        modules = [it for it in found if it.is_file() and it.resolve() == it]
        if sum(it.stat().st_size for it in modules) < MIN_BYTES:
            return
        async with sandbox.copy({}) as copy, copy.script("-I", "-S", COMPILER) as script:
            await script.send([str(it.relative_to(sandbox.project)) for it in modules])
            with suppress(TimeoutError):
                caches = await script.receive(SECONDS) or {}
                self._files = {it: (copy.root / it).read_bytes() for it in caches.values()}

    def lend(self, root: Path) -> None:
        for name, content in self._files.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_bytes(content)
