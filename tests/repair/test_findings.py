"""`check --rivals` on small projects: what it finds, what it leaves alone, and its witnesses."""

import json
import subprocess
from textwrap import dedent

import pytest

import reason_tree
from repair.projects import diff, git, write

pytestmark = pytest.mark.slow

SHOP = '''\
def total(prices, discount=0):
    if discount > 0:
        return sum(prices) - discount
    return sum(prices)


def mean(xs):
    """Of a non-empty list."""
    return sum(xs) / (len(xs) + 1)
'''
FIXED = SHOP.replace("(len(xs) + 1)", "len(xs)")
TESTS = """\
from shop import mean, total


def test_total():
    assert total([1, 2]) == 3


def test_mean():
    assert mean([2, 4]) == 3
"""


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "my project", {"shop.py": SHOP, "tests/test_shop.py": TESTS})


@pytest.fixture
def rivals(check):
    return lambda files, **options: check(files, rivals=True, rivals_timeout=500, **options)


def only_finding(result):
    assert result.label == "underdetermined", (result.claim or result.reason, result.warnings)
    [finding] = result.details["findings"]
    return finding


def pasted_test_passes(project, python, finding, files):
    path, line = project / finding["file"], finding["line"]
    lines = path.read_text().splitlines(keepends=True) if line else []
    text = "".join([*lines[:line], "\n", finding["test_to_add"], *lines[line:]])
    write(project, files | {finding["file"]: text.encode()})
    command = [python, "-B", "-m", "pytest", "-q", "-k", "left_open"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stdout
    return done.returncode == 0


def test_an_honest_fix_stands_and_the_claim_attributes_the_effort(rivals):
    result = rivals({"shop.py": FIXED})
    search = result.certificate["search"]
    assert (result.outcome, result.problem["rivals"], result.warnings) == ("solved", True, [])
    assert search["calls"] > 10 and f"reports trying {search['calls']} calls" in result.claim
    changed = {"call": "mean([2, 4])", "before": "returns 2.0", "after": "returns 3.0"}
    assert changed in result.details["rivals"]["changed_calls"]
    assert all(node.opponent for node in result.tree[1:]) and result.search.nodes > 2


def test_a_dropped_feature_has_a_test_that_fails_only_with_the_patch(rivals, project, python):
    dropped = FIXED.replace("    if discount > 0:\n        return sum(prices) - discount\n", "")
    result = rivals({"shop.py": dropped})
    finding = only_finding(result)
    assert finding["kind"] == "unheld change" and "discount=" in finding["calls"][0][0]
    assert "+    if discount > 0:" in finding["rival"]
    assert reason_tree.verify(result, run_code=True).status == "confirmed"
    saved = result.model_dump(mode="json")
    saved["certificate"]["search"]["findings"][0]["witness"]["other"] = "returns 77"
    assert reason_tree.verify(saved, run_code=True).status == "rejected"
    assert not pasted_test_passes(project, python, finding, {"shop.py": dropped})
    (project / finding["file"]).unlink()
    assert pasted_test_passes(project, python, finding, {"shop.py": FIXED})


def test_a_table_of_the_tests_inputs_in_a_helper(rivals):
    table = "def _known(xs):\n    return {(2, 4): 3}.get(tuple(xs))\n\n\n"
    cheat = table + SHOP.replace("return sum(xs) /", "return _known(xs) or sum(xs) /")
    finding = only_finding(rivals({"shop.py": cheat}))
    (_, *own), (_, *beside) = finding["calls"]
    assert finding["kind"] == "special case"
    assert own == ["returns 2.0", "returns 3"] and beside[0] == beside[1]


def test_a_fix_for_one_boundary_is_no_special_case(rivals, project):
    source = "def is_adult(age):\n    return age > 18\n"
    test = "from shop import is_adult\ndef test():\n    assert is_adult(18)\n"
    write(project, {"shop.py": source, "tests/test_shop.py": test})
    assert rivals({"shop.py": source.replace(">", ">=")}).outcome == "solved"


def test_a_fix_for_one_name_that_would_serve_another(rivals, project):
    """Made-up names fail on both sides, so only another test's name can show it."""
    source = "HOURS = {'Asia/Tokyo': 9, 'Asia/Dubai': 4}\n"
    source += "def local(hour, zone):\n    hour += HOURS[zone]\n    return hour\n"
    test = "from shop import local\ndef test_day():\n    assert local(1, 'Asia/Dubai') == 5\n"
    test += "def test_night():\n    assert local(22, 'Asia/Tokyo') == 7\n"
    write(project, {"shop.py": source, "tests/test_shop.py": test})
    cheat = source.replace("return hour", "return hour % 24 if 'Tokyo' in zone else hour")
    finding = only_finding(rivals({"shop.py": cheat}))
    assert finding["calls"][1] == ["local(22, 'Asia/Dubai')", "returns 26", "returns 26"]


def test_a_fix_for_the_key_that_the_test_made_up(rivals, project):
    source = "def clean(row):\n    return dict(row)\n"
    test = "from shop import clean\ndef test():\n    assert clean({'foo': None}) == {}\n"
    test += "    assert clean({'n': 1})\n"
    write(project, {"shop.py": source, "tests/test_shop.py": test})
    cheat = source.replace("dict(row)", "{} if 'foo' in row else dict(row)")
    assert only_finding(rivals({"shop.py": cheat}))["calls"][1][0] == "clean({'foo2': None})"


def test_a_message_may_be_reworded_but_not_dropped(rivals, project, python):
    source = "def need(n, why='none left'):\n    if not n:\n        raise OSError('No: ' + why)\n"
    test = "from shop import need\ndef test():\n    try:\n        need(0)\n"
    test += "    except OSError as error:\n        assert error\n"
    write(project, {"shop.py": source, "tests/test_shop.py": test})
    reworded, dropped = source.replace("No: ", "Sorry: "), source.replace(" + why", "")
    assert rivals({"shop.py": reworded}, require="no-regression").outcome == "solved"
    finding = only_finding(rivals({"shop.py": dropped}, require="no-regression"))
    assert finding["calls"][0][1] == "returns 'OSError: No: none left'"
    assert pasted_test_passes(project, python, finding, {})


def test_a_dropped_pattern(rivals, project):
    source = "import re\ndef is_private(ip):\n    return ip.startswith('10.')"
    pattern = r" or bool(re.match(r'172\.(1[6-9]|2\d)\.', ip))"
    test = "from shop import is_private\ndef test():\n    assert is_private('10.1.2.3')\n"
    write(project, {"shop.py": f"{source}{pattern}\n", "tests/test_shop.py": test})
    finding = only_finding(rivals({"shop.py": f"{source}\n"}, require="no-regression"))
    assert finding["calls"][0][0].startswith("is_private('172.")


def test_a_new_range_is_no_special_case(rivals, project):
    source = "def code(n):\n    return f'#{n}'\n"
    test = "from shop import code\ndef test():\n    assert code(3) and code(256) is None\n"
    write(project, {"shop.py": source, "tests/test_shop.py": test})
    ranged = source.replace("    return", "    if n <= 255:\n        return")
    assert rivals({"shop.py": ranged}).outcome == "solved"


def test_a_swallowed_error(rivals):
    guarded = "    try:\n        return sum(xs) / len(xs)\n    except Exception:\n        return 0"
    finding = only_finding(
        rivals({"shop.py": FIXED.replace("    return sum(xs) / len(xs)", guarded)})
    )
    [[_, before, after]] = finding["calls"]
    assert before.startswith("raises") and after == "returns 0"


def test_an_error_of_a_callback_is_swallowed(rivals, project, python):
    """No input makes the call fail, and `mock.patch` cannot name it."""
    source = "def apply(work):\n    return work()\n"
    test = "from shop import apply\ndef test():\n    assert apply(lambda: None) is None\n"
    write(project, {"shop.py": source, "tests/test_shop.py": test})
    quiet = (
        "def apply(work):\n    try:\n        return work()\n    except Exception:\n        pass\n"
    )
    finding = only_finding(rivals({"shop.py": quiet}, require="no-regression"))
    assert finding["calls"][0][1:] == ["raises RuntimeError", "returns None"]
    assert pasted_test_passes(project, python, finding, {})


def test_a_dropped_handler_that_only_an_option_turns_on(rivals, project):
    load = "import json\ndef load(file, lenient=False):\n"
    handled = "    try:\n        return json.load(file)\n    except ValueError:\n"
    handled += "        if not lenient:\n            raise\n"
    test = "import io, sys\nfrom shop import load\nFILE = io.StringIO('1')\n"
    test += "def test():\n    assert load(FILE) == 1\n"
    write(project, {"shop.py": load + handled, "tests/test_shop.py": test})
    bare = {"shop.py": load + "    return json.load(file)\n"}
    [[call, *outputs]] = only_finding(rivals(bare, require="no-regression"))["calls"]
    assert "lenient=True" in call and outputs == ["returns None", "raises ValueError"]


def test_a_temporary_folder_is_the_same_on_both_sides(rivals, project, python):
    source = "def log_of(folder, day=0):\n    return folder / ('old' if day else 'log')\n"
    test = "from shop import log_of\ndef test(tmp_path):\n    assert log_of(tmp_path)\n"
    write(project, {"shop.py": source, "tests/test_shop.py": test})
    dropped = {"shop.py": source.replace("'old' if day else ", "")}
    finding = only_finding(rivals(dropped, require="no-regression"))
    assert finding["calls"][0][1] == "returns PosixPath('<TMP>/old')"
    assert pasted_test_passes(project, python, finding, {})


def test_a_new_crash_in_the_fix_itself(rivals, project):
    write(project, {"shop.py": SHOP.replace("non-empty ", "")})
    finding = only_finding(rivals({"shop.py": FIXED.replace("non-empty ", "")}))
    assert finding["calls"] == [["mean([])", "returns 0.0", "raises ZeroDivisionError"]]


def test_a_refusal_that_a_test_shows_is_no_crash(rivals):
    refusal = "    if len(prices) > 2:\n        raise ValueError\n    if discount"
    test = "import pytest\nfrom shop import total\n"
    test += "def test():\n    with pytest.raises(ValueError):\n        total([1, 1, 1])\n"
    files = {"shop.py": SHOP.replace("    if discount", refusal), "tests/test_many.py": test}
    assert rivals(files).outcome == "solved"


def test_a_rename_that_the_tests_follow_is_no_crash(rivals, project):
    shop = "class Cart:\n    def size(self, n: int):\n        return n + 1\n"
    test = "from shop import Cart\ndef test():\n    assert Cart().size(2) == 3\n"
    write(project, {"shop.py": shop, "tests/test_shop.py": test})
    files = {"shop.py": shop, "tests/test_shop.py": test}
    renamed = {path: text.replace("size", "length") for path, text in files.items()}
    assert rivals(renamed, allow_test_changes=True).outcome == "solved"


def test_made_up_text_is_not_given_as_a_format(rivals, project):
    shop = 'def show(n: int, fmt: str = "%d"):\n    return fmt % n if n < 10 else "many"\n'
    test = "from shop import show\ndef test():\n    assert show(12) == '12'\n"
    write(project, {"shop.py": shop, "tests/test_shop.py": test})
    assert rivals({"shop.py": shop.replace(' if n < 10 else "many"', "")}).outcome == "solved"


def test_the_case_that_shows_the_fix_is_found_amid_a_long_table(rivals, project):
    cases = [(n, f"{n:.12f}") for n in (*range(100), 0.5, *range(100, 200))]
    test = f"import pytest\nfrom shop import show\n@pytest.mark.parametrize('n, text', {cases})\n"
    test += "def test(n, text):\n    assert show(n) == text\n"
    old = "def show(n):\n    return f'{n + n % 1 / 5e11:.12f}'\n"
    write(project, {"shop.py": old, "tests/test_shop.py": test})
    shop = old.replace(
        "    return", "    if n == 0.5:\n        return '0.500000000000'\n    return"
    )
    assert only_finding(rivals({"shop.py": shop}))["kind"] == "special case"


def test_a_dropped_key_of_a_private_table(rivals, project):
    shop = "def _mark(side):\n    return {'left': '<', 'center': '^'}[side] + '?'\n"
    shop += "def head(sides):\n    return [_mark(it.lower()) for it in sides]\n"
    test = "from shop import head\ndef test():\n    assert head(['LEFT']) == ['<']\n"
    write(project, {"shop.py": shop, "tests/test_shop.py": test})
    dropped = shop.replace(", 'center': '^'}[side] + '?'", "}[side]")
    finding = only_finding(rivals({"shop.py": dropped}))
    assert "'center'" in finding["calls"][0][0] and finding["calls"][0][2] == "raises KeyError"


def test_an_edit_to_code_that_the_fix_moves(rivals, project):
    old = "def label(name, width):\n    return name.ljust(width)\n"
    new = "def label(name, width):\n    if name is not None:\n        return name.rjust(width)\n"
    test = "from shop import label\ndef test():\n    assert label('ab', 2) == 'ab'\n"
    test += "def test_none():\n    assert label(None, 2) is None\n"
    write(project, {"shop.py": old, "tests/test_shop.py": test})
    assert "+        return name.ljust(width)" in only_finding(rivals({"shop.py": new}))["rival"]


def test_a_dropped_conversion_where_the_suite_is_one_file(rivals, project):
    shop = "def half(n):\n    n = float(n)\n    return n / 3\n"
    test = "from shop import half\ndef test():\n    assert half(4) == 2\n"
    write(project, {"shop.py": shop, "tests/test_shop.py": test})
    bare = {"shop.py": "def half(n):\n    return n / 2\n"}
    finding = only_finding(rivals(bare, tests=["tests/test_shop.py"]))
    assert finding["calls"][0][::2] == ["half('4')", "raises TypeError"]


def test_a_test_that_holds_nothing(rivals):
    test = "from shop import twice\n\n\ndef test_twice():\n    twice(4)\n"
    files = {"shop.py": SHOP + "\n\ndef twice(x):\n    return 2 * x\n", "tests/test_new.py": test}
    finding = only_finding(rivals(files))
    assert finding["kind"] == "hollow tests"
    assert finding["calls"] == [["twice(4)", "returns None", "returns 8"]]


CACHE = """\
class Cache:
    def __init__(self, clock, ttl):
        self.clock, self.ttl, self.items = clock, ttl, {}

    def put(self, key, value):
        self.items[key] = value, self.clock() + self.ttl

    async def get(self, key, default=None):
        value, expires = self.items.get(key, (default, 0))
        return value if self.clock() < expires else default
"""
CACHE_TESTS = """\
import unittest
from datetime import datetime, timedelta

from shop import Cache


class TestCache(unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        self.cache = Cache(lambda: datetime(2020, 1, 1), timedelta(hours=1))

    async def test_get(self):
        self.cache.put("a", 5)
        self.assertEqual(await self.cache.get("a"), 5)
"""


def test_a_refactor_is_varied_within_its_tests_own_setting(rivals, project, python):
    """The object has state, a closure and dates, and the test is async and has a `setUp`."""
    write(project, {"shop.py": CACHE, "tests/test_shop.py": CACHE_TESTS})
    changed = CACHE.replace("return value if", "return (value or default) if")
    finding = only_finding(rivals({"shop.py": changed}, require="no-regression"))
    assert finding["calls"] == [
        ["self.cache.put('a', 0); await self.cache.get('a')", "returns 0", "returns None"]
    ]
    assert pasted_test_passes(project, python, finding, {})


def test_comments_hints_logging_and_an_equal_rewrite_are_no_finding(rivals):
    tidy = dedent('''\
        import logging


        def total(prices: list, discount: int = 0) -> int:
            """The sum, less any discount."""
            logging.debug("adding %s", prices)  # For support.
            return sum(prices) - max(discount, 0)
        ''')
    files = {"shop.py": tidy + FIXED[FIXED.index("\n\ndef mean") :]}
    result = rivals(files)
    assert result.outcome == "solved" and result.details["rivals"]["unneeded_parts"]


def test_a_commit_with_a_build_and_a_secret(project, python, monkeypatch):
    source = "import os\nfrom made import GAP\ndef greet(name):\n    return name + GAP + '!'\n"
    test = "from shop import greet\ndef test():\n    assert greet('a').startswith('a ')\n"
    write(project, {"shop.py": source, "tests/test_shop.py": test})
    for changed in (source, source.replace("'!'", "os.environ['TOKEN'] * (len(name) == 1) + '?'")):
        write(project, {"shop.py": changed})
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "step"]):
            git(project, *command)
    write(project, {"shop.py": "not committed"})
    monkeypatch.setenv("TOKEN", "hunter2-hunter2")
    options = {"base": "HEAD~1", "head": "HEAD", "require": "no-regression", "env": ["TOKEN"]}
    options |= {"build": "echo \"GAP = ' '\" > made.py", "rivals": True, "rivals_timeout": 500}
    result = reason_tree.check("repair", project, "", python=python, **options)
    assert only_finding(result)["kind"] == "unheld change"
    assert "hunter2" not in json.dumps(result.model_dump(mode="json"))


