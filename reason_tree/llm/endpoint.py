"""Where a model's name leads, and which key may go there."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from reason_tree.contract import InputError, did_you_mean

PROVIDERS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
SERVER_KEY = "REASON_TREE_API_KEY"


@dataclass(frozen=True)
class Endpoint:
    protocol: str
    name: str
    base_url: str | None
    """`None` is the provider itself, which alone gets the provider's key."""
    key_variable: str
    key: str = field(repr=False)

    @property
    def hosted(self) -> bool:
        return self.base_url is None

    @property
    def address(self) -> str | None:
        """What the SDK adds its own path to. Portals show the address with that path on it."""
        return re.sub(r"(/chat/completions|/v1/messages)?/?([?#].*)?$", "", self._url) or None

    @property
    def query(self) -> str:
        return urlsplit(self._url).query

    @property
    def is_azure(self) -> bool:
        parts = urlsplit(self._url)
        return "api-version=" in parts.query or f"{parts.path}/".startswith("/openai/")

    @property
    def is_self_hosted(self) -> bool:
        return urlsplit(self._url).scheme == "http" and not self.is_azure

    @property
    def _url(self) -> str:
        return self.base_url or os.environ.get(f"{self.protocol.upper()}_BASE_URL", "")

    def scrub(self, text: str) -> str:
        """Servers echo requests. A short key is a placeholder, and may well be a common word."""
        text = text.encode(errors="replace").decode()  # JSON can carry half a character.
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text


def locate(model: str, base_url: str | None) -> Endpoint:
    prefix, _, name = model.partition(":")
    protocol = prefix.lower()
    if protocol not in PROVIDERS or not name:
        if not base_url:
            raise InputError(
                f"cannot tell where the model {model!r} is. Write openai:NAME or anthropic:NAME, "
                f"or add --base-url URL for an OpenAI-compatible server."
                f"{did_you_mean(prefix, PROVIDERS) if name else ''}",
                field="model",
            )
        protocol, name = "openai", model
    if base_url and not _is_web_address(base_url):
        raise InputError(
            "--base-url needs a whole address with no password in it, such as "
            f"http://localhost:11434/v1. A key goes in {SERVER_KEY}.",
            field="base_url",
        )
    variable = SERVER_KEY if base_url else PROVIDERS[protocol]
    key = os.environ.get(variable, "").strip()
    return Endpoint(protocol, name, base_url or None, variable, key)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and reachable and parts.username is None
