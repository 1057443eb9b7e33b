"""`mcp`."""

from functools import partial

from reason_tree.cli.arguments import Parser, build
from reason_tree.contract import InputError, require_extra
from reason_tree.mcp.calls import Limits
from reason_tree.trust.threads import block_on


def parser() -> Parser:
    made = Parser("mcp", "[options]")
    made.add_model(Limits, "limits")
    return made


def mcp(arguments: list[str]) -> int:
    parsed = parser().read(arguments)
    if parsed.words:
        parser().error(f"unexpected {parsed.words[0]!r}; name a folder with --root")
    limits = build(Limits, parsed)
    root = limits.root.expanduser().resolve()
    if not root.is_dir():
        raise InputError(f"--root: {limits.root} is not a folder", "usage", "root")
    # Some hosts start their servers there, and nobody means to share a whole disk by default.
    if root == root.parent and "root" not in limits.model_fields_set:
        raise InputError(f"started in {root}; name the folder to read with --root", "usage", "root")
    require_extra("mcp", "mcp", by="the server")
    from reason_tree.mcp.server import serve

    block_on(partial(serve, limits.model_copy(update={"root": root})))
    return 0
