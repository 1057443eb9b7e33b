import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A run started in the background ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

REPOSITORY = Path(__file__).parent.parent


class Ran(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def rows(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that starts the command is slow, and need not say so."""
    for item in items:
        if "cli" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def no_ambient_model(request, monkeypatch):
    if not request.node.get_closest_marker("model"):
        monkeypatch.delenv("REASON_TREE_MODEL", raising=False)
        monkeypatch.delenv("REASON_TREE_BASE_URL", raising=False)


@pytest.fixture(autouse=True)
def no_ambient_pytest_options(monkeypatch):
    """Those given to this suite would draw a warning from `check repair`."""
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)


@pytest.fixture
def cli():
    """Run the real command, by default from the repository's root."""

    def run(*arguments, cwd=REPOSITORY, env=None, input="", timeout=300):
        done = subprocess.run(
            [sys.executable, "-P", "-m", "reason_tree", *map(str, arguments)],
            cwd=cwd,
            env=os.environ | {"COLUMNS": "200"} | (env or {}),
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        return Ran(done.args, done.returncode, done.stdout, done.stderr)

    return run
