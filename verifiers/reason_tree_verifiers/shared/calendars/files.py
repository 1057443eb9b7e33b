"""One person's calendar files, read into one diary."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from io import BytesIO, TextIOWrapper
from pathlib import Path

from reason_tree.contract import File, InputError
from reason_tree_verifiers.shared.calendars.diary import CALENDAR_RULES, Diary
from reason_tree_verifiers.shared.calendars.lines import read_calendars
from reason_tree_verifiers.shared.calendars.owner import Owner
from reason_tree_verifiers.shared.calendars.reader import CalendarReader
from reason_tree_verifiers.shared.calendars.rules import Expander

MAX_BYTES = 100_000_000


def add_calendars(diary: Diary, files: list[File], owner: Owner) -> None:
    read = [(file, read_file(file.location, file.path, file.sha256, owner)) for file in files]
    for file, own in read:
        diary.events |= own.events
        diary.warnings |= own.warnings
        for subject, doubt in own.doubts.items():
            diary.doubt(subject, doubt.question, doubt.choices)
        if not own.events and not own.doubts:
            diary.warnings.add(f"Nothing in {file.path} blocks time in this window.")
        for other, later in read:
            if any(later.latest.get(uid, 0) > number for uid, number in own.blocking.items()):
                diary.warnings.add(
                    f"An event in {file.path} counts as busy, though {other.path} has a message "
                    "that cancels or revises it. Remove it if it is out of date."
                )
        if owner.edition < CALENDAR_RULES and _reads_otherwise_now(file, own, owner):
            diary.outdated.add(
                f"This result reads {file.path} by earlier rules, and the latest find other busy "
                "time in it. Solve the problem again, without `calendar_rules`."
            )


def _reads_otherwise_now(file: File, then: Diary, owner: Owner) -> bool:
    with suppress(InputError):
        latest = owner._replace(edition=CALENDAR_RULES)
        now = read_file(file.location, file.path, file.sha256, latest)
        return (now.events, now.doubts) != (then.events, then.doubts)
    return True


@lru_cache(maxsize=1024)
def read_file(location: Path, where: str, sha256: str, owner: Owner) -> Diary:
    """Cached by digest, so that the search and the verifier parse a file once between them."""
    if location.stat().st_size > MAX_BYTES:
        raise InputError(f"{where}: larger than the limit of {MAX_BYTES:,} bytes", "too_large")
    data = location.read_bytes()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise InputError(f"{where} changed while it was being read; try again", "unreadable")
    diary, expander = Diary(owner.window), Expander(owner.edition)
    # Bad bytes are replaced: only titles hold non-ASCII text, and exports fold it mid-character.
    lines = TextIOWrapper(BytesIO(data), "utf-8-sig", "replace")
    for calendar in read_calendars(lines, where, owner.edition):
        CalendarReader(calendar, where, owner, expander, diary).read()
    return diary
