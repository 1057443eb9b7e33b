"""The names, signatures, flags and schemas that every later release keeps."""

import runpy
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def facts():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/surface.py"))
    return script["pinned"](), script["surface"]()


def test_nothing_that_was_promised_is_gone(facts):
    pinned, now = facts
    assert sorted(pinned - now) == []


def test_all_that_is_public_is_pinned(facts):
    pinned, now = facts
    assert sorted(now - pinned) == [], "if these are to be promised, run `make reference`"
