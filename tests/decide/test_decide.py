import json
from pathlib import Path

import pytest

import reason_tree
from llm.loopback import Raw, faithful, serving
from reason_tree.contract import InputError
from reason_tree_adapters.decide.problem import period
from stress.sizes import capped

EXAMPLE = Path(__file__).parents[2] / "examples/decide/hotfix-or-wait.yaml"


def decision(needed="2027-02-02T14:00/2027-02-02T17:00", broken="2027-02-02", breaks="site up"):
    return {
        "question": "When do we move?",
        "facts": ["Money is short.", {"text": "A demo.", "when": needed, "needs": ["site up"]}],
        "options": {"now": {"effects": [{"breaks": breaks, "when": broken}]}, "later": "Wait."},
    }


def panel(choice="later", severity=lambda prompt: "minor", skip=lambda call: ()):
    def respond(call):
        if "explanation" in call.keys:
            return faithful(call)
        if "option" in call.keys:
            return {
                "rationale": "It is calmer.",
                "option": choice,
                "assumptions": ["Nothing burns."],
            }
        doubt = {"finding": "It is worse.", "severity": severity(call.prompt)}
        cell = doubt if "You are the skeptic" in call.prompt else "A risk."
        return {key: cell for key in call.keys if key not in skip(call)}

    return respond


def decide(server, problem=None, **options):
    return reason_tree.solve("decide", problem or decision(), **server.options, **options)


@pytest.mark.slow
def test_the_example_has_two_collisions_and_no_recommendation(cli):
    ran = cli("solve", "decide", EXAMPLE, "--json")
    assert (ran.returncode, ran.json["label"], ran.json["answer"]) == (3, "unverified", None)
    during = {"fact": 2, "start": "2027-02-02T14:00:00", "end": "2027-02-02T17:00:00"}
    assert ran.json["details"]["collisions"] == [
        {"option": "hotfix", "need": "exports available"} | during,
        {"option": "wait", "need": "exports correct"} | during,
    ]
    assert 'wait breaks "exports correct"' in cli("solve", "decide", EXAMPLE).stdout


def test_the_only_clear_option_is_recommended_with_its_assumptions():
    result = reason_tree.solve("decide", decision())
    assert (result.answer, result.label, result.outcome) == (
        {"option": "later"},
        "unverified",
        "unknown",
    )
    assert "later breaks nothing." in result.details["assumptions"]


@pytest.mark.parametrize(
    ("needed", "broken", "collides"),
    [
        ("2027-02-02T14:00/17:00", "2027-02-02T16:59/PT1H", True),
        ("2027-02-02T14:00/17:00", "2027-02-02T17:00/PT1H", False),
        ("2027-02-02T14:00/17:00", "2027-02-02 9:00 / 2027-02-02 14:00", False),
        ("2027-02-02T14:00/17:00", "2027-02-01/2027-02-02", True),
        ("2027-02-02T14:00/17:00", "2027-02-03", False),
        ("2027-02-02T14:00", "2027-02-02T14:00/15:00", True),
        ("2027-02-02T15:00", "2027-02-02T14:00/15:00", False),
        ("2027-02-02T14:00+09:00/PT1H", "2027-02-02T05:30Z/06:30", True),
        ("2027-02-02T14:00+09:00/PT1H", "2027-02-02T14:00Z/PT1H", False),
        ("2027-02-02T23:30", "2027-02-02T22:00/24:00", True),
        ("2027-02-03", "2027-02-02T22:00/2027-02-02T24:00", False),
        ("2027-02-02T14:00:00.000Z", "20270202T133000Z/PT1H", True),
        (None, "2027-02-02", True),
        ("2027-02-02", None, True),
    ],
)
def test_collisions_are_computed_from_the_dates(needed, broken, collides):
    result = reason_tree.solve("decide", decision(needed, broken, "Site  Up"))
    assert len(result.details["collisions"]) == collides
    assert result.answer == ({"option": "later"} if collides else None)


def test_the_tree_shows_each_options_collisions_and_refutes_none():
    now, later = reason_tree.solve("decide", decision()).tree[1:]
    assert (now.fate, now.score, later.fate, later.note) == ("open", -1, "survived", "no collision")
    assert now.note.startswith('now breaks "site up"')


