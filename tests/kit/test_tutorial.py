import doctest
import json
import re
from pathlib import Path

import pytest

from kit.packages import assert_shows, console_steps, expose

REPOSITORY = Path(__file__).parents[2]
PAGE, PACKAGE = REPOSITORY / "docs/tutorial.md", REPOSITORY / "examples/tutorial"


@pytest.fixture
def installed(tmp_path):
    return expose(PACKAGE, PACKAGE, tmp_path / "site")


def test_the_page_shows_every_file_of_the_package_as_it_is():
    shown = re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)```", PAGE.read_text("utf-8"), re.S | re.M)
    files = [PACKAGE / "pyproject.toml", *PACKAGE.glob("crossing/[a-z]*.py")]
    assert dict(shown) == {p.relative_to(PACKAGE).as_posix(): p.read_text("utf-8") for p in files}


def test_the_python_on_the_page_runs(monkeypatch):
    monkeypatch.syspath_prepend(PACKAGE)
    failed, tried = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert failed == 0 < tried


def test_the_commands_on_the_page_print_what_it_shows(cli, installed, tmp_path):
    steps = [step for step in console_steps(PAGE) if step[0][0] == "reason-tree"]
    assert len(steps) > 8
    for command, shown in steps:
        assert_shows(cli(*command[1:], cwd=tmp_path, env=installed), shown)


@pytest.mark.slow
def test_the_search_and_the_verifier_agree_with_the_known_limits(monkeypatch):
    """A boat for two takes three pairs, one for three takes five, and one for four takes any."""
    monkeypatch.syspath_prepend(PACKAGE)
    from crossing.adapter import domain
    from crossing.verifier import verifier

    from reason_tree import solve

    for boat, most in [(1, 0), (2, 3), (3, 5), (4, 8)]:
        for pairs in range(1, 9):
            result = solve(domain, {"pairs": pairs, "boat": boat}, verifier=verifier)
            assert result.outcome == ("solved" if pairs <= most else "no_solution")


@pytest.mark.parametrize("name", ["river-shortest", "river-duel", "river-inspected"])
def test_the_follow_ups_conform(cli, installed, name):
    done = cli("conform", name, "--json", env=installed)
    assert (done.returncode, done.json["failures"]) == (0, [])


def test_the_duel_needs_an_answer_to_every_reply(cli, installed):
    result = cli("solve", "river-duel", "--boat", 3, "--json", env=installed).json
    assert cli("verify", "-", input=json.dumps(result), env=installed).returncode == 0
    choice = next(entry for entry in result["certificate"]["replies"] if len(entry) > 1)
    choice.popitem()
    assert cli("verify", "-", input=json.dumps(result), env=installed).returncode == 1
