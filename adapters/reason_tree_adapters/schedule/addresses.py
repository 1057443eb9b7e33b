"""A calendar at an `https` or `webcal` address is fetched into a file, which the problem names.

Whoever has such an address can read the calendar, so no message quotes any part of one.
"""

import hashlib
import re
import sys
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from time import monotonic
from typing import Any

from reason_tree.contract import InputError, warn, write_whole

MAX_SECONDS = 30
MAX_BYTES = 50_000_000
MAX_REDIRECTS = 5
FOLDER = "fetched-calendars"

_SCHEME = r"(?:https?|webcals?):/"
_HOST = r"[\w-]{1,63}(\.[\w-]{1,63})+\.[a-z]{2,6}(:\d+)?/"
_HIDDEN = "[an address]"


def is_address(text: object) -> bool:
    return isinstance(text, str) and bool(re.match(rf"(?i)[\s<\"']*{_SCHEME}", text))


def has_address(text: str) -> bool:
    return bool(re.search(rf"(?i){_SCHEME}", text))


def without_addresses(text: str) -> str:
    return re.sub(rf"(?i){_SCHEME}\S*", _HIDDEN, text)


def with_calendars_kept(data: dict[str, Any], root: Path) -> dict[str, Any]:
    """The problem, with a file under `root` in place of each address."""
    kept: dict[str, str] = {}

    def located(calendar: Any, who: str) -> Any:
        text = str(calendar)
        lacks_scheme = re.match(_HOST, text) and not (root / text.partition("/")[0]).exists()
        if not is_address(calendar) and (has_address(text) or lacks_scheme):
            message = f"the calendar of {who}: give a file, or an address that starts with https://"
            raise InputError(without_addresses(message), field="calendars")
        if is_address(calendar) and calendar not in kept:
            kept[calendar] = _keep(calendar.strip().strip("<>\"'"), without_addresses(who), root)
        return kept[calendar] if is_address(calendar) else calendar

    def person(who: str, keys: Any) -> Any:
        calendars = keys.get("calendars") if isinstance(keys, dict) else None
        if isinstance(calendars, list | tuple):
            return keys | {"calendars": [located(each, who) for each in calendars]}
        return keys | {"calendars": located(calendars, who)} if calendars else keys

    parts = (part for part in ("people", "rooms") if isinstance(data.get(part), dict))
    return data | {p: {who: person(str(who), keys) for who, keys in data[p].items()} for p in parts}


def _keep(address: str, who: str, root: Path) -> str:
    try:
        # The MCP server refuses this event: an agent's text must not make it reach any host.
        sys.audit("reason_tree.fetch")
        data = _within_time(re.sub(r"(?i)^webcals?:", "https:", address))
    except PermissionError:
        why = "this server fetches no address; save the calendar in its root, and name that file"
        raise InputError(f"the calendar of {who}: {why}", "refused", "calendars") from None
    except InputError as error:
        message = f"cannot fetch the calendar of {who}: {error}"
        raise InputError(message, error.code, "calendars") from None
    # Named by its content, so that a later fetch leaves an earlier result's file as it was.
    label = re.sub(r"\W+", "-", who).strip("-")[:40] or "calendar"
    path = f"{FOLDER}/{label}-{hashlib.sha256(data).hexdigest()[:12]}.ics"
    try:
        (root / FOLDER).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {root / FOLDER}: {error.strerror}", "unwritable") from None
    if not (root / path).is_file() or (root / path).read_bytes() != data:
        write_whole(root / path, data)
    warn(f"The calendar of {who} was fetched, and is kept as {path}. To verify, keep that file.")
    return path


def _within_time(address: str) -> bytes:
    """In a thread, since a socket's time-out bounds neither a name's look-up nor a slow drip."""
    outcome, deadline = Future[bytes](), monotonic() + MAX_SECONDS

    def work() -> None:
        try:
            outcome.set_result(_download(address, deadline))
        except Exception as error:  # Any library's own message may quote the address.
            outcome.set_exception(error if isinstance(error, InputError) else _failure(error))

    Thread(target=work, daemon=True).start()
    try:
        return outcome.result(MAX_SECONDS)
    except TimeoutError as error:
        raise _failure(error) from None


def _download(address: str, deadline: float) -> bytes:
    from urllib import parse, request

    # With these handlers alone, it follows no redirect and opens no other scheme.
    opener = request.OpenerDirector()
    opener.add_handler(request.ProxyHandler())
    opener.add_handler(request.HTTPSHandler())
    for hop in range(MAX_REDIRECTS + 1):
        if not address.lower().startswith("https://"):
            what = "it redirects to an address that" if hop else "its address"
            raise InputError(f"{what} does not start with https:// or webcal://", "unreadable")
        with opener.open(_request(address), timeout=MAX_SECONDS) as reply:
            if reply.status not in (301, 302, 303, 307, 308) or "Location" not in reply.headers:
                return _body(reply, deadline)
            address = parse.urljoin(address, reply.headers["Location"])
    raise InputError(f"it redirects more than {MAX_REDIRECTS} times", "unreadable")


def _request(address: str) -> Any:
    from base64 import b64encode
    from string import punctuation
    from urllib import parse, request

    parts = parse.urlsplit(parse.quote(address, safe=punctuation))
    login, _, host = parts.netloc.rpartition("@")
    headers = {"User-Agent": "reason-tree", "Accept": "text/calendar, */*"}
    if login:
        headers["Authorization"] = f"Basic {b64encode(parse.unquote_to_bytes(login)).decode()}"
    return request.Request(parts._replace(netloc=host).geturl(), headers=headers)


def _body(reply: Any, deadline: float) -> bytes:
    if reply.status != 200:
        fix = "try again later" if reply.status >= 429 else "copy its secret iCal address again"
        raise InputError(f"the server answered {reply.status}; {fix}", "unreadable")
    data = bytearray()
    while len(data) + (reply.length or 0) <= MAX_BYTES:
        if monotonic() > deadline:
            raise TimeoutError
        if not (chunk := reply.read1(1 << 16)):
            break
        data += chunk
    else:
        raise InputError(f"it is larger than the limit of {MAX_BYTES:,} bytes", "too_large")
    if reply.length:
        raise InputError("the server broke off; try again", "unreadable")
    if not re.match(rb"(?i)(\xef\xbb\xbf)?\s*BEGIN:VCALENDAR", data):
        fix = "give the address of the .ics feed, and not that of a web page"
        raise InputError(f"the server sent no calendar; {fix}", "bad_calendar")
    return bytes(data)


def _failure(error: Exception) -> InputError:
    import socket
    import ssl
    from http.client import InvalidURL
    from urllib.error import URLError

    cause = error.reason if isinstance(error, URLError) else error
    reasons: dict[Any, str] = {
        TimeoutError: f"it took longer than {MAX_SECONDS} seconds; try again, or download it",
        ssl.SSLCertVerificationError: "the server's certificate is not trusted for its name; "
        "for a private authority, set SSL_CERT_FILE",
        socket.gaierror: "its host was not found; check the address and the network",
        ConnectionRefusedError: "the server refused the connection; check the address",
        (InvalidURL, ValueError): "its address is malformed; copy it again",
    }
    found = (text for kind, text in reasons.items() if isinstance(cause, kind))
    return InputError(next(found, "the connection failed; try again"), "unreadable")