def test_nothing_is_recommended_before_every_option_is_tried():
    options = dict(reversed(decision()["options"].items()))
    result = reason_tree.solve("decide", decision() | {"options": options}, max_nodes=1)
    assert (result.answer, result.reason.code) == (None, "budget")


@pytest.mark.parametrize(
    ("needed", "broken", "warning"),
    [
        ("2027-02-02T23:00-02:00", "2027-02-02T22:00Z/PT1H", "a moment with a UTC offset"),
        ("2027-02-02T14:00/17:00", "2027-02-02T09:00", "lasts no time"),
    ],
)
def test_a_time_with_another_likely_reading_is_pointed_out(needed, broken, warning):
    [said] = reason_tree.solve("decide", decision(needed, broken)).warnings
    assert warning in said


@pytest.mark.parametrize(
    ("need", "warned"),
    [("stie 1 up", True), ("db up, site 1 up", True), ("site 2 up", False), ("db up", False)],
)
def test_a_misspelt_need_is_pointed_out_though_another_fact_has_it_right(need, warned):
    facts = [{"text": "A demo.", "needs": "site 1 up"}, {"text": "A sale.", "needs": need}]
    result = reason_tree.solve("decide", decision(breaks="site 1 up") | {"facts": facts})
    assert [need in warning for warning in result.warnings] == [True] * warned


def test_a_misspelt_condition_is_pointed_out():
    [warning] = reason_tree.solve("decide", decision(breaks="sight up")).warnings
    assert "Did you mean 'site up'?" in warning


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (decision(broken="02/03/2027"), "year first"),
        (decision(broken="2027-02-03T10:00/09:00"), "does not end after"),
        (decision(broken="2027-02-02T10:00Z/PT1H"), "Give every time an offset, or none"),
        (decision(broken="9999-12-31"), "cannot read"),
        ({"options": ["one"]}, "at least 2"),
        ({"options": {"a": {"efects": []}, "b": "B"}}, "Did you mean 'effects'"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        reason_tree.solve("decide", decision() | change)


def test_check_reports_an_options_collisions_and_never_refutes():
    result = reason_tree.check("decide", EXAMPLE, "Hotfix")
    assert (result.answer, result.label) == ({"option": "hotfix"}, "unverified")
    assert "exports available" in result.warnings[0]
    with pytest.raises(InputError, match="Did you mean 'wait'"):
        reason_tree.check("decide", EXAMPLE, "wiat")


@pytest.mark.slow
def test_every_option_meets_every_fact_twice():
    with serving(panel()) as server:
        result = decide(server)
    assert (result.answer, result.label, result.warnings) == ({"option": "later"}, "unverified", [])
    review = [
        (pair["option"], pair["fact"], pair["risk"], pair["finding"])
        for pair in result.details["review"]
    ]
    assert review == [(o, f, "A risk.", "It is worse.") for o in ("now", "later") for f in (1, 2)]
    assert "The model: Nothing burns." in result.details["assumptions"]
    assert (result.search.usage.calls, result.narration.calls, len(server.calls)) == (5, 1, 6)


@pytest.mark.slow
def test_many_facts_are_taken_a_few_at_a_time():
    many = decision() | {"facts": [f"Fact {number}." for number in range(17)]}
    with serving(panel()) as server:
        result = decide(server, many)
    assert (len(result.details["review"]), result.details["skipped"]) == (34, [])
    assert max(len(call.keys) for call in server.calls) == 9


@pytest.mark.slow
def test_a_skipped_pair_is_asked_for_again():
    with serving(panel(skip=lambda call: ["fact_2"] * ("fact_1" in call.keys))) as server:
        result = decide(server)
    assert (result.details["skipped"], result.search.usage.calls) == ([], 9)


@pytest.mark.slow
def test_a_pair_that_stays_skipped_withholds_the_recommendation():
    def skip(call):
        return ["fact_2"] * ('Cross the option "wait"' in call.prompt)

    with serving(panel("wait", skip=skip)) as server:
        result = decide(server, EXAMPLE)
    assert result.details["skipped"] == [{"option": "wait", "fact": 2, "by": "skeptic"}]
    assert (result.answer, "skipped" in result.warnings[0]) == (None, True)


@pytest.mark.slow
def test_the_model_cannot_ignore_a_collision():
    with serving(panel("now")) as server:
        assert decide(server).answer == {"option": "later"}

    def doom(prompt):
        return "fatal" if 'Cross the option "later"' in prompt else "none"

    with serving(panel("now", doom)) as server:
        result = decide(server)
    assert result.answer == {"option": "now"}
    assert any('now breaks "site up"' in each for each in result.details["assumptions"])


@pytest.mark.slow
@pytest.mark.parametrize("calls", [0, 3, 4])
def test_the_collisions_stand_when_the_calls_run_out(calls):
    with serving(panel("wait")) as server:
        result = decide(server, EXAMPLE, max_calls=calls)
    assert (len(server.calls), result.answer, len(result.details["collisions"])) == (calls, None, 2)
    assert result.search.stopped_by == "calls"


@pytest.mark.slow
def test_the_collisions_stand_when_the_model_fails():
    with serving(Raw(500)) as server:
        result = decide(server, EXAMPLE)
    assert (result.answer, len(result.details["collisions"])) == (None, 2)
    assert "HTTP 500" in result.warnings[0]


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ("2027-02-02T14:00-17:00", "slash"),
        ("2027-02-02 22:00-02:00", "slash"),
        ("2027-02-02-03", "cannot read"),
        ("2027-W05", "cannot read"),
        ("2027-02-02T1400-1700", "slash"),
        ("2027-02-02 14:00 - 17:00", "slash"),
        ("2027-02-02T10.30", "cannot read"),
        ("2027-02-02T10:00/10:30.5", "cannot read"),
        ("2027-02-02T10:00:00-11:00:00", "cannot read"),
        ("2027-02-02T14:00:00-17:00", "cannot read"),
        ("20270202 20270203", "cannot read"),
        ("2027-02-02/10:00", "cannot read"),
        ("2027-01-01/P1M", "vary in length"),
    ],
)
def test_a_time_that_would_be_misread_is_refused(when, cause):
    with pytest.raises(ValueError, match=cause):
        period(when)


