import sys

import pytest

from schedule.helpers import problem, write_calendar


@pytest.fixture(autouse=True)
def without_ortools(monkeypatch):
    """Tests are of our own search, whatever is installed. Those of CP-SAT override this."""
    monkeypatch.setitem(sys.modules, "ortools", None)


@pytest.fixture
def owner(tmp_path):
    def make(*components, start="2027-01-04T00:00Z", end="2027-01-09T00:00Z", **person):
        path = write_calendar(tmp_path / "owner.ics", *components)
        person = {"zone": "Europe/Berlin", "email": "me@example.com", **person}
        return problem({"owner": person | {"calendars": [str(path)]}}, start, end)

    return make
