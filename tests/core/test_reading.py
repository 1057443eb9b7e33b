import json

import pytest

from reason_tree.contract import InputError, Problem, parse_yaml, read_problem


class Trip(Problem):
    start: str
    stops: int = 0


def test_times_dates_and_no_stay_text():
    text = "[17:00, no, 2027-01-04, 2027-01-04T09:00:00Z]"
    assert parse_yaml(text, "x") == ["17:00", "no", "2027-01-04", "2027-01-04T09:00:00Z"]


def test_keys_stay_as_they_are_written():
    text = "a: &a {3.10: 1, 3.1: 2}\nb: {<<: *a, true: =, 010: 3}"
    assert parse_yaml(text, "x")["b"] == {"3.10": 1, "3.1": 2, "true": "=", "010": 3}


def test_json_with_an_escaped_emoji():
    assert parse_yaml(json.dumps({"🚀": "go 🚀"}), "x") == {"🚀": "go 🚀"}


@pytest.mark.parametrize(
    "saved",
    [b"\xef\xbb\xbfstart: a\r\n\r\nstops: 2\r\n", b'{\n\t"start": "a",\n\t"stops": 2\n}'],
)
def test_files_as_editors_save_them(tmp_path, saved):
    (tmp_path / "trip").write_bytes(saved)
    assert read_problem(Trip, str(tmp_path / "trip")) == Trip(start="a", stops=2)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("strat: a", "unknown key 'strat'. Did you mean 'start'?"),
        ("stops: 1", "start: this is missing"),
        ("start: a\nstart: b", "line 2: found duplicate key"),
        ("start: a\n  stops: 1", "line 2"),
        ("start: !!python/object:os.system x", "line 1"),
        ("start: |+\n \n  more", "Mend the YAML"),
        ("```yaml\nstart: a\n```", "Remove the Markdown fence on line 1"),
        ('// mine\n{\n"start": "a"\n}', "Remove the // comment on line 1"),
        ("start:\n\ta", "Indent line 2 with spaces"),
        ("start:\xa0a\nstops: 1", "Line 1 has a no-break space"),
        ("start: !!bool maybe", "line 1: 'maybe' cannot be read as"),
        ("%YAML 1.3\n---\nstart: a", "not YAML or JSON"),
        ('start: "\\ud83d"', "not YAML or JSON"),
        ("", "expected lines of `key: value`"),
        ('{"start": "a", "start": "b"}', "found duplicate key"),
        ("start: caf\udce9", "save the file as UTF-8"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, saved, message):
    (tmp_path / "trip.yaml").write_bytes(saved.encode("utf-8", "surrogateescape"))
    with pytest.raises(InputError, match=r"trip\.yaml") as raised:
        read_problem(Trip, str(tmp_path / "trip.yaml"))
    assert message in raised.value.message
