"""Where YAML would read something other than what was meant, it is refused or warned of."""

import io
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from reason_tree import solve
from reason_tree.contract import Domain, InputError, Problem, parse_yaml, read_problem
from reason_tree.contract.reading import collecting_warnings
from reason_tree.contract.yaml_data import LONG_TEXT
from toys import Counting


@pytest.fixture(params=["short", "long"])
def read(request):
    """Each parser's data and warnings."""

    def read(text):
        padding = f"\n\n#{' ' * LONG_TEXT}\n" if request.param == "long" else "\n"
        with collecting_warnings() as warnings:
            return parse_yaml(text + padding, "p.yaml"), warnings

    return read


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a: &a {x: 1}\nb:\n  <<: *a\n  y: 1\n  y: 2", "line 5: found duplicate key 'y'"),
        ("a: &a {x: 1}\nb: {y: 1, <<: *a, y: 2}", "line 2: found duplicate key 'y'"),
        ("a: &a {x: 1}\nb: {<<: *a, <<: *a}", "duplicate key '<<'"),
        ("b: {<<: {x: 1, x: 2}}", "duplicate key 'x'"),
        ("{1: a, '1': b}", "duplicate key '1'"),
        ("b: {<<: 3}", "`<<` takes a mapping"),
        ("a: 1\n---\na: 2", "line 3: a second document"),
        ("a: *star", "no anchor is named 'star'"),
        ("{a: 1}: b", "a key must be a name"),
        ("q: SELECT 1 FROM t WHERE s IN ('void', 'see #4') GROUP BY 1", "the value loses \"#4')"),
        ('q: SELECT "order # 2" FROM t', "the value loses"),
        ("q: SELECT count(a # b) FROM t", "the value loses"),
        ("probe: grep -c ' # ' notes", "the value loses"),
        ("é🚀: echo 'é #4'", "the value loses"),
        ("q: >\n  SELECT * FROM t\n  WHERE a < 0  -- no\n  OR b", "line 3: YAML joins these lines"),
        ("q: >-\n  SELECT * FROM t --all of it\n  WHERE a", "line 2: YAML joins"),
        ("q: SELECT a -- the name\n  FROM t", "line 1: YAML joins"),
        ('q: "SELECT a FROM t -- all\n  WHERE b"', "line 1: YAML joins"),
        ("q: >\n  -- Totals\n  SELECT a FROM t", "line 2: YAML joins"),
        ("reproduce: ! grep -q error log", "YAML drops a `!`"),
        ("reproduce: ! [ -f lock ]", "Quote a value that starts with !"),
    ],
)
def test_what_cannot_be_meant_is_refused(read, text, said):
    with pytest.raises(InputError) as raised:
        read(text)
    assert said in raised.value.message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name: Room #4", "line 1: YAML takes ` #` for a comment, so the value loses '#4'"),
        ("question: What is the # of rows?", "loses '# of rows?'"),
        ("probe: >\n  test -e lock # left over\n  && echo observed", "line 2: YAML joins"),
        ("question: >\n  Select a shop -- the best\n  from these", "line 2: YAML joins"),
        ("a: (0, 1] # case 1)", "loses '# case 1)'"),
        ("a: [1,000, 2]", "leaves '000'"),
        ("a: [f(1,2), g]", "leaves 'f(1'"),
        ("- x\n  - y", "line 2: this item is indented too far"),
        ('path: "C:\\new"', "control characters"),
        ('probe: "grep \\bfoo log"', "control characters"),
    ],
)
def test_what_may_not_be_meant_gets_a_warning(read, text, said):
    [warning] = read(text)[1]
    assert said in warning


@pytest.mark.parametrize(
    "text",
    [
        "a: b # a comment",
        "a: b  #comment",
        "a: What's up  # Bob's note",
        'a: 27" screen # the 27" one',
        "a: # (see below)\n  - b",
        "a: the '90s # Bob's pick",
        "c: {[0, 1]: 5}",
        "%YAML 1.1\n---\na: [010, yes]",
        "a: &x.y {b:}\nc: *x.y",
        "a: 'room #4'",
        "q: |\n  SELECT a -- the name\n  FROM t",
        "q: >\n  SELECT a\n  FROM t -- all of it\nb: c",
        "q: >\n  SELECT a -- the name\n\n  FROM t",
        "q: >\n  SELECT\n    a -- the name\n  FROM t",
        "q: >\n  SELECT '--' AS a\n  FROM t",
        "q: >  # a comment\n  SELECT a\n  FROM t -- all\n  -- of it",
        "probe: >\n  grep --quiet a\n  log",
    ],
)
def test_ordinary_yaml_is_read_in_silence(read, text):
    assert read(text) == (YAML(typ="safe", pure=True).load(text + "\n"), [])


def test_a_merge_yields_to_the_mappings_own_keys_and_to_earlier_sources(read):
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b], '<<': 4}"
    assert read(text)[0]["c"] == {"x": 3, "y": 1, "z": 2, "<<": 4}


def test_the_standard_tags(read):
    text = "[!!str 1, !!float 1, !!set {a}, !!omap [a: 1]]"
    assert read(text)[0] == ["1", 1.0, ["a"], {"a": 1}]


class Room(Problem):
    size: float = 0


@pytest.mark.parametrize("name", ["3.10", "007", "1e3", "0x1F", "1_000", "+49", "2.", "12"])
def test_a_name_that_looks_like_a_number_keeps_its_spelling(name):
    room = read_problem(Room, f"{{id: {name}, size: {name}}}")
    assert (room.id, room.size) == (name, YAML(typ="safe", pure=True).load(name))
    assert str(pickle.loads(pickle.dumps(parse_yaml(name, "x")))) == name


def test_so_it_does_in_json():
    assert read_problem(Room, '{"id": 3.10}').id == "3.10"


WORDS = st.text("ab1 #'\"-!*é\n", max_size=8).filter(lambda word: "--" not in word)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@given(DATA, st.booleans())
def test_whatever_a_program_writes_reads_back(data, flow):
    writer, written = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_flow_style = flow
    writer.dump({"data": data}, written)
    assert parse_yaml(written.getvalue(), "x") == writer.load(written.getvalue())


def test_a_warning_reaches_the_result():
    class Two(Counting):
        def state(self, room):
            return 1, 2

    domain = Domain(name="rooms", problem=Room, adapter=lambda run: Two(), verifier="replay")
    [warning] = solve(domain, "id: Room #4").warnings
    assert warning.startswith("INPUT, line 1: YAML takes ` #` for a comment")


def test_and_the_command_line(cli):
    ran = cli("solve", "decide", "question: The #1 choice?\nfacts: [f]\noptions: {a: x, b: y}")
    assert "warning: INPUT, line 1: YAML takes" in ran.stderr
