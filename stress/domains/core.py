"""The controller's own parsers: result files, problems in YAML or JSON, and models' replies."""

import json
import unicodedata
from collections import Counter
from contextlib import suppress
from html.parser import HTMLParser
from io import StringIO
from pathlib import Path

from rich.console import Console

import reason_tree
from reason_tree.cli.summary import summary_of
from reason_tree.contract import InputError, Result, parse_yaml
from reason_tree.contract.reading import nests_too_deep
from reason_tree.run import extractor
from reason_tree.trust.plugins import domain_if_installed
from reason_tree.trust.storage import as_result, read_objects
from reason_tree.trust.wording import audit_report, printable
from reason_tree.view.html import page
from reason_tree.view.mermaid import flowchart
from reason_tree.view.terminal import full_view
from reason_tree.view.text import one_line
from stress import REPOSITORY, Target
from stress.changes import places, put
from stress.fuzz import MAX_BYTES


class _Scripts(HTMLParser):
    count = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.count += tag == "script"


def _show(path: Path) -> None:
    for where, data in read_objects(path):
        result = as_result(Result, data, where)
        domain, screen, scripts = domain_if_installed(result.domain), StringIO(), _Scripts()
        Console(file=screen, color_system=None).print(full_view(result, domain, recorded=True))
        shown = screen.getvalue() + one_line(1, result) + flowchart(result)
        assert shown == printable(shown)
        scripts.feed(page(result, domain).encode().decode())
        assert scripts.count == 3
        summary_of(result)


def _verify(path: Path) -> None:
    audit = reason_tree.verify(path, root=path.parent)
    assert "crashed" not in audit.message
    audit_report(audit, "").encode(), audit.model_dump_json()
    if audit:
        saved = json.loads(path.read_bytes())
        is_older = any("earlier version of the verifier" in each for each in audit.warnings)
        assert saved["outcome"] == audit.outcome
        assert is_older or saved["claim"] == audit.claim


def _result(path: Path) -> None:
    with suppress(InputError):
        _show(path)
    _verify(path)


def _field(path: Path) -> None:
    """A number picks one value of one saved result, and the rest of the file takes its place."""
    number, _, text = path.read_bytes().partition(b" ")
    saved, place = _PLACES[int.from_bytes(number) % len(_PLACES)]
    try:
        value = json.loads(text)
        spoiled = json.dumps(put(saved, place, value))
    except (ValueError, RecursionError):
        spoiled = json.dumps(put(saved, place, text.decode(errors="replace")))
    path.write_text(spoiled)
    _result(path)


def _yaml(text: str) -> None:
    assert not nests_too_deep(parse_yaml(text, "INPUT"))


def _reply(text: str) -> None:
    """Any reply gets a score, and only one that holds every number of the hand can earn 1."""
    score = _SCORER({"numbers": [3, 5, 9], "target": 24}, text)
    assert score.reward in (0, 1)
    if score.reward:
        assert all(digit in unicodedata.normalize("NFKC", text) for digit in "359")
        assert reason_tree.verify(score.result, expect="solved")
    with suppress(InputError):
        marked = extractor.marked(extractor.stated(text))
        assert marked is None or Counter(marked.strip()) <= Counter(text)


def _small(path: Path) -> str:
    """A saved result, with little enough of its tree to be fuzzed whole."""
    result = json.loads(path.read_bytes())
    return json.dumps(result | {"tree": result["tree"][:3]})


_SCORER = reason_tree.Scorer("arithmetic")
_SAVED = sorted(REPOSITORY.glob("tests/release/format-1/results/*/result.json"))
_PLACES = [
    (saved, place) for saved in map(json.loads, map(_small, _SAVED)) for place, _ in places(saved)
]
_VALUES = ["0", "-1.5", "null", "true", "[]", '{"a": [1]}', "</script>", "\x1b[2J", "1e308"]
_PROBLEMS = ["schedule/first-slot", "sql/short-forms", "probability/one-test"]

FUZZ = {
    "reply": Target(
        _reply,
        [
            "<think>3 + 5 is 8, so **no**.</think>\n<answer>3 * 5 + 9</answer>",
            "The answer is $\\boxed{3 \\times 5 + 9 = 24}$, or maybe `3 + 5`.",
            "Solution:\n```\n3*5+9\n```\n**Final answer:** 3*5+9\nOr no solution.",
            '-- it\'s "so"\n@@ -1 +1 @@\n-a\n+b </think> select 1 /* Answer: 9 */',
        ],
    ),
    "result": Target(
        _result, [text for text in map(_small, _SAVED) if len(text) < MAX_BYTES], suffix=".json"
    ),
    "field": Target(
        _field, [f"{number} {value}" for number, value in enumerate(_VALUES * 2)], suffix=".json"
    ),
    "yaml": Target(
        _yaml,
        [
            *((REPOSITORY / f"examples/{name}.yaml").read_bytes() for name in _PROBLEMS),
            "%YAML 1.2\n---\na: &a {x: !!float 1e3, ? [k]: 0x1F}\nb: {<<: [*a], c: !!set {z}}\n",
            "d: |+\n  text\ne: >-\n  more\nf: [&s '1''', *s, !!binary aGk=, !!omap [k: ~]]\n...\n",
            '{"a": [1, -2.5e3, true, null, "\\ud83d\\ude80\\n"], "b": {"c": {}}}',
        ],
    ),
}
