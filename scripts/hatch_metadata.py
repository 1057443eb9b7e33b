"""Leave out rust-chess where the C library is musl, as on Alpine.

It has no wheel there, and no environment marker can tell musl from glibc.
"""

from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging import tags


class WithoutRustChessOnMusl(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        if any(platform.startswith("musllinux") for platform in tags.platform_tags()):
            needed = metadata["dependencies"]
            metadata["dependencies"] = [it for it in needed if not it.startswith("rust-chess")]