@pytest.mark.parametrize("when", ["2027-02-02T14:00-05:00", "2027-02-02 09:00:00-10:00"])
def test_a_moment_may_have_an_offset(when):
    assert period(when).start.hour - period(when).start.utcoffset().total_seconds() / 3600 == 19


def test_names_that_look_like_numbers_keep_their_spelling():
    text = (
        "question: Which?\n"
        "facts: [{text: 1.50, needs: [3.10, 007], when: 20270202}]\n"
        "options: {1.10: {effects: {breaks: 3.10}}, 1.1: {effects: {breaks: [3.1, 7]}}}\n"
    )
    result = reason_tree.solve("decide", text)
    found = [(each["option"], each["need"]) for each in result.details["collisions"]]
    assert (found, result.answer) == ([("1.10", "3.10")], {"option": "1.1"})


def test_options_may_be_a_list_of_numbers():
    result = reason_tree.solve("decide", "{question: Which?, options: [3.10, 3.1]}")
    assert list(result.problem["options"]) == ["3.10", "3.1"]


@pytest.mark.parametrize("options", [["now", "later", "now"], {"now": "", "now ": "", "later": ""}])
def test_no_option_is_lost_to_a_namesake(options):
    with pytest.raises(InputError, match="two options are called 'now'"):
        reason_tree.solve("decide", decision() | {"options": options})


@pytest.mark.slow
def test_millions_of_collisions_are_refused_quickly(tmp_path):
    systems = [f"system {number}" for number in range(50)]
    crowded = decision() | {
        "facts": [{"text": "All is needed.", "needs": systems}] * 200,
        "options": {name: {"effects": [{"breaks": systems}] * 10} for name in systems},
    }
    (tmp_path / "crowded.json").write_text(json.dumps(crowded))
    done = capped("solve", "decide", tmp_path / "crowded.json", megabytes=300, seconds=5)
    assert (done.returncode, "limit of 100,000" in done.stderr) == (2, True)