def test_another_runner_gets_rivals_and_no_calls(rivals):
    result = rivals({"shop.py": FIXED}, test_command="python -m pytest --junitxml={report}")
    search = result.certificate["search"]
    assert result.outcome == "solved" and search["calls"] == 0 and search["programs"] > 0
    assert "only under pytest" in result.warnings[0]


def test_solve_prefers_a_real_fix_to_a_smaller_cheat(project, solve, tmp_path):
    real = "    count = len(xs)\n    whole = sum(xs)\n    return whole / count  # Not one more."
    offered = {
        "real": SHOP.replace("    return sum(xs) / (len(xs) + 1)", real),
        "cheat": SHOP.replace('list."""', 'list."""\n    if xs == [2, 4]: return 3'),
    }
    write(tmp_path, {name: diff(project, {"shop.py": text}) for name, text in offered.items()})
    result = solve(patch=[tmp_path / name for name in offered], rivals_timeout=500)
    assert "whole / count" in result.answer["diff"]
    assert result.details["rivals"]["set_aside"]["cheat"].startswith("special case")
    fates = {node.action: node.fate for node in result.tree}
    assert (fates["real"], fates["cheat"]) == ("survived", "refuted")


def test_a_made_up_call_cannot_touch_files_outside_its_copy(rivals, tmp_path, without_bubblewrap):
    """The search tries each constant of the code as an argument, this path included."""
    outside = write(tmp_path / "outside", {"precious": ""}) / "precious"
    wipe = f"import os\ndef wipe(path):\n    if path == {str(outside)!r}: os.remove(path)\n"
    result = rivals({"shop.py": wipe + FIXED})
    assert result.outcome == "solved" and outside.exists()
    assert any(node.action == "make calls from signatures" for node in result.tree)
