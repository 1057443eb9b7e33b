"""The wording of think's claims: only what the check said."""

import hashlib
import json

QUOTED = 200


def claim(check: str, text: str, accepted: bool) -> str:
    return f"The command `{check}` {'accepts' if accepted else 'rejects'} the answer {quote(text)}"


def quote(text: str) -> str:
    quoted = json.dumps(text[:QUOTED], ensure_ascii=False)
    if len(text) <= QUOTED:
        return quoted
    return f"that begins {quoted} and has the SHA-256 {hashlib.sha256(text.encode()).hexdigest()}"
